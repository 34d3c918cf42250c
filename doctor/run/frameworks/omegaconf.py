"""OmegaConf: configs as objects. The real library reads their YAML and fills in their interpolations.

A config's `content` holds the filled-in values. What was written for those that needed filling in is kept in `_raw`,
and the error that reading one raises in `_faults`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from ...core.documents import parse_yaml
from ...core.errors import InputError
from ...core.model import UNKNOWN, Setting, Symbol
from ...languages.python.interpreter.containers import iterate, lookup, store
from ...languages.python.interpreter.library.system import FileText, text_of
from ...languages.python.interpreter.native import lifted
from ...languages.python.interpreter.operators import contains, find_key
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import (
    MISSING,
    Arguments,
    Instance,
    Items,
    Table,
    Value,
    content,
    is_constant,
    is_vague,
    maybe,
)
from .documents import loaded, offer
from .interface import Framework, reading_of
from .interpolations import is_cheap

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
MODELS = FRAMEWORK.models
DICT, LIST, _API = "omegaconf.DictConfig", "omegaconf.ListConfig", "omegaconf.OmegaConf"
_MANDATORY = "???"
UNRESOLVABLE = "${envdoctor.unknown:}"  # no such resolver exists, so whatever is made from it fails to resolve
_RESOLVER = re.compile(r"\$\{[^}]*:")  # these are never run: they read our variables, or are the project's own
_MAX_INTERPOLATIONS = 500


def is_config(value: Value) -> bool:
    return type(value) is Instance and value.kind in (DICT, LIST)


def parse(text: str, name: str, limit: int) -> Any:
    """Reads YAML as OmegaConf does, for which `1e-3` is a number."""
    from omegaconf import OmegaConf

    parse_yaml(text, name, limit)  # for its limits
    try:
        return OmegaConf.to_container(OmegaConf.create(str(text)), resolve=False)
    except Exception as error:  # its own errors, and those of YAML and ANTLR
        raise InputError(f"{name}: {error}") from None


def make(it: Interpreter, tree: Value, struct: bool = False) -> Value:
    """Returns the config for a tree of dicts and lists. Hydra's are in `struct` mode."""
    nodes: list[Instance] = []
    waiting: list[tuple[Instance, tuple[Any, ...]]] = []

    def wrap(item: Value, path: tuple[Any, ...]) -> Value:
        if type(item) not in (Table, Items, tuple) or len(path) > 20:
            return UNKNOWN if is_config(item) else item
        made = Instance(kind=DICT if type(item) is Table else LIST)
        made.attributes.update(_raw={}, _faults={}, _struct=struct, _is_root=not path, _all=nodes)
        nodes.append(made)
        made.content = inner = item.duplicate() if type(item) is Table else Items(item, getattr(item, "open", False))
        it.spend(len(inner))
        for key in list(inner) if type(inner) is Table else range(len(inner)):
            if isinstance(inner[key], str) and ("${" in inner[key] or inner[key] == _MANDATORY):
                made.attributes["_raw"][key], inner[key] = inner[key], UNKNOWN
                waiting.append((made, (*path, key)))
            else:
                inner[key] = wrap(inner[key], (*path, key))
        return made

    root = wrap(tree, ())
    data = _as_data(tree, 0) if waiting else None
    written = json.dumps(data)
    for node, path in waiting[:_MAX_INTERPOLATIONS]:
        it.spend(20)
        value, fault = _resolved(written, path) if is_cheap(data, path) else (UNKNOWN, None)
        node.content[path[-1]] = make(it, value, struct) if type(value) in (Table, Items) else value
        if fault and not (getattr(tree, "open", False) and fault[0] != "MissingMandatoryValue"):
            node.attributes["_faults"][path[-1]] = fault
    return root


def _as_data(item: Value, depth: int) -> Any:
    if type(item) is Table and depth < 20:
        return {key: _as_data(value, depth + 1) for key, value in item.items() if isinstance(key, str)}
    if type(item) in (Items, tuple) and depth < 20:
        return [_as_data(value, depth + 1) for value in item]
    if isinstance(item, str):
        return UNRESOLVABLE if _RESOLVER.search(item) else str(item)
    return item if is_constant(item) and not isinstance(item, bytes) else UNRESOLVABLE


@lru_cache(maxsize=8)
def _real(written: str) -> Any:
    from omegaconf import OmegaConf

    return OmegaConf.create(json.loads(written))


def _resolved(written: str, path: tuple[Any, ...]) -> tuple[Value, tuple[str, str] | None]:
    """Returns the value at a path, or else the class and message of the error that reading it raises."""
    try:
        from omegaconf import OmegaConf

        node = _real(written)
        for part in path:
            node = node[part]
        return lifted(OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node), None
    except Exception as error:
        kind = type(error).__name__
        sure = kind in ("MissingMandatoryValue", "InterpolationKeyError")
        return UNKNOWN, (kind, str(error).partition("\n")[0]) if sure else None


def as_tree(it: Interpreter, value: Value, resolve: bool, depth: int = 0) -> Value:
    """Returns a copy in plain dicts and lists. Resolving raises for an interpolation that fails."""
    inner = content(value) if is_config(value) else value
    if type(inner) not in (Table, Items):
        return inner
    if depth > 20:
        return UNKNOWN
    copy = inner.duplicate() if type(inner) is Table else Items(inner, inner.open)
    raw = value.attributes["_raw"] if is_config(value) else {}
    it.spend(len(copy))
    for key in list(copy) if type(copy) is Table else range(len(copy)):
        if key in raw and (not resolve or raw[key] == _MANDATORY):
            copy[key] = raw[key]
        else:
            copy[key] = as_tree(it, read(it, value, key) if key in raw else copy[key], resolve, depth + 1)
    return copy


def read(it: Interpreter, config: Instance, key: Value) -> Value:
    changed = key in config.content.doubtful if config.kind == DICT else config.content.open
    if is_constant(key) and key in config.attributes["_faults"] and not changed:
        kind, message = config.attributes["_faults"][key]
        return it.fail(f"omegaconf.errors.{kind}", message, sure=True)
    return config.content[key]


def _portable(it: Interpreter, value: Value) -> Value:
    """A part of a config refers to keys outside it, so it takes its filled-in values along."""
    if not is_config(value) or value.attributes["_is_root"]:
        return as_tree(it, value, resolve=False)
    with it.perhaps():
        return as_tree(it, value, resolve=True)
    return UNKNOWN


def merge_into(target: Table, other: Value) -> None:
    if type(other) is not Table or other.open:
        target.update(dict.fromkeys(target, UNKNOWN))
        target.open = True
    for key, value in other.items() if type(other) is Table else ():
        if type(value) is Table and type(target.get(key)) is Table:
            merge_into(target[key], value)
        elif value != _MANDATORY or key not in target:
            if key not in other.doubtful:
                target.doubtful.discard(key)
            elif key not in target:
                target.doubtful.add(key)
            target[key] = UNKNOWN if type(value) is Table and is_vague(target.get(key)) else value
            target.stated.pop(key, None)
            target.stated.update({key: other.stated[key]} if key in other.stated else {})


@MODELS.add(f"{_API}.load")
def _load(it: Interpreter, given: Arguments) -> Value:
    source = given.get(0, "file_")
    if isinstance(source, (str, PurePath)):
        source = it.apply(Symbol("builtins.open"), source)
    text = text_of(source)
    return make(it, loaded(it, text, parse)) if isinstance(text, FileText) else UNKNOWN


@MODELS.add(f"{_API}.create", DICT)
def _create(it: Interpreter, given: Arguments) -> Value:
    source = given.get(0, "obj", Table())
    return make(it, _portable(it, source)) if type(content(source)) in (Table, Items) else UNKNOWN


@MODELS.add(f"{DICT}.__contains__")
def _contains(it: Interpreter, given: Arguments) -> Value:
    """A key whose value is still to be given does not count."""
    tree, key = content(given.args[0]), content(given.get(1))
    if isinstance(key, str) and given.args[0].attributes["_raw"].get(key) == _MANDATORY and tree.get(key) is UNKNOWN:
        return UNKNOWN  # it may have been given since
    return maybe(contains(it, tree, key))


@MODELS.add(f"{_API}.unsafe_merge")
def _merge_in_place(it: Interpreter, given: Arguments) -> Value:
    merged = _merge(it, given)
    it.heap.forget(given.get(0))
    return merged


@MODELS.add(f"{_API}.merge")
def _merge(it: Interpreter, given: Arguments) -> Value:
    trees = [_portable(it, value) for value in given.args]
    if given.more_args or not trees or type(trees[0]) is not Table:  # a schema first may convert and refuse values
        return UNKNOWN
    for tree in trees[1:]:
        merge_into(trees[0], tree)
    return make(it, trees[0])


@MODELS.add(f"{_API}.from_cli", f"{_API}.from_dotlist")
def _from_words(it: Interpreter, given: Arguments) -> Value:
    reading, stated, tree = reading_of(it), given.get(0, "dotlist", None), Table()
    words = reading.arguments(it) if stated is None else iterate(it, stated)
    if words.open or not all(isinstance(word, str) for word in words):
        return UNKNOWN
    for word in words:
        key, _, text = word.partition("=")
        try:
            value = lifted(parse(f"value: {text}", word, 1000)["value"])
        except (InputError, LookupError, TypeError):
            value = UNKNOWN
        if "[" in key:
            return UNKNOWN
        merge_into(tree, nested(it, key.split("."), value, Setting(freeze(value), word, reading.launch.location)))
        reading.taken.update({word: None} if it.certain else {})
    return make(it, tree)


def nested(it: Interpreter, path: Sequence[str], value: Value, setting: Setting) -> Table:
    """Returns the tree that holds one override."""
    table = Table({path[-1]: value})
    offer(it, table, path[-1], setting, setting.spelling.partition("=")[0])
    for key in reversed(path[:-1]):
        table = Table({key: table})
    return table


def _to_container(resolves: bool, it: Interpreter, given: Arguments) -> Value:
    config, resolve = given.get(0, "cfg"), given.keywords.get("resolve", resolves)
    return as_tree(it, config, resolve) if is_config(config) and isinstance(resolve, bool) else UNKNOWN


MODELS[f"{_API}.to_container"] = partial(_to_container, False)
MODELS[f"{_API}.to_object"] = partial(_to_container, True)
MODELS.update(dict.fromkeys([f"{DICT}._set_flag", f"{DICT}._set_parent", f"{_API}.set_readonly"], lambda *_: None))
MODELS[f"{DICT}._get_parent"] = lambda *_: UNKNOWN


@MODELS.add(f"{_API}.to_yaml", f"{_API}.resolve")
def _resolves_all(it: Interpreter, given: Arguments) -> Value:
    if is_config(given.get(0)) and given.keywords.get("resolve") is True:
        as_tree(it, given.args[0], resolve=True)
    return UNKNOWN


@MODELS.add(f"{_API}.is_dict")
def _is_dict(_it: Interpreter, given: Arguments) -> Value:
    value = given.get(0)
    return UNKNOWN if is_vague(value) else is_config(value) and value.kind == DICT


@MODELS.add(f"{_API}.update", f"{DICT}.merge_with", f"{DICT}.merge_with_dotlist", f"{DICT}.merge_with_cli")
def _changes(it: Interpreter, given: Arguments) -> None:
    for node in given.args[0].attributes["_all"] if is_config(given.get(0)) else ():
        node.attributes.update(_raw={}, _faults={})
        it.heap.forget(node)


@MODELS.add(f"{DICT}.__deepcopy__", f"{DICT}.copy")
def _copy(it: Interpreter, given: Arguments) -> Value:
    return make(it, _portable(it, given.args[0]))


@MODELS.add(f"{DICT}.get")
def _get(it: Interpreter, given: Arguments) -> Value:
    config = given.args[0]
    key = find_key(it, config.content, given.get(1, "key"))
    if key is MISSING:
        return given.get(2, "default_value", None)
    return UNKNOWN if key is UNKNOWN or key in config.attributes["_faults"] else read(it, config, key)


@MODELS.add(f"{_API}.select")
def _select(it: Interpreter, given: Arguments) -> Value:
    value, path = given.get(0, "cfg"), given.get(1, "key")
    if not isinstance(path, str) or not re.fullmatch(r"\w+(\.\w+)*", path) or given.open or given.keywords:
        return UNKNOWN
    for key in path.split("."):
        if value is not None:
            value = _get(it, Arguments([value, key])) if is_config(value) and value.kind == DICT else UNKNOWN
    return value


@MODELS.add(f"{DICT}.__getitem__")
def _get_item(it: Interpreter, given: Arguments) -> Value:
    config = given.args[0]
    value = lookup(it, config.content, given.get(1))
    return read(it, config, given.args[1]) if value is UNKNOWN and given.get(1) in list(config.content) else value


@MODELS.add(f"{DICT}.__getattr__")
def _get_attribute(it: Interpreter, given: Arguments) -> Value:
    config, name = given.args
    if name in config.content:
        return read(it, config, name)
    # Before 2.1, OmegaConf gave None for a key that a config lacks.
    version = getattr(reading_of(it).environment.packages.get("omegaconf"), "version", None) or ""
    lenient = version.startswith(("1.", "2.0")) and not config.attributes["_struct"]
    return UNKNOWN if config.content.open or name.startswith("_") or lenient else MISSING


@MODELS.add(f"{DICT}.__setattr__", f"{DICT}.__setitem__")
def _set(it: Interpreter, given: Arguments) -> None:
    config, key, value = given.args
    if is_constant(key):
        config.attributes["_raw"].pop(key, None)
        config.attributes["_faults"].pop(key, None)
        config.content.stated.pop(key, None)
    interpolates = isinstance(value, str) and "${" in value
    store(it, config.content, key, UNKNOWN if interpolates else make(it, value) if type(value) is Table else value)
    for node in config.attributes["_all"]:
        for other, text in list(node.attributes["_raw"].items()):
            if text != _MANDATORY:  # it may refer to this key, also through another
                node.content[other] = UNKNOWN
                node.attributes["_faults"].pop(other, None)


@MODELS.add(f"{DICT}.__delattr__", f"{DICT}.__delitem__")
def _delete(it: Interpreter, given: Arguments) -> None:
    config, key = given.args
    _set(it, Arguments([config, key, UNKNOWN]))
    if is_constant(key):
        it.heap.remove(config.content, key)


MODELS.require_receiver(DICT, is_config)
