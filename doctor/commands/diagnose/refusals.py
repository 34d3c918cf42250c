"""A library's own complaint about a setting, which says by itself what to change."""

from __future__ import annotations

import re
from dataclasses import replace

from ...checks.built_in import built_in
from ...core.model import Finding, Remedy
from ...knowledge.libraries import listed
from .frames import TracebackFrame, culprit
from .tracebacks import Error

_REFUSING = re.compile(
    r"[\w.]*(?:ValueError|AssertionError|NotImplementedError|RuntimeError|Exception|ConfigError): \S"
)
_CHECKING = re.compile(r"[\w.]*(?:ValueError|AssertionError|NotImplementedError|MisconfigurationException): ")
_CHOICES = re.compile(
    r"(?i)(?:select|be|choose) (?:one of|from)|(?:allowed|valid|supported) (?:\w+ )?(?:values|options)"
)
_DEMAND = re.compile(
    r"(?i)\b(?:must|should|requires?|please (?:set|use|specify|pass|provide|disable|enable|increase|remove)"
    r"|(?:not |in)compatible|(?:not |n't |only )support(?:s|ed)?|not allowed|can(?:not|'t) be|mutually exclusive"
    r"|(?:larger|greater|smaller|less) than)\b"
)
_INSTRUCTION = re.compile(
    r"(?i)\bplease (?!report|file|open|check|see|refer)|\b(?:not |in)compatible with|not supported (?:with|for|in|when)"
)
_REFUSES_WHAT_IT_LISTS = re.compile(r"must be .*('\w+').* got \1")  # so the fault is the library's
_VALIDATING = re.compile(r"__(?:post_)?init__|valid|check|verify|_args$")
_SETTING = re.compile(r"--[a-z][\w-]+|(?<![\w/.'-])[a-z]+(?:_[a-z0-9]+)+(?![\w/(]|\.\w)")
_TENSOR = re.compile(r"\w+_(?:ids|embeds|mask|values|states|tensors?|thw|seqlens)")
_OF_CONFIG = re.compile(r"(?:\b|_)(?:config|args|cfg)\.((?:\w+\.)*\w+)\b(?![.(])")


def refusal(error: Error, stated: bool) -> Finding | None:
    """Returns the finding for a complaint about a setting, which the run may have `stated`."""
    frame = culprit(error.frames)
    if frame and frame.library in listed("stack") and frame.code.startswith(("raise ", "assert ")):
        advice = _advice(error, frame, stated)
    else:  # people often leave out the frames, or the last of them
        is_cut = not frame or (frame.library in listed("stack") and not frame.code)
        advice = _as_it_says(error) if is_cut and _is_demand(error) else None
    if not advice or _REFUSES_WHAT_IT_LISTS.search(error.statement):
        return None
    library = frame.library if frame else None
    finding = built_in("refused-by-library", owner=library or "A check in the code")
    said = f"AssertionError at `{frame.code}`" if frame and _is_bare(error) else error.statement
    why = f"{finding.why} {said[:400]}" + (f" It does so under `{error.test[:300]}`." if error.test else "")
    return replace(finding, packages=(library,) if library else (), why=why, remedies=(Remedy(advice),))


def settings_in(error: Error) -> list[str]:
    """Returns the words of the message that are spelt like a flag or a key, or the keys that a bare `assert` tests."""
    if _is_bare(error) and error.frames:
        return list(dict.fromkeys(_OF_CONFIG.findall(error.frames[-1].code)))
    said = re.sub(r"\[[^\]]*\]", "", error.statement.partition(": ")[2])  # a list holds values
    return list(dict.fromkeys([*_SETTING.findall(said), *_OF_CONFIG.findall(error.test)]))


def _advice(error: Error, frame: TracebackFrame, stated: bool) -> str | None:
    if _is_bare(error):
        names = settings_in(error)
        return f"Change {' or '.join(names[:3])} so that this holds." if names else None
    if not _REFUSING.match(error.statement):
        return None
    if _CHOICES.search(error.statement):
        return "Give one of the values that the message lists. Another release may have others."
    is_validating = _VALIDATING.search(frame.function) or _OF_CONFIG.search(error.test)
    is_about_settings = (
        stated or is_validating or "`" in error.statement or _is_demand(error) or _INSTRUCTION.search(error.statement)
    )
    return _as_it_says(error) if is_about_settings else None


def _as_it_says(error: Error) -> str | None:
    names = settings_in(error)
    if names:
        return f"Change {' or '.join(names[:3])} as the message says."
    return "Do as the message says." if error.frames and _INSTRUCTION.search(error.statement) else None


def _is_demand(error: Error) -> bool:
    """Whether it says what must be so, and not of a model's inputs."""
    about_tensors = any(map(_TENSOR.fullmatch, settings_in(error)))
    return bool(_CHECKING.match(error.statement) and _DEMAND.search(error.statement)) and not about_tensors


def _is_bare(error: Error) -> bool:
    return error.statement == "AssertionError"
