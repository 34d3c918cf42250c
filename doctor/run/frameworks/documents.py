"""json, yaml and toml: a config that the program loads is read by the same parser, and each of its keys is an input."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ...core.documents import parse_json, parse_toml, parse_yaml
from ...core.errors import InputError
from ...core.model import UNKNOWN, Location, Setting, Symbol
from ...core.model.shown import show
from ...languages.python.interpreter.library.system import FileText, text_of
from ...languages.python.interpreter.native import compute, lifted
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.surroundings import Input
from ...languages.python.interpreter.values import Arguments, Items, Table, Value
from ..configs import MAX_VALUES, Lines
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
MODELS = FRAMEWORK.models
_PLAIN_HOOKS = (Symbol("builtins.dict"), Symbol("collections.OrderedDict"))
_PLAIN_LOADERS = [Symbol(f"yaml.{kind}{name}Loader") for kind in ("", "C") for name in ("", "Safe", "Full", "Unsafe")]


def loaded(it: Interpreter, text: FileText, parse: Callable[[str, str, int], Any]) -> Value:
    """Returns what a config holds, or UNKNOWN if it cannot be parsed."""
    reading = reading_of(it)
    path = reading.path_of(text.path)
    try:
        value = lifted(parse(text, path, MAX_VALUES))
    except InputError:
        return UNKNOWN
    if type(value) is Table:
        _state(it, value, "", path, Lines(text))
        value.open = it.inputs.hides(Input("omitted", part=path), Setting(UNKNOWN, path, default=True))
    if it.certain and (it.strict or it.frame.module.in_project):
        reading.taken[path] = None
    return value


def offer(it: Interpreter, table: Table, key: str, setting: Setting, part: object) -> None:
    """Notes where a key was written, and hides its value while it is under suspicion."""
    table.stated[key] = setting
    if it.inputs.hides(Input("key", name=key, part=part), setting):
        table[key] = UNKNOWN
        table.doubtful.add(key)


def _state(it: Interpreter, table: Table, prefix: str, path: str, lines: Lines) -> None:
    it.spend(len(table))
    for key, value in list(table.items()):
        if not isinstance(key, str):
            continue
        frozen = freeze(value)
        setting = Setting(frozen, f"{prefix}{key}: {show(frozen)}", Location(path, lines.next(key)))
        for index, inner in enumerate(value if type(value) is Items else [value]):
            if type(inner) is Table:
                _state(it, inner, f"{prefix}{key}." if inner is value else f"{prefix}{key}.{index}.", path, lines)
        offer(it, table, key, setting, (path, prefix))


def _refuse_bad_json(it: Interpreter, text: FileText) -> None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        it.fail("json.JSONDecodeError", f"{error}, in {text.path}", sure=True)
    except (RecursionError, ValueError):  # past a limit of our own Python's
        pass


def _load(parse: Callable[[str, str, int], Any], it: Interpreter, given: Arguments) -> Value:
    text = text_of(given.get(0, "stream"))
    if parse is parse_json and any(hook not in _PLAIN_HOOKS for hook in given.keywords.values()):
        return NotImplemented  # it may make anything of it
    if parse is parse_json and isinstance(text, FileText) and it.frame.module.in_project:
        _refuse_bad_json(it, text)
    if not isinstance(text, FileText):
        return compute(it, json.loads, given) if parse is parse_json and isinstance(text, str) else NotImplemented
    if parse is parse_yaml and "!" in text and any(f"{mark}!" in text for mark in (": ", "- ")):  # tags build objects
        return NotImplemented
    return loaded(it, text, parse)


MODELS.update(dict.fromkeys(["json.load", "json.loads"], partial(_load, parse_json)))
MODELS.update(dict.fromkeys(["yaml.safe_load", "yaml.full_load"], partial(_load, parse_yaml)))
for _module in ("tomllib", "tomli", "toml"):
    MODELS[f"{_module}.load"] = MODELS[f"{_module}.loads"] = partial(
        _load, lambda text, name, _: parse_toml(text, name)
    )


@MODELS.add("yaml.load")
def _load_with(it: Interpreter, given: Arguments) -> Value:
    return _load(parse_yaml, it, given) if given.get(1, "Loader") in _PLAIN_LOADERS else NotImplemented


@MODELS.add(
    "yaml.add_implicit_resolver", "yaml.SafeLoader.add_implicit_resolver", "yaml.FullLoader.add_implicit_resolver"
)
def _changes_the_loader(it: Interpreter, _given: Arguments) -> None:
    for name in ("yaml.safe_load", "yaml.full_load", "yaml.load"):
        it.models[name] = lambda *_: NotImplemented
