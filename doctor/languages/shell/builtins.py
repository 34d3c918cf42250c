"""The commands that change the shell's own state."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ...core.model import Location
from .expand import MAX_EXPANSION, fields, joined
from .lexer import ShellError, tokenize
from .state import State
from .words import NAME, Word, hole, known, shown

ASSIGNMENT = re.compile(rf"({NAME})(\[[^\]]*\])?(\+?)=(.*)", re.S)
DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")
_READ_WHOLE = re.compile(rf"read (?:-r -d ''|-rd ''|-d '' -r) ({NAME})")
_ACTIVATORS = {
    "conda": ("activate",),
    "mamba": ("activate",),
    "micromamba": ("activate",),
    "pyenv": ("activate", "shell"),
    "module": ("load", "add", "restore"),
    "spack": ("load",),
}


def assign(raw: str, location: Location | None, state: State, export: bool = False) -> bool:
    """Carry out `NAME=value`, `NAME+=value` or `NAME=(a b)`. False if the word is none of them."""
    match = ASSIGNMENT.fullmatch(raw)
    if not match:
        return False
    name, subscript, append, text = match.groups()
    before = state.lookup(name) if append else ()
    if subscript:
        value: tuple[str, ...] = (hole(f"${name}"),)
    elif text.startswith("(") and text.endswith(")"):
        value = before or ()
        for token in tokenize(text[1:-1]):
            value = _bounded(value + tuple(fields(token.text, state))) if token.kind == "word" else value
    else:
        start = hole(f"${name}") if before is None else "".join(before[:1])
        value = (start + joined(text, state), *(before or ())[1:])
    state.assign(name, _bounded(value), location, export)
    return True


def _bounded(value: tuple[str, ...]) -> tuple[str, ...]:
    if len(value) > MAX_EXPANSION // 200 or sum(map(len, value)) > MAX_EXPANSION:
        raise ShellError(
            f"a variable is past the limit of {MAX_EXPANSION // 200:,} items or {MAX_EXPANSION:,} characters"
        )
    return value


def declare(words: Sequence[Word], state: State) -> None:
    """`export` and its kin, given their words as typed, since an assignment is not split."""
    flags = "".join(word.text for word in words if word.text.startswith("-"))
    export = words[0].text == "export" or "x" in flags
    if "f" not in flags:
        for word in words[1:]:
            if export and "n" in flags:
                state.unset(word, "export -n")
            elif "i" in flags and (found := ASSIGNMENT.fullmatch(word.text)):  # its value is arithmetic
                assign(f"{found[1]}=$(({found[4]}))", word.location, state, export)
            elif not assign(word.text, word.location, state, export) and export:
                for text in fields(word.text, state):
                    state.export(Word(text, word.location))


def read_whole(words: Sequence[Word], text: str, state: State) -> bool:
    """`read -r -d '' NAME <<EOF`, which puts a whole here-document in a variable. False for any other command."""
    found = _READ_WHOLE.fullmatch(" ".join(word.text or "''" for word in words))
    if found:
        state.assign(found[1], (text.strip(" \t\n"),), words[0].location)
    return bool(found)


def run_builtin(words: Sequence[Word], state: State) -> bool:
    """False if the command is not one of them."""
    name, rest, location = words[0].text, words[1:], words[0].location
    texts = [word.text for word in rest]
    if name in ("cd", "pushd", "popd"):
        _change_folder(name, rest, location, state)
    elif name == "unset":
        if "-f" not in texts:
            for word in rest:
                state.unset(word, "unset")
    elif name in ("read", "mapfile", "readarray", "getopts", "let") or (name == "printf" and "-v" in texts):
        for variable in re.findall(NAME, shown(" ".join(text for text in texts if not text.startswith("-")))):
            state.forget(variable, location)
    elif name == "set":
        _set(texts, state)
    elif name == "shift":
        count = texts[0] if texts else "1"
        sure = (
            state.arguments is not None
            and re.fullmatch("[0-9]{1,4}", count)
            and state.lookup(count) != (hole(f"${count}"),)
        )
        state.arguments = (state.arguments or ())[int(count) :] if sure else state.arguments and (hole("$@"),)
    elif name == "exit":
        state.ended = True
    elif name == "deactivate":
        state.venv = None
    elif name in ("workon", "ml") or (texts and texts[0] in _ACTIVATORS.get(name, ())):
        state.venv = state.venv if name in ("module", "ml", "spack") else None
        state.elsewhere(" ".join([name, *texts]), location)
    else:
        return False
    return True


def activate(words: Sequence[Word], state: State) -> None:
    """`source venv/bin/activate`, or conda's older `source activate NAME`."""
    folder = os.path.dirname(words[0].text)
    if len(words) == 1 and folder and known(folder):
        state.venv = os.path.abspath(state.path(folder))
    else:
        state.venv = None
        state.elsewhere(" ".join(["source", *(word.text for word in words)]), words[0].location)


def _change_folder(name: str, words: Sequence[Word], location: Location | None, state: State) -> None:
    stack = state.values.get("DIRSTACK", ())
    target = next((word.text for word in words if word.text not in ("--", "-P", "-L")), None)
    if name == "popd":
        target, state.values["DIRSTACK"] = (stack[-1] if stack else "."), stack[:-1]
    elif name == "pushd":
        state.values["DIRSTACK"] = (*stack, os.path.abspath(state.folder))
    if target in (None, "-"):
        target = joined("~" if target is None else "$OLDPWD", state)
    state.values["OLDPWD"] = (os.path.abspath(state.folder),)
    state.enter(Word(target or ".", location))


def _set(texts: Sequence[str], state: State) -> None:
    for index, text in enumerate(texts):
        if text == "--":
            state.arguments = _bounded(tuple(texts[index + 1 :]))
            return
        if text == "allexport" or (text.startswith(("-", "+")) and "a" in text):
            state.export_all = texts[index - (text == "allexport")].startswith("-")
