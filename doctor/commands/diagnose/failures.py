"""The general classes of error in `matrix/tables/failures.toml`, which hold for every release."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ...core.model import Finding, Kind, Remedy
from ...knowledge.rules import RemedyTemplate, Rule
from ...knowledge.tables import table
from .frames import culprit, read_frame
from .tracebacks import Error, LogLine, error_at

_RANK = re.compile(r"(?:\brank +: |local_rank: |\btask |\bprocess |\brank )(\d{1,6})")


@dataclass(frozen=True)
class Failure:
    """One entry of the table, whose head describes the keys."""

    id: str
    kind: Kind
    title: str
    why: str
    remedies: list[str]
    source: str
    patterns: Sequence[str] = ()
    examples: Sequence[str] = ()
    stage: str = "exception"
    within: str = ""
    last: str = ""
    package: str = ""
    settings: str = ""
    suspects: str = ""
    foreseen: str = ""

    def search(self, text: str) -> re.Match[str] | None:
        return next(filter(None, (re.search(pattern, text) for pattern in self.patterns)), None)

    def finding(self, error: Error) -> Finding | None:
        """Returns the finding, if the error is of this class."""
        frame = culprit(error.frames)
        placed = f"{error.frames[-1].file} {error.words}" if error.frames else error.words
        found = self.search(error.statement) or self.search(placed)
        if not found or not re.search(self.last, frame.file if frame else "") or not re.search(self.within, error.text):
            return None
        library = frame.library if frame else None
        finding = self.worded(**{"library": library or "The run", **found.groupdict()})
        return replace(finding, packages=finding.packages or tuple(filter(None, [library])))

    def worded(self, **words: str) -> Finding:
        """Returns the finding with each `<placeholder>` replaced."""

        def filled(text: str) -> str:
            return re.sub(r"<(\w+)>", lambda mark: str(words.get(mark[1], mark[0])), " ".join(text.split()))

        package = filled(self.package).lower()
        return Finding(
            self.id,
            "error",
            filled(self.title),
            packages=(package,) if package else (),
            why=filled(self.why),
            remedies=tuple(Remedy(filled(text)) for text in self.remedies),
            sources=(self.source,),
            kind=self.kind,
        )


@lru_cache(maxsize=None)
def failures() -> dict[str, Failure]:
    """Returns them by id, the more exact before the more general."""
    return {name: Failure(name, **entry) for name, entry in table("failures")["class"].items()}


def failure_rules() -> dict[str, Rule]:
    """Returns each class in the form that `explain` shows."""
    return {
        name: Rule(
            name,
            failure.title,
            "error",
            " ".join(failure.why.split()),
            (failure.source,),
            tuple(map(RemedyTemplate, failure.remedies)),
            kind=failure.kind,
        )
        for name, failure in failures().items()
    }


def classify(error: Error, *stages: str) -> Finding | None:
    found = (failure.finding(error) for failure in failures().values() if failure.stage in stages)
    return next(filter(None, found), None)


def is_echo(error: Error) -> bool:
    """Whether it only reports that something else has failed."""
    return any(re.search(pattern, error.statement) for pattern in table("failures")["echoes"])


def lines_of_stage(by_process: list[list[LogLine]], stage: str) -> Iterator[Error]:
    """Yields, for each class of that stage, the first line of each process that shows it."""
    for lines in by_process:
        text = "\n".join(line.text for line in lines)
        for failure in failures().values():
            if failure.stage == stage and (found := failure.search(text)):
                yield _with_surroundings(lines, text.count("\n", 0, found.end() - 1))


def _with_surroundings(lines: list[LogLine], index: int) -> Error:
    """Adds the rank that a launcher names, and the frames that faulthandler lists from the innermost on."""
    error = error_at(lines, index)
    above = lines[index - 1].text if index and lines[index].text.lstrip().startswith("exitcode") else ""
    named = _RANK.search(f"{above} {lines[index].text}")
    error = replace(error, rank=int(named[1]) if named else error.rank)
    if "Fatal Python error" not in error.statement:
        return error
    listed = [line.text for line in lines[index : index + 40]]
    current = next((at for at, text in enumerate(listed) if text.startswith("Current thread")), len(listed))
    frames = [frame for frame in map(read_frame, listed[current:][:12]) if frame]
    return replace(error, message="\n".join(listed), frames=tuple(reversed(frames)))
