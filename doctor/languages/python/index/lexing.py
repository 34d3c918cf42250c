"""Tells a module's code from its strings and comments without tokenising it, which would take as long as parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

# Skips code, comments and short strings, up to the next long string. Every position matches, so it never backtracks.
_LONG_STRING = re.compile(
    r"""(?:[^"'#]+|\#[^\n]*|"(?!"")[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'(?!'')[^'\\\n]*(?:\\.[^'\\\n]*)*'?)*(\"\"\"|'''|\Z)""",
    re.DOTALL,
)
_STATEMENT = r"\n(?={0}[^\s#)\]}}])(?!{0}(?:else|elif|except|finally)\b)"
_NOT_CODE = re.compile(r"""#.*|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?""")
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "._" else 32 for byte in range(256))


@lru_cache(maxsize=64)
def blank_long_strings(text: str) -> str:
    """Empties them and keeps their lines, which may stand at any indentation and so would end a body too early."""
    pieces, position, search = [], 0, 0
    double = single = -1
    while True:
        double = double if double >= search else _find(text, '"""', search)
        single = single if single >= search else _find(text, "'''", search)
        # Only its own line can put the quotes into a comment or a short string, unless that line is a continuation.
        line = max(search, text.rfind("\n", search, min(double, single)))
        found = _LONG_STRING.match(text, search if text[line - 1 : line] == "\\" else line)
        if not found or not found[1]:
            break
        search = found.end()
        end = text.find(found[1], search)
        while end > 0 and _is_escaped(text, end):
            end = text.find(found[1], end + 1)
        if end < 0:
            break
        pieces += [text[position:search], "\n" * text.count("\n", search, end), " " * 40]
        position, search = end, end + 3
    return "".join([*pieces, text[position:]])


def statements(text: str, indent: int = 0) -> Iterator[tuple[int, str, str]]:
    """Cuts source before each statement at that indentation. Yields its line, its text, and that with blank strings."""
    lines, line, decorators, margin = text.split("\n"), 1, "", " " * indent
    for piece in re.split(_STATEMENT.format(margin), blank_long_strings(text)):
        code = decorators + piece
        if piece.startswith(f"{margin}@"):
            decorators = code + "\n"
            continue
        count, decorators = code.count("\n") + 1, ""
        yield line, "\n".join(lines[line - 1 : line - 1 + count]), code
        line += count


def code_of(text: str) -> str:
    """Without its comments and strings. The long ones must have been blanked."""
    return _NOT_CODE.sub("", text)


def dotted_names(code: str) -> list[str]:
    words = code.encode(errors="replace").translate(_SEPARATORS).decode().split()  # quicker than a pattern
    return [word for word in words if "." in word and word[0] not in ".0123456789"]


def _find(text: str, part: str, start: int) -> int:
    return found if (found := text.find(part, start)) >= 0 else len(text)


def _is_escaped(text: str, at: int) -> bool:
    first = at
    while text[first - 1] == "\\":
        first -= 1
    return (at - first) % 2 == 1
