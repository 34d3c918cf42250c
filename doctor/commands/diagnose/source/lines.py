"""The line that failed, and whether the releases just after or before have it otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches

from ....core.model import Finding
from ....knowledge.tables import table
from .. import messages
from ..failures import failures
from ..frames import TracebackFrame
from ..tracebacks import Error
from .definitions import is_foreign
from .releases import Change, Releases, Source
from .statements import Statement, plain, shown, statement_at, statements

_MENDED_DAYS, _NEW_DAYS, _FOREIGN_DAYS = 90, 30, 365
_MAX_USES = 12  # a name with more says nothing of the line
_MAX_DEPTH = 3  # frames, from the one that failed, among which its caller is suspected too


@dataclass(frozen=True)
class _Suspect:
    source: Source
    found: list[Statement]
    use: str = ""  # the pattern of the name that the error is about, if that is rare enough to follow

    def view(self, source: Source) -> dict[str, str]:
        """Returns those statements as a release has them, with what guards or feeds them, by their plain form."""
        own, seen = {(item.function, item.gist) for item in self.found}, {}
        for path in dict.fromkeys(item.path for item in self.found):
            everything = statements(source, path)
            for at, item in enumerate(everything):
                if (item.function, item.gist) in own or (self.use and re.search(self.use, item.code)):
                    seen[item.gist] = item.code
                    seen.update({plain(code): code for code in _bearing_on(item, everything[:at])})
        return seen

    def gone(self, source: Source) -> list[Statement]:
        """Returns those that it has less often. One that has moved to another function is still there."""
        failing = (item for item in self.found if not self.use or not re.match(rf"[\w.]*{self.use} = ", item.code))
        return [item for item in failing if _count(item, source) < _count(item, self.source)]

    def added(self, source: Source) -> list[str]:
        """Returns the tests and assignments that are new. One more use of the name mends nothing."""
        before = self.view(self.source)
        new = (code for key, code in self.view(source).items() if key not in before)
        return [code for code in new if re.search(r"^(?:if|elif|try)\b|attr\(|^[\w.]+ = |\bimport ", code)]

    def is_comparable(self, source: Source) -> bool:
        """A function that has moved or gone is a rewrite, which says nothing of this error."""
        return all(
            any(other.function == item.function for other in statements(source, item.path)) for item in self.found
        )

    def is_changed(self, source: Source) -> bool:
        return self.is_comparable(source) and bool(self.gone(source) or self.added(source))

    def is_absent(self, source: Source) -> bool:
        return not source.search("", self.use) if self.use else self.is_comparable(source) and bool(self.gone(source))


def mended(error: Error, releases: Releases) -> Finding | None:
    """Returns the finding for a line that a release soon after changes or guards."""
    suspects = {item.source: item for item in _suspects(error, releases) if len(item.found) <= _MAX_USES}
    change = releases.nearest([(source, item.is_changed) for source, item in suspects.items()], later=_MENDED_DAYS)
    return _finding("line-changed-later", change, _difference(suspects[change.own], change.other)) if change else None


def introduced(error: Error, releases: Releases) -> Finding | None:
    """Returns the finding for a line that is new, or is newer than the class from elsewhere that it is given."""
    suspects = {item.source: item for item in _suspects(error, releases)}
    named = messages.ATTRIBUTE.search(error.statement) or messages.CALL.search(error.statement)
    foreign = named["owner"] if suspects and named and named["owner"] and is_foreign(named["owner"], releases) else ""
    asked = [(source, item.is_absent) for source, item in suspects.items()]
    change = releases.nearest(asked, earlier=_FOREIGN_DAYS if foreign else _NEW_DAYS)
    if not change:
        return None
    first = suspects[change.own].found[0]
    fact = f"{change.own} has {shown(first.test or first.code)} at {first.place}. {change.other} does not yet."
    return _finding("class-older-than-line" if foreign else "line-is-new", change, fact, foreign)


def _finding(finding_id: str, change: Change, fact: str, owner: str = "") -> Finding:
    words = {"library": change.own.name, "other": change.other.version, "edge": change.edge.version, "owner": owner}
    finding = failures()[finding_id].worded(**words)
    remedies = (change.remedy("That release differs at this line, which may or may not cure it."), *finding.remedies)
    return replace(finding, packages=(change.own.name,), found=(fact,), why=f"{fact} {finding.why}", remedies=remedies)


def _difference(suspect: _Suspect, other: Source) -> str:
    gone, added = suspect.gone(other), suspect.added(other)
    first = (gone or suspect.found)[0]
    if gone:
        old = {item.gist for item in statements(suspect.source, first.path)}
        new = [item for item in statements(other, first.path) if item.gist not in old]
        alike = [item.test or item.code for item in new if item.function == first.function]
        added = get_close_matches(first.test or first.code, alike, 1)
    now = f"has {shown(added[0])} {'instead' if gone else 'as well'}" if added else "no longer has that"
    now = "puts it under a `try`" if added[:1] == ["try:"] else now
    return f"{suspect.source} has {shown(first.test or first.code)} at {first.place}. {other} {now}."


def _suspects(error: Error, releases: Releases) -> Iterator[_Suspect]:
    word, use = messages.use_of(error.statement)
    is_rare = messages.is_distinctive(word)
    frames = _last_of_libraries(error)
    located = _locate(frames[0], releases) if frames else None
    if located and _may_raise(located[1], error):
        source, item = located
        is_followed = is_rare and re.search(use, item.code) and len(_uses(source, [item.path], use)) <= _MAX_USES
        yield _Suspect(source, [item], use if is_followed else "")
        callers = (_locate(frame, releases) for frame in frames[1:] if "'NoneType'" in error.statement)
        yield from (_Suspect(source, [item]) for source, item in filter(None, callers))
    elif is_rare and not any(re.search(use, frame.code) for frame in error.frames[-_MAX_DEPTH:]):
        # People leave out the last frames.
        users = list(filter(None, (_user(source.name, word, use, releases) for source in releases.searched())))
        yield from users if len(users) <= 2 else ()


def _may_raise(item: Statement, error: Error) -> bool:
    _, use = messages.use_of(error.statement)
    if use and re.search(use, item.code):
        return True
    if use and not messages.CALL.search(error.statement):
        return False
    if re.search(r"^(?:Key|Index)Error|not subscriptable", error.statement):
        return bool(re.search(r"[\w)\]]\[|\.pop\(|^raise ", item.code))
    return bool(item.test) or item.function not in table("failures")["drivers"].split()


def _user(name: str, word: str, use: str, releases: Releases) -> _Suspect | None:
    suspects = (_Suspect(source, _uses(source, source.search(word, use), use), use) for source in releases.own(name))
    return next((item for item in suspects if item.found), None)


def _locate(frame: TracebackFrame, releases: Releases) -> tuple[Source, Statement] | None:
    is_copy = (frame.module or "").startswith("unsloth_compiled_cache/")
    for name in table("failures")["patches"] if is_copy else [frame.library]:
        for source in releases.own(name):
            for path in source.search(f"def {frame.function}(", "") if is_copy and frame.code else [frame.module]:
                if item := statement_at(source, path or "", frame):
                    return source, item
    return None


def _last_of_libraries(error: Error) -> list[TracebackFrame]:
    """Returns the innermost frame of each library near the failure, unless the user's own line failed."""
    frames = [frame for frame in reversed(error.frames) if not frame.only_passes_on and frame.library != "torch"]
    last: dict[str, TracebackFrame] = {}
    for frame in frames[:_MAX_DEPTH]:
        if not frame.library:
            break
        last.setdefault(frame.library, frame)
    return list(last.values())


def _count(item: Statement, source: Source) -> int:
    return sum(other.gist == item.gist for other in statements(source, item.path))


def _uses(source: Source, paths: list[str], use: str) -> list[Statement]:
    """Returns the statements that match, first those that may have failed."""
    everything = (item for path in paths[: _MAX_USES + 1] for item in statements(source, path))
    found = [item for item in everything if re.search(use, item.code)]
    return sorted(found, key=lambda item: (bool(re.search(rf"{use} = |^def |attr\(", item.code)), item.path.count("/")))


def _bearing_on(item: Statement, earlier: list[Statement]) -> list[str]:
    """Returns the `try` around it, and what tests or sets, earlier in its function, a value that it looks into."""
    looked_into = re.findall(r"([\w.]+)(?:\[|\.\w+\b(?![.\[]))|\bin ([\w.]+)", item.code)
    names = "|".join(re.escape(name) for name in map("".join, looked_into) if name not in ("self", "torch"))
    if item.test or not names:
        return []
    pattern = rf"^(?:{names}) = |^(?:el)?if .*(?<![\w.])(?:{names})(?![\w.])"
    before = [other.code for other in earlier if other.function == item.function and re.search(pattern, other.code)]
    return [*before[-2:], *(guard for guard in item.guards if guard == "try:")]
