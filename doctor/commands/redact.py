"""The one redactor, which every result and error message passes before it is rendered.

A credential becomes `<secret>`, and a value that came from the caller's variables becomes `$NAME`.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from ..core.credentials import SECRET, is_credential, named_words, without_named, without_shapes
from ..core.errors import InputError
from ..core.model import Checkup, Finding, Location, Remedy, Run
from ..core.watched import Watched
from ..knowledge.variables import is_listed
from ..knowledge.vocabulary import is_number, matrix_words

_Data = TypeVar("_Data")

_SHORTEST = 4  # a shorter value is replaced where it is named, but would match too much anywhere else
_LONG = 12  # this much of a credential is hidden, even when the rest does not follow
_VALUE_POSITION = r"""(?:(?:=|: |--[\w.-]+ )['"\[]*)$"""


class Redactor:
    """Knows the private values of one command, and takes them out of texts and records."""

    def __init__(self, words: Sequence[str] = (), runs: Sequence[Run] = ()) -> None:
        self.credentials: dict[str, str] = {}  # value -> what is shown
        self.borrowed: dict[str, str] = {}
        for name, value in os.environ.items():
            self._learn(name, value, f"${name}")
        for name, _, value in named_words(words):
            self._learn(name, value)
        for run in runs:
            for name, stated in statements(run):
                self._learn(name, stated)
            for name, value in run.launch.borrowed.items():
                self._learn(name, value, f"${name}")
                self.borrow(name, value)

    def _learn(self, name: str, value: object, shown: str = SECRET) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._learn(name if is_credential(name) else str(key), item)
        elif isinstance(value, (list, tuple)):
            for item in value:
                self._learn(name, item)
        elif isinstance(value, (str, int)) and is_credential(name):
            text = str(value)
            if len(text) >= (6 if is_number(text) else _SHORTEST) and not os.path.exists(text):
                self.credentials.setdefault(text, shown)

    def borrow(self, name: str, value: str) -> None:
        """From now on the value is shown as `$NAME`, unless the variable is on the allow-list."""
        if re.search(r"\w", value) and not is_number(value) and not is_listed(name, "reported"):
            self.borrowed.setdefault(value, f"${name}")

    def finds_credential(self, text: str) -> bool:
        return without_shapes(text) != text or any(form in text for item in self.credentials for form in _forms(item))

    def text(self, text: str) -> str:
        """Redacts text that quotes the user: evidence, a line of a log or an error message."""
        for name in re.findall(r"\b[A-Z][A-Z\d_]+(?==| is )", text):
            self.borrow(name, os.environ.get(name, ""))
        return without_named(self._known(text, quoting=True))

    def _known(self, text: str, quoting: bool = False, keep_paths: bool = False) -> str:
        for value in sorted({*self.credentials, *self.borrowed}, key=len, reverse=True):
            credential = value in self.credentials
            if credential or not (keep_paths and os.path.exists(value)):
                shown = self.credentials.get(value) or self.borrowed[value]
                for form in _forms(value):
                    text = _replaced(text, form, shown, credential, quoting)
        return without_shapes(text)

    def data(self, value: _Data) -> _Data:
        """A copy of a record or a collection, with every text in it redacted."""
        copy: _Data = self._copy(value)
        return copy

    def _copy(self, value: Any) -> Any:
        if type(value) is str:
            return self.text(value)
        if isinstance(value, Finding):
            return self._finding(value)
        if isinstance(value, Location):  # an annotation must still find its file
            return replace(value, file=self._known(value.file, keep_paths=True))
        if isinstance(value, Mapping):
            return {key: self._copy(item) for key, item in value.items()}
        if type(value) in (tuple, list, frozenset):
            return type(value)(map(self._copy, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{item.name: self._copy(getattr(value, item.name)) for item in fields(value)})
        return value

    def _finding(self, finding: Finding) -> Finding:
        """Its prose may explain how to pass a token, so only values that are known to be private leave that."""
        return replace(
            finding,
            found=self.data(finding.found),
            via=self.data(finding.via),
            locations=self.data(finding.locations),
            title=self._known(finding.title),
            why=self._known(finding.why),
            subject=self._known(finding.subject),
            symptom=self._known(finding.symptom),
            remedies=tuple(map(self._remedy, finding.remedies)),
        )

    def _remedy(self, remedy: Remedy) -> Remedy:
        return replace(
            remedy,
            text=self._known(remedy.text, keep_paths=True),
            install=tuple(map(without_shapes, remedy.install)),
            index=remedy.index and without_shapes(remedy.index),
        )


def redacted(checkup: Checkup) -> Checkup:
    """The checkup as it may be shown. The facts of its environment and runs stay, since a plan is made from them."""
    redactor = Redactor(runs=checkup.runs)
    shown = redactor.data(replace(checkup, environment=None, runs=()))  # type: ignore[arg-type]
    runs = tuple(replace(run, name=redactor.text(run.name)) for run in checkup.runs)
    return replace(shown, environment=checkup.environment, runs=runs)


def redacted_message(message: str, words: Sequence[str], expanded: Iterable[str] = ()) -> str:
    """Redacts an error. `words` are what the user typed, and `expanded` names the variables that a launch has read."""
    redactor = Redactor(words)
    for name in expanded:
        value = os.environ.get(name, "")
        if not os.path.exists(value):
            redactor.borrow(name, value)
    return redactor.text(message)


@contextmanager
def redacting_errors(words: Sequence[str]) -> Iterator[Mapping[str, str]]:
    """Gives the caller's variables, and redacts the message of an InputError that passes through."""
    variables = Watched(os.environ)
    try:
        yield variables
    except InputError as error:
        raise InputError(redacted_message(str(error), words, variables.asked)) from None


def statements(run: Run) -> Iterator[tuple[str, object]]:
    """Every value that a run gives under a name."""
    launch = run.launch
    for words in (launch.words, launch.arguments):
        yield from ((name, value) for name, _, value in named_words(words))
    keywords = (call.keywords for call in run.code.calls)
    for named in (run.variables, launch.variables, launch.options, launch.slurm, *keywords):
        yield from ((name, setting.value) for name, setting in named.items())
    yield from ((name, setting.value) for name, settings in run.settings.items() for setting in settings)
    yield from ((assignment.name, assignment.value) for assignment in run.code.assignments)


def _forms(value: str) -> list[str]:
    """The value as Python, JSON and a shell quote it, and the words that a shell splits it into."""
    quoted = [repr(value)[1:-1], json.dumps(value)[1:-1], value.replace("'", "'\"'\"'"), " ".join(value.split())]
    pieces = [piece for piece in value.split() if len(piece) >= _SHORTEST and not is_number(piece)]
    return [form for form in dict.fromkeys([value, *quoted, *pieces]) if form]


def _replaced(text: str, value: str, shown: str, credential: bool, quoting: bool) -> str:
    """Replaces the value wherever it stands whole, or cut short."""
    start = text.find(value[:_SHORTEST])
    while start >= 0:
        end = start + len(os.path.commonprefix([text[start : start + len(value)], value]))  # noqa: RUF071
        before, found, after = text[:start], text[start:end], text[end:]
        inside_a_word = (before[-1:].isalnum() or before[-1:] in ("_", "$", "<")) or after[:1].isalnum()
        if found == value:
            private = len(value) >= _LONG or not inside_a_word
        else:
            private = after.startswith(("..", "…")) or (credential and len(found) >= _LONG and "/" not in found)
        if private and (len(value) < _SHORTEST or found.lower().replace("-", "_") in matrix_words()):
            # An ordinary word, such as `epoch` or `torch`, is the user's only where it is given as a value.
            private = quoting and bool(re.search(_VALUE_POSITION, before[-100:]))
        if private:
            text, end = before + shown + after, start + len(shown)
        start = text.find(value[:_SHORTEST], end if private else start + 1)
    return text
