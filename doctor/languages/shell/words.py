"""Shell words after expansion, parts of which may be unknown.

An unknown part is kept inside the text as a *hole*: its spelling in hex between two NULs, which no real word can
hold. A hole has no space or quote in it, so it comes whole through word splitting, `eval` and `bash -c "$CMD"`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...core.model import Location

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_HOLE = re.compile("\0([0-9a-f]*)\0")
_BAD_SUBSTITUTION = re.compile(rf"\$\{{{NAME}[.* ]")


def hole(spelling: str) -> str:
    return "\0" + shown(spelling).encode("utf-8", "surrogatepass").hex() + "\0"


def shown(text: str) -> str:
    """The text with each hole spelt as it was typed."""
    return _HOLE.sub(lambda match: bytes.fromhex(match[1]).decode("utf-8", "surrogatepass"), text)


def bad_substitutions(text: str) -> list[str]:
    """Returns its holes that no shell can expand, such as `${size*2}` or Hydra's `${model.name}`."""
    spellings = (shown(match[0]) for match in _HOLE.finditer(text))
    return [spelling for spelling in spellings if _BAD_SUBSTITUTION.match(spelling)]


def known(text: str) -> bool:
    return "\0" not in text


def opaque(text: str) -> bool:
    """Nothing but holes: it could be empty, or several words."""
    return not known(text) and not _HOLE.sub("", text)


@dataclass(frozen=True)
class Word:
    text: str
    location: Location | None = None

    @property
    def basename(self) -> str:
        name = re.split(r"[/\\]", self.text)[-1]
        return name[:-4] if name.endswith(".exe") else name
