"""The command line. It only wires readers, checks and renderers together.

typer reads the commands' annotations at run time, so their modules spell them as Python 3.8 does.
"""

import gc
import importlib
import os
import signal
import sys
from typing import Sequence

import typer

from ..core.errors import InputError
from . import options, output

_COMMANDS = ("check", "fix", "diagnose", "report", "diff", "explain", "matrix")
_TAKE_A_LAUNCH = ("check", "fix", "diagnose", "report")


def build(words: Sequence[str]) -> typer.Typer:
    """When the words name a command, only that one is imported and set up."""
    app = _group(
        "Find the faults in an ML training environment before the run does.\n\nExample: envdoctor check train.py"
    )
    app.callback()(_root)
    for name in [words[0]] if words and words[0] in _COMMANDS else _COMMANDS:
        module = importlib.import_module(f".{'matrix' if name == 'explain' else name}", __name__)
        if name == "matrix":
            matrix = _group("Browse, draw and validate the matrix.\n\nExample: envdoctor matrix list torch")
            for verb, function in (("list", module.list_rules), ("show", module.show), ("lint", module.lint)):
                matrix.command(verb)(function)
            app.add_typer(matrix, name=name)
        else:
            app.command(cls=options.LaunchCommand if name in _TAKE_A_LAUNCH else None)(getattr(module, name))
    return app


def _group(text: str) -> typer.Typer:
    return typer.Typer(
        help=text,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _print_version(asked: bool) -> None:
    if asked:
        from importlib_metadata import version

        output.write(f"envdoctor {version('envdoctor')}\n")
        raise typer.Exit


def _root(
    _version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    """Holds the options that come before a command."""


def main() -> None:
    """Exit 1 is kept for findings, so whatever else goes wrong exits 2."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `envdoctor ... | head` ends quietly, as other tools do
    signal.signal(signal.SIGINT, lambda *_: sys.exit(130))
    gc.set_threshold(2_000_000)  # at the usual rate, collecting would take a third of a command's time
    try:
        build(sys.argv[1:])(prog_name="envdoctor")
    except InputError as error:
        output.complain(str(error))
        sys.exit(2)
    except Exception as error:
        if os.environ.get("ENVDOCTOR_DEBUG"):
            import traceback

            for line in traceback.format_exc().splitlines():
                output.complain(line)
        output.complain(
            f"internal error: {type(error).__name__}: {error} (please report it; ENVDOCTOR_DEBUG=1 shows where)"
        )
        sys.exit(2)
    finally:
        gc.freeze()  # nor is anything collected on the way out
