"""Finds the exceptions that certainly end a program, and the inputs that are to blame for each.

The program is followed again with one suspect hidden. If the error is then gone, that input caused it, and the reading
goes on to the next error. An error in a library that no input explains is more likely a gap of ours, and is dropped.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ....core.credentials import SECRET, is_credential
from ....core.errors import InputError
from ....core.model import UNKNOWN, Refusal, Setting, Symbol
from ....core.optional_files import read_optional_text
from . import lineage, texts
from .core import Interpreter
from .errors import OutOfSteps, Raised, is_clean_exit
from .overrides import misfits
from .surroundings import Input
from .values import Instance, same

_MAX_ERRORS = 8
_MAX_SUSPECTS = 7  # that are tried for one error
_MAX_STEPS = 2_500_000  # of all the readings together
_LEAST_STEPS = 80_000  # that one counts for
_CONTEXT = 12  # lines above a `raise`, in which the names that it tests are looked for
_MAX_MESSAGE = 500
_SHORTEST_SECRET = 4
_SPOKEN_OF = 2  # the suspicion of an input that the message or the code before the `raise` mentions
_POSITIONAL = 2.3  # that of a positional argument of the failing call, which has no name to be mentioned by
_NAMED = 3  # the suspicion of an input that the message itself speaks of
_ASKS_FOR_A_PACKAGE = re.compile(
    r"(?i)install|requir|import|need|not (found|available)|unavailable|no (module|package)"
)
_OF_STATE = ("AttributeError", "IndexError", "KeyError")
_ASKS_FOR_MORE = re.compile("is missing the required|Field required")


class _Outcome(NamedTuple):
    it: Interpreter
    error: Raised | None = None
    message: str = ""


class Blame:
    """`start` makes an interpreter for the program with some inputs hidden."""

    def __init__(self, start: Callable[[frozenset[Input]], Interpreter]) -> None:
        self.start, self.steps_left = start, _MAX_STEPS

    def refusals(self) -> list[Refusal]:
        """An override that was seen to raise is reported once, as a certain one."""
        found: dict[object, Refusal] = {}
        for refusal in self._in_order():
            key = (refusal.site, refusal.message)
            found[key] = replace(refusal, certain=True) if key in found else refusal
        return list(found.values())

    def _in_order(self) -> Iterator[Refusal]:
        hidden: frozenset[Input] = frozenset()
        outcome = self._follow(hidden)
        for _ in range(_MAX_ERRORS):
            error = outcome.error
            if error is None:
                yield from misfits(outcome.it)
                return
            causes = self._causes(outcome, error, hidden)
            needs_package = error.written and lineage.is_instance(error.value, Symbol("builtins.ImportError"))
            if causes or (error.sure and error.is_direct) or needs_package:
                yield _refusal(outcome, error, {key: outcome.it.inputs.seen[key] for key in causes})
            key = next(iter(causes), Input("call", error.call))
            if key in hidden or self.steps_left < 0 or key == Input("call", None):
                return
            hidden |= {key}
            outcome = causes.get(key) or self._follow(hidden)

    def _follow(self, hidden: frozenset[Input]) -> _Outcome:
        it = self.start(hidden)
        try:
            it.project.run(it, it.project.entry)
        except Raised as error:
            is_fault = type(error.value) is Instance and not is_clean_exit(error)
            if error.certain and is_fault and not _is_stale(it, error):
                return _Outcome(it, error, _message(it, error))
        except (InputError, OutOfSteps, RecursionError):
            pass
        finally:
            self.steps_left -= max(_LEAST_STEPS, it.steps_spent)
        return _Outcome(it)

    def _causes(self, outcome: _Outcome, error: Raised, hidden: frozenset[Input]) -> dict[Input, _Outcome]:
        """Returns the inputs without which the error is gone, each with what happens then."""
        seen, text = outcome.it.inputs.seen, _source(error)
        files = [setting.location.file for key, setting in seen.items() if key.kind == "key" and setting.location]
        scores = {
            key: _suspicion(key, setting, outcome.message, error, text)
            for key, setting in seen.items()
            if key not in hidden
            and not (key.kind == "omitted" and key.call and outcome.it.surroundings.is_thin)
            and not (isinstance(setting.value, str) and any(_is_path(setting.value, file) for file in files))
        }
        handed = [item.value for key, item in seen.items() if key.call == error.call and key.kind == "argument"]
        handed = [value for value in handed if type(value) in (int, float, str)]
        for key, score in scores.items():  # the flag or key that an argument comes from is the better one to name
            if score and key.kind in ("flag", "key") and any(same(seen[key].value, value) for value in handed):
                scores[key] = max(score, _POSITIONAL + 0.1)
        causes: dict[Input, _Outcome] = {}
        for key in sorted(scores, key=scores.__getitem__, reverse=True)[:_MAX_SUSPECTS]:
            if scores[key] < 1 or self.steps_left < 0:
                break
            if causes and scores[key] < (_NAMED if key.kind == "machine" else _NAMED + 0.8):
                continue  # a further cause must be in the message
            passes_on = key.kind == "argument" and any(
                other.kind != "argument" and seen[other].value == seen[key].value for other in causes
            )
            if passes_on:
                continue
            other = self._follow(hidden | {key})
            # Hiding almost any input can cloud the way to an error, so one that it does not speak of must leave that.
            on_the_way = scores[key] >= _SPOKEN_OF or key.kind in ("argument", "omitted", "machine")
            on_the_way |= error.function is None or error.function in other.it.inputs.entered
            if on_the_way and _is_cured(outcome, error, other, key, seen[key]):
                causes[key] = other
        return causes


def _is_stale(it: Interpreter, error: Raised) -> bool:
    """Whether the project tests, after training, some state that the training may have changed."""
    about_state = error.written or getattr(error.value, "kind", "").endswith(_OF_STATE)
    return it.has_trained and error.module.in_project and about_state


def _source(error: Raised) -> str:
    return error.module.text or read_optional_text(error.module.path)


def _is_path(text: str, file: str) -> bool:
    """The name of a config is not to blame for one of its keys."""
    return "." in text and file.endswith(text.lstrip("./"))


def _message(it: Interpreter, error: Raised) -> str:
    it.wording, it.steps_left = True, 10_000
    try:
        text = texts.text(it, error.value)
    except (OutOfSteps, Raised, RecursionError):
        text = "…"
    if not text and error.written:  # a bare `assert` says nothing but itself
        text = "".join(_source(error).split("\n")[(error.site.line or 1) - 1 : error.site.line])
    for key, setting in it.inputs.seen.items():
        if is_credential(key.name) and isinstance(setting.value, str) and len(setting.value) >= _SHORTEST_SECRET:
            text = str(text).replace(setting.value, SECRET)
    return " ".join(str(text).split())


def _suspicion(key: Input, setting: Setting, message: str, error: Raised, text: str) -> float:
    """Ranks an input by whether the message, or the code before the `raise`, speaks of it. Below 1 it is not tried."""
    line, value = error.site.line or 1, setting.value
    context = "\n".join(text.split("\n")[max(0, line - _CONTEXT) : line + 3])
    values = [item for item in (value if isinstance(value, list) else [value]) if type(item) in (str, int, float)]
    quoted = any(_mentions(message, str(item)) for item in values)
    quoted |= any(isinstance(item, str) and f"'{item.rpartition('.')[2]}'" in message for item in values)
    unquoted = re.sub(r"\b\w+(\.\w+)+", "", message) if isinstance(value, dict) else message
    named = _mentions(unquoted.replace("-", "_"), key.name)
    named |= key.kind == "flag" and _mentions(message, str(key.part))
    if not error.written and not error.sure:  # Python's own error must plainly be about the value
        operand = key.kind in ("argument", "flag", "key", "word") and any(same(value, item) for item in error.about)
        quoted = any(repr(item).lower() in message.lower() for item in values if isinstance(item, str))
        return (_NAMED if quoted else 0) + (2 if operand else 0) + (0.5 if _mentions(context, key.name) else 0)
    if key.kind == "omitted":
        asks_for_more = error.written or _ASKS_FOR_MORE.search(message) or error.value.kind.endswith("KeyError")
        return 1.5 if key.call in (None, error.call) and asks_for_more else 0
    if key.kind == "machine":
        return _NAMED + 0.1 if re.search(r"(?i)cuda|gpu", message + context) else 1
    tested = _mentions(_conditions(text, line), key.name)
    nearby = 1 if _mentions(context, key.name) else 0
    score = (_NAMED if quoted else 0) + (_NAMED if named else 2.5 if tested else nearby)
    if key.kind == "word":
        return score
    if key.kind != "argument":
        return score + (0.2 if isinstance(value, dict) else 1.2) if score else 1
    if isinstance(value, list) and any(str(word).startswith("--") for word in value):
        return 1  # a command line, whose flags are tried first
    if key.call == error.call and not key.name and value is not UNKNOWN:
        return max(score + 1, _POSITIONAL)
    return score + (1 if key.call == error.call else 0.9 if key.name else 0) - (0.5 if value is UNKNOWN else 0)


def _conditions(text: str, line: int) -> str:
    """Returns a line of code with the headers of the blocks around it, as far out as its function."""
    lines = text.split("\n")[:line]
    kept, indent, in_header = [], 1000, False
    for code in reversed(lines):
        own = len(code) - len(code.lstrip())
        if not code.strip() or code.lstrip().startswith("#") or (own >= indent and not in_header):
            continue
        if code.lstrip().startswith(("def ", "class ")):
            break
        kept.append(code)
        in_header = code.lstrip().startswith(")") or (in_header and own > indent)
        indent = min(indent, own)
    return "\n".join(kept)


def _mentions(text: str, word: str) -> bool:
    return bool(word) and re.search(rf"(?i)(?<![a-z\d_]){re.escape(word)}(?![a-z\d_])", text) is not None


def _is_cured(before: _Outcome, error: Raised, after: _Outcome, key: Input, setting: Setting) -> bool:
    """The run must still get to the call. An input that only leads there, such as `--do_train`, is not to blame."""
    if after.error and after.error.site == error.site:  # one line may refuse several values
        words = [key.name, key.name.replace("_", "-"), setting.value if isinstance(setting.value, str) else ""]
        gone = any(_mentions(before.message, word) and not _mentions(after.message, word) for word in words)
        return gone and after.message.count("…") <= before.message.count("…")
    return error.call is None or error.call in after.it.inputs.reached or after.error is not None


def _refusal(outcome: _Outcome, error: Raised, causes: Mapping[Input, Setting]) -> Refusal:
    it, module, message = outcome.it, error.module, outcome.message
    package, site = it.libraries.locate(module, error.site.line) if it.libraries else (None, error.site)
    if it.libraries and error.refuser and not package:
        package = it.libraries.locate(error.refuser, None)[0]
    place, callee = error.call or (error.place, "")
    absent = it.libraries.absent[::-1] if it.libraries and _ASKS_FOR_A_PACKAGE.search(message) else []
    return Refusal(
        error=error.value.cls.name if error.value.cls else error.value.kind.rpartition(".")[2],
        message=message if len(message) <= _MAX_MESSAGE else message[: _MAX_MESSAGE - 1] + "…",
        site=site,
        package=package,
        place=place,
        callee=callee,
        blamed={key.name or setting.spelling: setting for key, setting in causes.items()},
        nearest=_nearest(it, causes, message),
        certain=not it.may_have_quit,
        wanted=next((top for top in absent if _mentions(message.replace("-", "_"), top)), None),
    )


def _nearest(it: Interpreter, causes: Mapping[Input, Setting], message: str) -> str | None:
    """Returns the choice most like a refused value or name, among those in which it was looked for."""
    words = [word for key, setting in causes.items() for word in (setting.value, key.name, key.part)]
    for word in [*words, *re.findall(r"'([\w-]+)'", message)[:2]]:
        if isinstance(word, str) and word in it.inputs.choices:
            choices = {choice.lower(): choice for choice in it.inputs.choices[word]}
            if near := difflib.get_close_matches(word.lower().strip(), choices, n=1, cutoff=0.7):
                return choices[near[0]]
    return None
