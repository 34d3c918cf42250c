"""Notes the files and folders that the run opens, by the calls in `matrix/tables/files.toml`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from ...core.credentials import is_credential
from ...core.model import UNKNOWN, Symbol
from ...core.names import matches
from ...knowledge.tables import table
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import Arguments, Instance, Value, content, is_constant
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter


@lru_cache(maxsize=None)
def _entry_for(callee: str) -> Mapping[str, Any] | None:
    return next((entry for entry in table("files")["opens"] if matches(callee, entry["calls"])), None)


def _note(entry: Mapping[str, Any], it: Interpreter, given: Arguments) -> None:
    path = content(given.get(entry.get("position", len(given.args)), entry.get("name", "")))
    if any(given.keywords.get(name) != value for name, value in entry.get("only_with", {}).items()):
        return
    if path is True and entry["kind"] == "resume":  # the latest one in the output folder
        path = ""
    elif not isinstance(path, (str, PurePath)) or path in ("", *entry.get("words", ())):
        return
    named = given.keywords if entry.get("options", True) else {}
    options = {
        name: _plain(value) for name, value in named.items() if name != entry.get("name") and not is_credential(name)
    }
    if given.open or not entry.get("options", True) or given.args[entry.get("position", 9) + 2 :]:
        options["*"] = UNKNOWN
    reading_of(it).use(it, entry["kind"], str(path), options)


def _plain(value: Value) -> object:
    """An object is given by its class's name, and bitsandbytes' config by its number of bits."""
    if type(value) is not Instance:
        frozen = freeze(value)
        return frozen.name if isinstance(frozen, Symbol) else frozen if _is_data(frozen) else UNKNOWN
    name = value.cls.name if value.cls else value.call.callee.rpartition(".")[2] if value.call else UNKNOWN
    stated = {key: item.value for key, item in value.call.keywords.items()} if value.call else {}
    for bits in ("4bit", "8bit") if name == "BitsAndBytesConfig" else ():
        if True in (stated.get(f"load_in_{bits}"), value.attributes.get(f"_load_in_{bits}")):
            return bits
    return name


def _is_data(value: object) -> bool:
    if isinstance(value, (dict, list)):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return len(items) < 1000 and all(map(_is_data, items))
    return is_constant(value)


def _on_call(it: Interpreter, name: str, given: Arguments) -> Value:
    if entry := _entry_for(name):
        _note(entry, it, given)
    return NotImplemented


def _in_place_of(entry: Mapping[str, Any], it: Interpreter, given: Arguments) -> Value:
    """What the call does depends on the file, so its code is not followed."""
    _note(entry, it, given)
    it.may_raise()
    return UNKNOWN


FRAMEWORK = Framework(on_unread_call=_on_call)
for _entry in table("files")["opens"]:
    FRAMEWORK.with_source.update(dict.fromkeys(_entry.get("defined", ()), partial(_in_place_of, _entry)))
