"""Reads an environment from what people paste.

Each format is a module with `read(text) -> Iterable[Statement]` that finds its own lines in a text and ignores the
rest, so that a whole issue needs no splitting. `merge` alone decides between statements.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import InputError
from ...core.files import decode_paste, read_paste, read_stream
from ...core.model import Environment
from ..snapshot import reader as snapshot
from . import (
    build_files,
    collect_env,
    conda,
    conda_file,
    conda_locks,
    dockerfile,
    ds_report,
    labelled,
    lightning,
    locks,
    nvidia_smi,
    pip_json,
    pip_list,
    poetry_show,
    requirements,
    trees,
    unread,
    unsloth,
    verl,
)
from . import report as own_report
from .merge import merge
from .statement import Statement
from .text import Text

_DOCUMENTS = (pip_json, locks, conda_locks, dockerfile, build_files)  # formats that fill the whole text
_BLOCKS = (
    collect_env,
    ds_report,
    lightning,
    unsloth,
    verl,
    nvidia_smi,
    conda,
    pip_list,
    poetry_show,
    trees,
    requirements,
    labelled,
)
_EXPECTED = (
    "expected the output of collect_env, transformers env, ds_report, nvidia-smi, pip freeze, pip list or conda list, "
    "an envdoctor report, a lock file, a Dockerfile, requirements, or lines such as 'torch version: 2.4.0'"
)


def read_pastes(paths: Sequence[str]) -> Environment:
    """The one environment that the files describe together. `-` is standard input."""
    return _together([read_source(path) for path in dict.fromkeys(paths)])


def read_source(path: str) -> Text:
    return Text(_read_stdin(), "stdin") if path == "-" else Text(read_paste(path), path, path)


def read_each(text: Text) -> list[snapshot.Snapshot]:
    """Every report in a text or, when it holds none, the environment that it describes."""
    return snapshot.find(text.raw, text.name) or [snapshot.Snapshot(_together([text]), all_variables=False)]


def read_environment(text: str, name: str) -> Environment | None:
    """The environment in one text, or None when it holds none."""
    source = Text(text, name)
    return _report(source) or _environment([_statements(source)], name)


def _together(texts: list[Text]) -> Environment:
    files = []
    for text in texts:
        report = _report(text)
        if report and len(texts) == 1:
            return report
        files.append([own_report.statement(report)] if report else _statements(text))
        if not files[-1]:
            raise InputError(f"{text.name}: no environment found; {_EXPECTED}")
    origin = ", ".join(text.name for text in texts)
    environment = _environment(files, origin)
    if environment is None:
        raise InputError(f"{origin}: no environment found; {_EXPECTED}")
    return environment


def _report(text: Text) -> Environment | None:
    """One of our own reports says it all, whatever stands around it. A reply may quote it again."""
    found = snapshot.find(text.raw, text.name)
    if any(other != found[0] for other in found[1:]):
        raise InputError(f"{text.name}: holds several envdoctor reports: keep one, or compare them with envdoctor diff")
    return found[0].environment if found else None


def _read_stdin() -> str:
    if sys.stdin is None:
        raise InputError("stdin: is closed")
    return decode_paste(read_stream(sys.stdin.buffer, "stdin"), "stdin")


def _statements(text: Text) -> list[Statement]:
    statements = [said for module in _DOCUMENTS for said in module.read(text) if said.says_something]
    if statements:
        return statements
    # The rows of an environment.yml look like typed lines and like requirements, so no other format sees them.
    sections = list(conda_file.find(text))
    rest = text.without([line for section in sections for line in section])
    statements = [said for section in sections for said in conda_file.read(section, text)]
    statements += [said for module in _BLOCKS for said in module.read(rest)]
    statements = [said for said in statements if said.says_something]
    return [*statements, *unread.read(text, statements)] if statements else []


def _environment(files: list[list[Statement]], origin: str) -> Environment | None:
    """A Python version or an OS adds to another file, but alone it would give a clean result with nothing checked."""
    statements = [statement for file in files for statement in file]
    if not any(statement.checkable for statement in statements):
        return None
    return replace(merge(files, origin), command=next((item.command for item in statements if item.command), ""))
