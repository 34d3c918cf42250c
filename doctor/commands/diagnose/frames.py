"""A traceback's frames, and whose code each of them is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...knowledge.libraries import package_of, relevant
from ...knowledge.tables import table

_FORMS = [
    re.compile(pattern)
    for pattern in (
        r'File "(?P<file>[^"]{1,400})", line (?P<line>\d+)(?:,? in (?P<function>\S+))?',  # Python
        r"^[ │]*File (?P<file>\S{1,400}\.py):(?P<line>\d+)(?:, in (?P<function>[\w.<>]+))?",  # IPython 8
        r"^[ │]*(?P<file>\S{1,400}\.py):(?P<line>\d+) in (?P<function>[\w<>]+)?",  # rich
        r"^\[?(?P<file>[^\s\]]{1,400}\.py)(?:\]\(\S{1,80}\))? in (?P<function>[\w<>]+)",  # older IPython, and Colab
        r"^\[?(?P<file>Cell In ?\[\d*\]|<ipython-input-[\w-]+>)",
    )
]
_HINT = re.compile(r'File "|\.py|Cell In|<ipython')
_INSTALLED = re.compile(r"(?:site|dist)-packages/(?:[^/]+\.egg/)?(.+)")
_PYTHON = re.compile(r"^<(?!ipython|stdin)|/[Ll]ib/(?:python[\d.]+/|(?:importlib|runpy|multiprocessing|threading)\b)")


@dataclass(frozen=True)
class TracebackFrame:
    file: str  # with forward slashes
    line: int | None = None
    function: str = ""
    code: str = ""

    @cached_property
    def module(self) -> str | None:
        """For a library's file, its path from the top package on, whether it is installed or a checkout."""
        if found := _INSTALLED.search(self.file):
            return found[1]
        parts = self.file.split("/")
        return next(("/".join(parts[at:]) for at in range(len(parts) - 2, -1, -1) if _is_top(parts, at)), None)

    @property
    def library(self) -> str | None:
        top = re.match(r"\w+", self.module or "")
        return (table("failures")["checkouts"].get(top[0]) or package_of(top[0])) if top else None

    @property
    def is_pythons(self) -> bool:
        return not self.module and bool(_PYTHON.search(self.file))

    @property
    def only_passes_on(self) -> bool:
        """Whether it is a decorator or the like, which is not to blame for what it is given."""
        return self.is_pythons or bool(
            self.module and re.search(table("failures")["passing_on"], f"{self.module} {self.function}")
        )


def read_frame(line: str) -> TracebackFrame | None:
    found = next(filter(None, (form.search(line) for form in _FORMS)), None) if _HINT.search(line) else None
    if not found:
        return None
    parts = found.groupdict()
    number, function = parts.get("line"), (parts.get("function") or "").rpartition(".")[2]
    return TracebackFrame(parts["file"].replace("\\", "/"), int(number[:9]) if number else None, function)


def culprit(frames: Sequence[TracebackFrame]) -> TracebackFrame | None:
    """Returns the last frame that does more than pass a call on."""
    return next((frame for frame in reversed(frames) if not frame.only_passes_on), None)


def user_of(frames: Sequence[TracebackFrame], beyond: str | None = None) -> str | None:
    """Returns the library that made the failing call. One that only handed the arguments on can be looked `beyond`."""
    frame = culprit([frame for frame in frames if not beyond or frame.library != beyond])
    return frame.library if frame else None


def _is_top(parts: list[str], at: int) -> bool:
    """Whether that folder is a library's top package. Projects have a `datasets` too, so its parent must agree."""
    name = parts[at]
    if name in table("failures")["checkouts"]:
        return True
    parent = next((part for part in reversed(parts[max(0, at - 2) : at]) if part != "src"), "")
    agrees = parent in ("...", "…") or name.lower() in re.split(r"[^a-z]+", parent.lower())
    return agrees and package_of(name) in relevant()
