"""A message that a person quotes by itself, as in an issue's title, without its traceback or its exception's name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .tracebacks import REMARK, Error, LogLine

_MAX_LINES = 12  # a longer text is a log, whose lines are not each meant as its error
_EXCEPTIONS = {
    "AttributeError": re.compile(r"(?:'\w+' )?'[\w.]+' object has no attribute|module '[\w.]+' has no attribute"),
    "ImportError": re.compile(r"cannot import name '"),
    "ModuleNotFoundError": re.compile(r"No module named '"),
    "TypeError": re.compile(r"[\w.]+\(\) (?:got an unexpected keyword|missing \d+ required)"),
}


def quoted_messages(by_process: list[list[LogLine]]) -> Iterator[Error]:
    lines = [line for own in by_process for line in own if line.text.strip()]
    if len(lines) > _MAX_LINES:
        return
    for line in lines:
        if not REMARK.search(line.text):
            yield Error(_with_exception(line.text.strip(" `")), raised=False, number=line.number, chain=line.number)


def _with_exception(text: str) -> str:
    for name, pattern in _EXCEPTIONS.items():
        if found := pattern.search(text):
            return f"{name}: {text[found.start() :]}"
    return text
