"""`envdoctor check`."""

import os
from typing import List, Optional

import typer

from ..commands.formats import json, text
from ..commands.pipeline import is_later_rank, perform, perform_as_rank
from ..commands.request import Request
from ..commands.settings import repository_root
from ..core.model import Checkup
from . import options, output, progress
from .verdict import conclude


def check(
    context: typer.Context,
    run: Optional[List[str]] = options.RUN,
    python: Optional[str] = options.PYTHON,
    pastes: Optional[List[str]] = options.FROM,
    format_: options.Format = typer.Option("text", "--format", help="The output format."),
    fail_on: Optional[options.FailOn] = typer.Option(
        None, "--fail-on", show_default=False, help="The severity from which to exit 1. Default: error."
    ),
    strict: Optional[bool] = options.STRICT,
    ignore: Optional[List[str]] = options.IGNORE,
    rules: Optional[List[str]] = options.RULES,
    deep: bool = typer.Option(False, "--deep", help="Also import the libraries, and compute on each device and rank."),
    fetch: bool = options.FETCH,
    no_cache: bool = options.NO_CACHE,
) -> None:
    """Find what will break the run, and say what to do.

    Exits 0 when nothing is at or above --fail-on, 1 for findings, and 2 when it could not check.
    Defaults come from [tool.envdoctor] in pyproject.toml, or from envdoctor.toml.

    Example: envdoctor check -- torchrun --nproc_per_node=2 train.py --fp16
    """
    command, level = options.launch_line(context), fail_on.value if fail_on else None
    request = Request(
        run or (),
        command,
        python,
        pastes or (),
        ignore or (),
        rules or (),
        level,
        not no_cache,
        deep,
        strict,
        fetch,
        verdict_only=True,
    )
    if is_later_rank(request):
        checkup = perform_as_rank(request)
    else:
        with progress.spinner(after=0 if deep else 1) as show:
            checkup = perform(request, show)
    if checkup is None:
        return
    if format_ is options.Format.text:
        output.show(text.render(checkup, output.width()))
    else:
        output.write(_document(checkup, format_))
    conclude(checkup)


def _document(checkup: Checkup, format_: options.Format) -> str:
    if format_ is options.Format.json:
        return json.dumps(json.as_dict(checkup))
    from importlib_metadata import version

    from ..commands.formats import github, junit, markdown, sarif

    if format_ is options.Format.markdown:
        return markdown.render(checkup)
    if format_ is options.Format.junit:
        return junit.render(checkup)
    workspace = os.environ.get("GITHUB_WORKSPACE") or repository_root() or os.curdir
    if format_ is options.Format.github:
        return github.render(checkup, workspace)
    return sarif.render(checkup, workspace, version("envdoctor"))
