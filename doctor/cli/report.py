"""`envdoctor report`."""

import os
import platform
from enum import Enum
from typing import List, Optional

import typer

from ..checks.rules.catalog import load_rules
from ..commands.formats import json
from ..commands.pipeline import perform
from ..commands.request import Request
from ..commands.settings import find_settings
from . import options, output


class Format(str, Enum):
    markdown = "markdown"
    json = "json"


def report(
    context: typer.Context,
    run: Optional[List[str]] = options.RUN,
    python: Optional[str] = options.PYTHON,
    pastes: Optional[List[str]] = options.FROM,
    format_: Format = typer.Option("markdown", "--format", help="Markdown for an issue, or the full snapshot."),
    path: Optional[str] = typer.Option(
        None,
        "--output",
        metavar="FILE",
        show_default=False,
        help="Write to this file or folder. Under srun and torchrun, each node writes NAME.HOST.RANK.EXT.",
    ),
    ignore: Optional[List[str]] = options.IGNORE,
    rules: Optional[List[str]] = options.RULES,
) -> None:
    """Describe the environment for a bug issue, without secrets or names.

    Exits 0 whenever it wrote a report. `check --from` and `diff` read it back.

    Example: envdoctor report -- torchrun --nproc_per_node=2 train.py --fp16
    """
    from ..commands.report import page, snapshot
    from ..commands.report.destination import destination, save

    if path not in (None, "-"):
        path = destination(str(path), ".json" if format_ is Format.json else ".md", os.environ, platform.node())
        if path is None:
            return
    request = Request(
        paths=run or (),
        command=options.launch_line(context),
        python=python,
        pastes=pastes or (),
        ignore=ignore or (),
        rules=rules or (),
        lenient=True,
    )
    data = snapshot.take(perform(request), load_rules(find_settings().rule_folders(request.rules)))
    text = json.dumps(data) if format_ is Format.json else page.render(data)
    if path is None or path == "-":
        output.write(text)
    else:
        save(path, text)
        output.complain(f"wrote {path}")
