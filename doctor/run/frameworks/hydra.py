"""Hydra: `@hydra.main` hands its function the composed config, and `instantiate` calls the `_target_` of each node."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.model import UNKNOWN, Location, Setting, Symbol, Unchecked
from ...core.model.shown import show
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.dotted_names import call_named, find_named
from ...languages.python.interpreter.native import lifted
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.surroundings import Input
from ...languages.python.interpreter.values import Arguments, Bound, Function, Items, Table, Value
from . import omegaconf
from .documents import offer
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter
    from .hydra_composing import Composed

FRAMEWORK = Framework()
MODELS = FRAMEWORK.models
_RESERVED = ("_target_", "_partial_", "_recursive_", "_convert_", "_args_")
_DOTTED_KEY = re.compile(r"\+{0,2}(?!hydra\.)\w+(\.\w+)+=")


@MODELS.add("hydra.main")
def _main(_it: Interpreter, given: Arguments) -> Value:
    options = (given.get(0, "config_path", "."), given.get(1, "config_name", None), given.get(2, "version_base", "1.1"))
    return Bound(Symbol("hydra.<decorate>"), options)


MODELS["hydra.<decorate>"] = lambda _it, given: Bound(Symbol("hydra.<run>"), *given.args[:2])


@MODELS.add("hydra.<run>")
def _run(it: Interpreter, given: Arguments) -> Value:
    options, function = given.args[:2]
    if not given.args[2:]:  # Hydra parses the command line
        it.recorder.called("hydra.main.__call__", Arguments(), it.place, direct=False)
    return it.apply(function, given.args[2] if given.args[2:] else _config(it, function, *options))


@MODELS.add("hydra.compose", "hydra.experimental.compose")
def _compose_by_hand(it: Interpreter, _given: Arguments) -> Value:
    return _not_read(it, "it is composed in the code")


def _not_read(it: Interpreter, why: str) -> Value:
    reading_of(it).unchecked.append(Unchecked(f"the Hydra config of {it.place}", why))
    return UNKNOWN


def _config(it: Interpreter, function: Value, folder: Value, name: Value, version_base: Value) -> Value:
    from .hydra_composing import NotComposed, Refused, compose

    reading, words = reading_of(it), _overrides(it)
    if words.open or not all(isinstance(word, str) for word in words):
        return _not_read(it, "its overrides are not known here; give the whole launch line")
    if not all(isinstance(item, (str, type(None))) for item in (folder, name, version_base)):
        return _not_read(it, "its name or folder is not known here")
    if any("config_store" in item.module or item.module.startswith("hydra_zen") for item in it.recorder.imports):
        return _not_read(it, "the project adds structured configs to it")
    if any(path.endswith((".yaml", ".yml")) for path in reading.launch.written_files):
        return _not_read(it, "the job writes a config before it starts")
    home = function.home.module.path if type(function) is Function else it.frame.module.path
    typed = reading.launch.arguments if _is_as_typed(it) else words
    stated = {word: Setting(UNKNOWN, text, reading.launch.location) for word, text in zip(words, typed)}
    words = Items(word for word in words if _as_input(word) not in it.inputs.hidden)
    examined = getattr(reading.environment.packages.get("hydra-core"), "version", None)
    if reading.environment.installed("hydra-core") is None and version_base != "1.1":
        examined = "1.2"  # the release that brought `version_base`
    try:
        composed = compose(os.path.dirname(home), reading.folder, folder, name, version_base, tuple(words), examined)
    except NotComposed as problem:
        return _not_read(it, str(problem))
    except Refused as problem:
        reading.parsed = True
        reading.taken.update(dict.fromkeys(typed))
        it.inputs.not_among(problem.word, problem.choices)
        if named := [word for word in words if f"'{_as_input(word).name}'" in str(problem)]:
            it.inputs.seen = {_as_input(word): stated[word] for word in named}
        return it.fail("SystemExit", str(problem), sure=True)
    reading.parsed = True
    # Without its folder or name there is no config, so they would be blamed for any of its keys.
    it.inputs.seen = {key: item for key, item in it.inputs.seen.items() if not key.call or key.call[1] != "main"}
    reading.taken.update(dict.fromkeys(stated[word].spelling for word in words))
    reading.taken.update(dict.fromkeys(map(reading.path_of, map(os.path.abspath, composed.files))))
    tree = lifted(composed.data)
    _state(it, tree, (), composed, stated)
    return omegaconf.make(it, tree, struct=True)


def _is_as_typed(it: Interpreter) -> bool:
    """Whether `sys.argv` still holds one item for each word of the launch."""
    reading = reading_of(it)
    return reading.keeps_arguments(it) and len(reading.argv) == len(reading.launch.arguments) + 1


def _overrides(it: Interpreter) -> Items:
    """`data.files=$HOME/x` sets that key to something unknown. A name without a dot may choose a whole config."""
    reading = reading_of(it)
    words = reading.arguments(it)
    for index in reading.launch.unresolved if _is_as_typed(it) else ():
        if key := _DOTTED_KEY.match(reading.launch.arguments[index]):
            words[index] = f"{key[0]}{omegaconf.UNRESOLVABLE}"
    return words


def _as_input(override: str) -> Input:
    return Input("word", name=override.partition("=")[0].lstrip("+~"))


def _state(it: Interpreter, table: Value, path: tuple[str, ...], composed: Composed, words: dict[str, Setting]) -> None:
    """Gives each key the override or the line of a file that wrote it."""
    for key, value in list(table.items()) if type(table) is Table else ():
        if not isinstance(key, str):
            continue
        _state(it, value, (*path, key), composed, words)
        dotted, frozen = ".".join([*path, key]), freeze(value)
        word = next((word for word in reversed(list(words)) if word.lstrip("+").partition("=")[0] == dotted), None)
        file, line = composed.origin((*path, key))
        if word:
            setting = replace(words[word], value=UNKNOWN if value == omegaconf.UNRESOLVABLE else frozen)
        else:
            place = Location(reading_of(it).path_of(os.path.abspath(file)), line) if file else it.place
            setting = Setting(frozen, f"{dotted}: {show(frozen)}", place)
        offer(it, table, key, setting, path)


@MODELS.add("hydra.utils.instantiate", "hydra.utils.call")
def _instantiate(it: Interpreter, given: Arguments) -> Value:
    config = given.get(0, "config")
    if config is None:
        return None
    tree = omegaconf.as_tree(it, config, resolve=True)
    if type(tree) is not Table:
        return _built(it, tree, Arguments()) if type(tree) is Items else NotImplemented
    for name, value in given.keywords.items():
        merges = type(tree.get(name)) is Table and (type(value) is Table or omegaconf.is_config(value))
        tree[name] = UNKNOWN if merges else value
        tree.doubtful.discard(name)
        tree.stated.update({name: given.keywords.stated[name]} if name in given.keywords.stated else {})
    tree.open |= given.keywords.open
    return _built(it, tree, given.after(skip=1))


def _built(it: Interpreter, tree: Value, given: Arguments) -> Value:
    if type(tree) is Items:
        return Items([_built(it, item, Arguments()) for item in tree], tree.open)
    if type(tree) is not Table:
        return tree
    keywords, name = tree.duplicate(), tree.get("_target_")
    for key, value in tree.items():
        if key in _RESERVED:
            del keywords[key]
            keywords.doubtful.discard(key)
        elif value == "???":
            it.fail("omegaconf.errors.MissingMandatoryValue", f"Missing mandatory value: {key}", sure=True)
            keywords[key] = UNKNOWN
        elif type(value) in (Table, Items) and key not in given.keywords:
            keywords[key] = _built(it, value, Arguments()) if tree.get("_recursive_", True) is True else UNKNOWN
    if name is None:
        return UNKNOWN if tree.open else omegaconf.make(it, keywords)
    if not isinstance(name, str) or not all(isinstance(key, str) for key in keywords):
        return UNKNOWN
    place = getattr(tree.stated.get("_target_"), "location", None) or it.place
    if tree.get("_partial_", False) is not False:
        find_named(it, name, place)
        return UNKNOWN
    args = iterate(it, tree.get("_args_", ()))
    arguments = Arguments(given.args or args, keywords)
    arguments.more_args = given.more_args or args.open
    return call_named(it, name, arguments, place)
