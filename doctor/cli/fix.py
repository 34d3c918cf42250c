"""`envdoctor fix`."""

from dataclasses import replace
from datetime import datetime
from typing import List, Optional

import typer

from ..commands.formats import json
from ..commands.pipeline import perform_examination
from ..commands.redact import redacted
from ..commands.request import Request
from . import options, output, progress
from .verdict import conclude


def fix(
    context: typer.Context,
    run: Optional[List[str]] = options.RUN,
    python: Optional[str] = options.PYTHON,
    pastes: Optional[List[str]] = options.FROM,
    keep: Optional[List[str]] = typer.Option(
        None, "--keep", metavar="PKG", show_default=False, help="Leave this package as it is. Repeatable."
    ),
    as_of: Optional[datetime] = typer.Option(
        None,
        "--as-of",
        formats=["%Y-%m-%d"],
        metavar="DATE",
        show_default=False,
        help="Prefer the releases of that day, as 2023-04-30. Default: an old project's last commit.",
    ),
    fetch: bool = options.FETCH,
    format_: options.TextOrJson = options.TEXT_OR_JSON,
    strict: Optional[bool] = options.STRICT,
    ignore: Optional[List[str]] = options.IGNORE,
    rules: Optional[List[str]] = options.RULES,
    no_cache: bool = options.NO_CACHE,
) -> None:
    """Print one command that clears the findings with the fewest version changes. It installs nothing.

    Exits as `check` does on the environment as it is now.

    Example: envdoctor fix --keep torch train.py
    """
    from ..commands.fix import view as render
    from ..commands.fix.keep import idle_keeps
    from ..commands.fix.planner import make_plan

    command = options.launch_line(context)
    request = Request(
        run or (), command, python, pastes or (), ignore or (), rules or (), None, not no_cache, False, strict, fetch
    )
    with progress.spinner(after=1) as show:
        checkup, examination = perform_examination(request, show)
        checkup = replace(checkup, unchecked=(*checkup.unchecked, *idle_keeps(keep or (), checkup.environment)))
        show("planning")
        day = as_of.date().isoformat() if as_of else None
        plan = make_plan(
            checkup, examination.rules, keep or (), lambda planned: redacted(examination.of(planned)), day, fetch
        )
    if format_ is options.TextOrJson.json:
        output.write(json.dumps({**json.as_dict(checkup), "plan": render.as_dict(plan, checkup.environment)}))
    else:
        output.show(render.render(checkup, plan, output.width()))
    conclude(checkup)
