"""What Python's and the libraries' common messages name."""

from __future__ import annotations

import re

MODULE = re.compile(r"No module named '([\w.]+)'")
ATTRIBUTE = re.compile(
    r"AttributeError: (?:type object )?'?(?P<owner>[\w.]+)'? (?:object )?has no attribute '?(?P<name>\w+)"
)
CALL = re.compile(
    r"TypeError: (?:(?P<owner>\w+)\.)?(?:[\w.<>]+\.)?(?P<function>\w+)\(\) "
    r"(?:got an unexpected keyword argument '(?P<keyword>\w+)|got multiple values"
    r"|missing \d+ required(?: [\w-]+ arguments?: '(?P<required>\w+))?"
    r"|takes (?:from )?\d+ (?:to \d+ )?positional(?: arguments? but (?P<given>\d{1,4}))?)"
)
# Unlike CALL, also where another exception quotes it, as Hydra's does.
KEYWORD = re.compile(r"(?:(\w+)\.)?(\w+)\(\) got an unexpected keyword argument '(\w+)'")
UNKNOWN_OPTION = re.compile(
    r"not used by the|No action for key|unrecognized arguments|No such option|Could not override"
)
# Errors that no library means to raise.
SLIP = re.compile(r"(?:Attribute|Import|Index|Key|ModuleNotFound|Name|Type|UnboundLocal|ZeroDivision)Error: ")

_NAMES = (
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"),
    re.compile(r"(?<!initialized )module '?(?P<module>[\w.]+)'? has no attribute '?(?P<name>\w+)"),
    re.compile(r"`(?P<module>np)\.(?P<name>\w+)` was removed"),
)
_VARIABLE = re.compile(r"(?:NameError: name|UnboundLocalError: .*?variable) '(\w+)'")
_BARE = re.compile(r"AttributeError: (\w+)$")
_VALUE = r"""['"`]?([A-Za-z][\w.-]*\w)(?![\w=])['"`]?"""
_REFUSED = tuple(
    re.compile(pattern.replace("VALUE", _VALUE))
    for pattern in (
        r"KeyError: '(\w*[_\d]\w*)'$",
        r"(?:model type|invalid choice:|architectures? \[) ?VALUE",
        r"(?i)(?:unknown|unsupported|unrecognized|invalid|not supported) [\w ]{0,30}?(?::|(?= ['`])) VALUE",
        r"VALUE (?:is )?(?:not in \[|not a valid|not (?:yet |currently )?supported|does not exist)",
    )
)


def missing_name(message: str) -> tuple[str, str] | None:
    """Returns the module, and the name that it lacks."""
    found = next(filter(None, (pattern.search(message) for pattern in _NAMES)), None)
    return ("numpy" if found["module"] == "np" else found["module"], found["name"]) if found else None


def refused_value(message: str) -> str | None:
    return next((found[1] for found in (pattern.search(message) for pattern in _REFUSED) if found), None)


def use_of(message: str) -> tuple[str, str]:
    """Returns the name that the error is about, and the pattern of a line that uses it. Both may be empty."""
    if call := CALL.search(message):
        word = call["keyword"] or (call["owner"] if call["function"] == "__init__" else call["function"]) or ""
        return word, rf"[(,]\s*{word} ?=" if call["keyword"] else word and rf"\b{word}[(]"
    attribute, missing = ATTRIBUTE.search(message), missing_name(message)
    other = _VARIABLE.search(message) or _BARE.search(message) or MODULE.search(message)
    word = missing[1] if missing else attribute["name"] if attribute else other[1] if other else ""
    return word, word and rf"\b{re.escape(word)}\b"


def is_distinctive(word: str) -> bool:
    """Whether a search for it is likely to find only what is meant."""
    return len(word) >= 8 and bool(re.search(r"[_.]|[a-z][A-Z]", word))
