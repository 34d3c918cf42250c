"""Quote removal, parameter expansion and word splitting. Whatever would need a program to run becomes a hole."""

from __future__ import annotations

import ast
import operator
import os
import re
from fnmatch import fnmatchcase
from typing import Callable

from .lexer import MAX_DEPTH, ShellError, Token, end_of, tokenize
from .state import State
from .words import NAME, hole, known, opaque

MAX_EXPANSION = 1_000_000

_BARE = re.compile(rf"\$({NAME}|[0-9@*#?$!-])")
_TRIMMING = re.compile(r"\$\{(\w+)(##?|%%?)([\w./=:,-]*\*?[\w./=:,-]*)\}")
_MAX_TRIMMED = 1000  # characters
_BRACED = re.compile(rf"\$\{{(#?)({NAME}|[0-9]+|[@*#])(?:\[([@*]|[0-9]{{1,6}})\])?(?:(:?)([-=+?])(.*))?\}}", re.S)
_LITERAL = re.compile(r"""[^\\'"`$]+""")
_PATTERN = re.compile(r"[*?]|\{[^{}]*(?:,|\.\.)")
_PATH_COMMAND = re.compile(r"(dirname|realpath|readlink -f|cd) +(?:-- +)?(.*)", re.S)
_THEN_PWD = re.compile(r"(?: [12&]?> ?/dev/null)?(?: 2>&1)? ?(?:&&|;) ?pwd(?: -P)?$")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1),
    ast.Mod: lambda left, right: abs(left) % abs(right) * (-1 if left < 0 else 1),
}


def fields(raw: str, state: State) -> list[str]:
    """The words that one typed word becomes."""
    expansion = _Expansion(state, split=True, depth=0)
    expansion.read(raw, quoted=False)
    return expansion.words()


def joined(raw: str, state: State, quoted: bool = False, depth: int = 0) -> str:
    """The value of an assignment or, when `quoted`, of a here-document: neither is split."""
    expansion = _Expansion(state, split=False, depth=depth)
    expansion.read(raw, quoted)
    return " ".join(expansion.words())


def here_document(token: Token, state: State, depth: int = 0) -> str:
    """The text of the here-document that a word ends. A quoted word keeps it from being expanded."""
    if re.search(r"""['"\\]""", token.text):
        return token.body or ""
    try:
        return joined(token.body or "", state, quoted=True, depth=depth)
    except ShellError:
        return hole("<<" + token.text)


class _Expansion:
    def __init__(self, state: State, split: bool, depth: int) -> None:
        self.state, self.split, self.depth = state, split, depth
        self.parts: list[list[str]] = [[]]
        self.size = 0

    def words(self) -> list[str]:
        return ["".join(parts) for parts in self.parts if parts]

    def add(self, text: str) -> None:
        self.size += len(text) + 1
        if self.size > MAX_EXPANSION:
            raise ShellError(f"a word expands past the limit of {MAX_EXPANSION:,} characters")
        self.parts[-1].append(text)

    def add_values(self, values: tuple[str, ...], quoted: bool) -> None:
        if self.split and not quoted:
            values = tuple(re.split(r"[ \t\n]+", " ".join(values)))
        for position, value in enumerate(values):
            if position:
                self.parts.append([])
            if value or quoted:
                self.add(value)

    def read(self, raw: str, quoted: bool) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ShellError(f"nested deeper than the limit of {MAX_DEPTH} levels")
        if not quoted and raw.startswith(("<(", ">(")):
            raw = hole(raw)
        elif not quoted and (raw == "~" or raw.startswith("~/")):
            self.add((self.state.lookup("HOME") or (hole("~"),))[0])
            raw = raw[1:]
        index = 0
        while index < len(raw):
            match = _LITERAL.match(raw, index) or _BARE.match(raw, index)
            if match:
                end = match.end()
            elif quoted and raw.startswith(("'", '"', "$'"), index):
                end = index + 1
            else:
                end = end_of(raw, index)
            self.piece(raw[index:end], quoted)
            index = end
        self.depth -= 1

    def piece(self, text: str, quoted: bool) -> None:
        if len(text) == 1 or text[0] not in "\\'\"`$":
            self.add_values((hole(text) if self.split and not quoted and _PATTERN.search(text) else text,), quoted)
        elif text[0] == "\\":
            if text[1] != "\n":
                self.add(text if quoted and text[1] not in '$`"\\' else text[1])
        elif text[0] == "'":
            self.add(text[1:-1])
        elif text[0] == '"':
            self.read(text[1:-1], quoted=True)
            if not text.endswith(('$@"', '${@}"', '[@]}"')):  # these alone can be no word at all
                self.add("")
        elif text.startswith("$'"):
            self.add(hole(text) if "\\" in text else text[2:-1])
        elif text.startswith(("$(", "`")):
            self.add_values((self.substitution(text) or hole(text),), quoted)
        else:
            self.parameter(text, quoted)

    def parameter(self, text: str, quoted: bool) -> None:
        match = _BRACED.fullmatch(text if text[1] == "{" else f"${{{text[1:]}}}")
        if not match:
            trimmed = self.trimmed(text)
            self.add_values((hole(text) if trimmed is None else trimmed,), quoted)
            return
        length, name, index, colon, action, other = match.groups()
        values = _select(self.state.lookup(name), name, index)
        missing = values is None or not values or bool(colon and not any(values))
        if values and (length or action in ("-", "=", "+")) and opaque("".join(values)):
            self.add(hole(text))
        elif length:
            sure = values is not None and known("".join(values))
            count = len(values or ()) if index == "@" or name == "@" else len("".join(values or ()))
            self.add(str(count) if sure else hole(text))
        elif missing and action == "=":
            self.state.assign(name, (joined(other, self.state, depth=self.depth),), None)
            self.add_values(self.state.values[name], quoted)
        elif (missing and action == "-") or (not missing and action == "+"):
            self.read(other[1:-1] if quoted and re.fullmatch(r'"[^"]*"', other) else other, quoted)
        elif values is None or self.depends_on_separators(values, quoted, joins="*" in (name, index)):
            self.add(hole(text))
        elif action != "+":
            self.add_values(values, quoted)

    def depends_on_separators(self, values: tuple[str, ...], quoted: bool, joins: bool) -> bool:
        """Whether the script has set IFS, so that these values may be split or joined otherwise than by default."""
        separators = "".join(self.state.values.get("IFS", ()))
        if not separators or (not joins and (quoted or not self.split)):
            return False
        return joins or any(letter in "".join(values) for letter in (separators if known(separators) else "") + " ")

    def trimmed(self, text: str) -> str | None:
        """`${1#*=}`, `${file%.yaml}` and their longest forms."""
        match = _TRIMMING.fullmatch(text)
        values = self.state.lookup(match[1]) if match else None
        if not match or not values or not known(values[0]) or len(values[0]) > _MAX_TRIMMED:
            return None
        value, sign, pattern = values[0], match[2], match[3]
        for length in sorted(range(len(value) + 1), reverse=len(sign) == 2):
            cut = length if sign[0] == "#" else len(value) - length
            removed, kept = (value[:cut], value[cut:]) if sign[0] == "#" else (value[cut:], value[:cut])
            if fnmatchcase(removed, pattern):
                return kept
        return value

    def substitution(self, text: str) -> str | None:
        """Arithmetic, `cat` of a here-document, and the idioms by which a script finds its own folder."""
        if text.startswith("$((") and text.endswith("))"):
            return _arithmetic(joined(text[3:-2], self.state, depth=self.depth), self.state)
        inner = text[2 if text[0] == "$" else 1 : -1]
        command = " ".join(inner.split())
        if re.match(r"cat ?<<", command):
            _, _, *rest = [token for token in tokenize(inner) if token.text != "\n"]
            alone = len(rest) == 1 and rest[0].body
            return here_document(rest[0], self.state, self.depth).rstrip("\n") if alone else None
        if command == "pwd":
            return os.path.abspath(self.state.folder)
        match = _PATH_COMMAND.fullmatch(command)
        if not match or (match[1] == "cd" and not _THEN_PWD.search(command)):
            return None
        path = joined(_THEN_PWD.sub("", match[2]) if match[1] == "cd" else match[2], self.state, depth=self.depth)
        if not known(path) or re.search(r"[|;&>]", path):
            return None
        return (os.path.dirname(path) or ".") if match[1] == "dirname" else os.path.abspath(self.state.path(path))


def _select(values: tuple[str, ...] | None, name: str, index: str | None) -> tuple[str, ...] | None:
    if values is None or "@" in (name, index):
        return values
    if "*" in (name, index):
        return (" ".join(values),)
    position = int(index or 0)
    return None if any(map(opaque, values[:position])) else values[position : position + 1]


def _arithmetic(text: str, state: State) -> str | None:
    def value(node: ast.expr) -> int:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return node.value
        if isinstance(node, ast.Name):
            return int((state.lookup(node.id) or ("",))[0])
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -value(node.operand)
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](value(node.left), value(node.right))
        raise ValueError

    if not re.fullmatch(r"[\w\s()*/%+-]{1,200}", text) or re.search(r"\b[0-9]+[A-Za-z_]", text):
        return None
    try:
        result = value(ast.parse(" ".join(text.split()), mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError, MemoryError):  # Python 3.8's parser runs out on deep brackets
        return None
    return str(result) if abs(result) < 2**63 else None
