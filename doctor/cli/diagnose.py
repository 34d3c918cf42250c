"""`envdoctor diagnose`."""

import contextlib
import math
import sys
from typing import List, Optional

import typer

from ..checks.rules.catalog import load_rules
from ..commands.formats import json, text
from ..commands.pipeline import named_environment, perform
from ..commands.redact import Redactor, redacted
from ..commands.request import Request
from ..commands.settings import find_settings
from ..core.cache import Cache, default_folder
from ..core.errors import InputError
from ..core.files import open_bytes
from ..core.model import Checkup, Environment
from . import options, output, progress


def diagnose(
    context: typer.Context,
    log: Optional[str] = typer.Argument(
        None, metavar="LOG", show_default=False, help="A traceback, a training log or an issue. Default: stdin."
    ),
    run: Optional[List[str]] = typer.Option(
        None,
        "--run",
        metavar="FILE",
        show_default=False,
        help="The script or job script that failed, to find the setting at fault. Or give the launch command after --.",
    ),
    python: Optional[str] = typer.Option(
        None,
        "--python",
        metavar="PATH",
        show_default=False,
        help="The environment that it ran in, to narrow the answer.",
    ),
    pastes: Optional[List[str]] = options.FROM,
    format_: options.TextOrJson = options.TEXT_OR_JSON,
    rules: Optional[List[str]] = options.RULES,
    fetch: bool = options.FETCH,
) -> None:
    """From an error to its cause and remedy, likeliest first.

    Exits 1 when it found a cause, and 0 when it knows none.

    Example: envdoctor diagnose slurm-1234.out
    """
    from ..commands.diagnose.causes import find_causes
    from ..commands.diagnose.excerpts import read_excerpts
    from ..environment.described import read_environment
    from ..environment.wheels import Wheels

    known = load_rules(find_settings().rule_folders(rules or ()))
    piped = log in (None, "-")  # the program that writes the log may be drawing on the terminal too
    name = "stdin" if piped else str(log)
    if piped and (sys.stdin is None or (log is None and sys.stdin.isatty()) or "-" in (pastes or ())):
        raise InputError("name a log, or pipe one in")
    command, foreseen = options.launch_line(context), None
    if run or command or (fetch and pastes):
        with progress.spinner(after=math.inf if piped else 1) as show:
            foreseen = perform(Request(run or (), command, python, pastes or (), rules=rules or (), fetch=fetch), show)
    environment = foreseen.environment if foreseen else named_environment(python, pastes or ())
    with progress.spinner(after=math.inf if piped else 1) as show, sys.stdin.buffer if piped else open_bytes(
        name
    ) as stream:
        excerpts = read_excerpts(stream, name, show)
    if not excerpts.text.strip():
        raise InputError(f"{name}: is empty")
    with contextlib.suppress(InputError):  # a log may hold any broken JSON
        environment = environment or (read_environment(excerpts.text, name) if excerpts.whole else None)
    environment = environment or Environment("")
    with progress.spinner(after=1) as show:
        wheels = Wheels(Cache(default_folder()).folder, environment, show)
        unpacked = wheels.as_text if fetch else lambda _package: None
        causes, errors = find_causes(excerpts.text, environment, known, foreseen, unpacked)
    checkup = redacted(Checkup(environment, findings=tuple(causes)))
    if format_ is options.TextOrJson.json:
        output.write(json.dumps(json.as_dict(checkup)))
    else:
        last = [error.message.partition("\n")[0] for error in errors if error.raised or "ERROR:" in error.message][-1:]
        output.show(text.diagnosis(checkup, Redactor().text(last[0]) if last else None, output.width()))
    raise typer.Exit(int(bool(causes)))
