"""jsonargparse, and LightningCLI on top of it: configs and dotted flags become the arguments of classes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.model import UNKNOWN, Setting, Symbol
from ...languages.python.interpreter import lineage
from ...languages.python.interpreter.binding import default_nodes
from ...languages.python.interpreter.boundary import call_from_project
from ...languages.python.interpreter.calls import default_of
from ...languages.python.interpreter.dotted_names import find_named
from ...languages.python.interpreter.library.reflection import hint_of
from ...languages.python.interpreter.library.system import FileText, text_of
from ...languages.python.interpreter.native import lifted
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import MISSING, Arguments, Class, Function, Instance, Items, Table, Value
from .annotations import Mismatch, converted
from .documents import loaded
from .interface import Framework, reading_of
from .omegaconf import merge_into, nested, parse

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
_CLI = [f"{top}.cli.LightningCLI.__init__" for top in ("lightning.pytorch", "pytorch_lightning")]
_SECTIONS = ("trainer", "model", "data", "seed_everything", "optimizer", "lr_scheduler", "ckpt_path", "weights_only")
_COMMANDS = ("fit", "validate", "test", "predict")
_BUILT_FOR_TRAINER = ("callbacks", "logger", "plugins", "profiler", "strategy")


def _gathered(it: Interpreter, words: Sequence[Value], commands: Sequence[str]) -> tuple[Table, list[str]] | None:
    """Returns the configs and flags merged from left to right, and the other words. None if that is unknown."""
    reading, tree, loose, pending = reading_of(it), Table(), [], list(words)
    if not all(isinstance(word, str) for word in words):
        return None
    while pending:
        option, equals, text = (word := pending.pop(0)).partition("=")
        if not word.startswith("-"):
            loose.append(word)
            continue
        if option in ("-h", "--help") or "print_" in option or option.endswith(".help") or not (equals or pending):
            return None
        text = text if equals else pending.pop(0)
        path = [] if option in ("-c", "--config") else option.lstrip("-").split(".")
        if text.endswith((".yaml", ".yml", ".json")) and len(path) < 2 and path != ["ckpt_path"]:
            file = text_of(it.apply(Symbol("builtins.open"), text))
            value = loaded(it, file, parse) if isinstance(file, FileText) else UNKNOWN
            if not path and type(value) is Table and value.keys() & {*commands}:
                value = value.get(next((word for word in words if word in commands), ""), Table())
            _merge(tree, Table({path[0]: value}) if path else value)
        elif not path:
            return None
        else:
            value = UNKNOWN if option.endswith("+") else _yaml(text)
            setting = Setting(freeze(value), word if equals else f"{option} {text}", reading.launch.location)
            _merge(tree, nested(it, [part.rstrip("+") for part in path], value, setting))
    return tree, loose


def _merge(tree: Table, other: Value) -> None:
    _drop_replaced(tree, other)
    merge_into(tree, other)


def _drop_replaced(old: Value, new: Value) -> None:
    """Where a section gets another class, jsonargparse keeps only those of the earlier arguments that fit it."""
    if type(old) is not Table or type(new) is not Table:
        return
    if "class_path" in old and new.get("class_path", old["class_path"]) != old["class_path"]:
        old.clear()
        old["init_args"] = Table(open_=True)
    for key in old.keys() & new.keys():
        _drop_replaced(old[key], new[key])


def _yaml(text: str) -> Value:
    try:
        return lifted(parse(f"value: {text}", "a flag", 1000)["value"])
    except (InputError, LookupError, TypeError):
        return UNKNOWN


@FRAMEWORK.with_source.add(*_CLI)
def _lightning_cli(it: Interpreter, given: Arguments) -> None:
    cli, keywords, words = given.args[0], given.keywords, reading_of(it).arguments(it)
    it.heap.forget(cli.attributes)
    own = [cls for cls in cli.cls.classes if cls.name != "LightningCLI" or cls.scope.module.in_project]
    customised = any(
        isinstance(item, ast.FunctionDef) and item.name != "__init__" for cls in own for item in cls.node.body
    )
    customised |= "parser_kwargs" in keywords  # links and default files may set or replace any argument
    unseen = given.open or words.open or keywords.get("args") is not None or "trainer_class" in keywords
    gathered = None if unseen or given.args[3:] else _gathered(it, words, _COMMANDS)
    if gathered is None:
        return
    tree, loose = gathered
    if keywords.get("run", True) is True and not customised:
        if not loose or loose[0] not in _COMMANDS:
            it.inputs.not_among(next(iter(loose), ""), _COMMANDS)
            it.fail("SystemExit", f"expected one of the subcommands {', '.join(_COMMANDS)}", sure=True)
        for key in tree.keys() - tree.doubtful if loose[0] == "fit" else ():
            if not any(section.startswith(key) for section in _SECTIONS):
                it.inputs.not_among(key, _SECTIONS)
                it.fail("SystemExit", f"the subcommand fit does not accept the option '{key}'", sure=True)
    package = cli.cls.classes[len(own)].scope.module.package
    classes = {
        "model": None if keywords.get("subclass_mode_model") else given.get(1, "model_class", None),
        "data": None if keywords.get("subclass_mode_data") else given.get(2, "datamodule_class", None),
        "trainer": it.resolve(f"{package}.Trainer"),
    }
    for name, cls in classes.items():
        section = tree.get(name, Table())
        if type(section) is Table:
            section.open |= tree.open or customised or (name == "trainer" and "trainer_defaults" in keywords)
            _build(it, cls, section, name, linked=customised and name != "trainer")


def _build(it: Interpreter, cls: Value, section: Table, prefix: str, linked: bool = False) -> Value:
    """Calls a class with a section. Without a class, the section names one by `class_path`."""
    if cls is None:
        name, arguments = section.get("class_path"), section.get("init_args", Table())
        if not isinstance(name, str) or type(arguments) is not Table:
            return UNKNOWN
        place = getattr(section.stated.get("class_path"), "location", None) or it.place
        merge_into(arguments, _without(section, "class_path", "init_args", "dict_kwargs"))
        arguments.open |= "dict_kwargs" in section
        cls, section = find_named(it, name, place), arguments
    function = lineage.find(cls.lineage, "__init__")[0] if type(cls) is Class else cls
    if type(function) is not Function or linked:
        return UNKNOWN
    args = {arg.arg: arg for arg in (*function.node.args.args, *function.node.args.kwonlyargs)}
    keywords = section.duplicate()
    for key, value in section.items():
        if key in args:
            keywords[key] = _argument(it, function, args[key], value, f"{prefix}.{key}")
        elif any(name.startswith(str(key)) for name in args) and "--" in getattr(
            section.stated.get(key), "spelling", ""
        ):
            del keywords[key]  # argparse takes the prefix of a flag
            keywords.open = True
        else:
            keywords[key] = UNKNOWN
    return call_from_project(it, cls, MISSING, "", Arguments([], keywords), it.place)


def _without(table: Table, *keys: str) -> Table:
    rest = table.duplicate()
    for key in keys:
        rest.pop(key, None)
    return rest


def _argument(it: Interpreter, function: Function, arg: ast.arg, value: Value, key: str) -> Value:
    if key.startswith("trainer.") and arg.arg in _BUILT_FOR_TRAINER:
        for item in value if type(value) is Items else [value]:
            if type(item) is Table and "class_path" in item:
                _build(it, None, item, key)
        if type(value) in (Items, Table) or (isinstance(value, str) and value != value.lower()):
            return UNKNOWN  # a name in capitals is short for a class_path
    if arg.annotation is None:
        return UNKNOWN
    has_default = type(value) is Table and arg.arg in default_nodes(function.node)
    default = default_of(it, function, arg.arg) if has_default else None
    return _typed(it, hint_of(it, function.home, arg.annotation), value, key, default)


def _typed(it: Interpreter, hint: Value, value: Value, key: str, default: Value) -> Value:
    if isinstance(value, str) and "${" in value:
        return UNKNOWN
    try:
        return converted(it, hint, value, True, partial(_group, it, key, default))
    except Mismatch as problem:
        return it.fail("SystemExit", f"Parser key '{key}': {problem}, got {freeze(value)!r}", sure=True)


def _group(it: Interpreter, prefix: str, default: Value, cls: Class, section: Table) -> Value:
    """A dataclass is a group of options, one for each field. `default` gives the values of those that are not set."""
    if "class_path" in section:
        section = section.duplicate()
        section.setdefault("init_args", Table())
        if default is not None and type(section["init_args"]) is Table:
            section["init_args"].open = True
        _build(it, None, section, prefix)
        return UNKNOWN
    if cls.fields is None or cls.fields.open or cls.foreign_bases:
        return UNKNOWN
    for key in sorted(section.keys() - section.doubtful, key=str):
        if not any(str(name).startswith(str(key)) for name in cls.fields):
            it.inputs.not_among(key, cls.fields)
            it.fail("SystemExit", f"the option '{prefix.partition('.')[2]}.{key}' is not accepted", sure=True)
    has_defaults = type(default) is Instance and default.cls is cls
    keywords = Table(open_=section.open or bool(section.keys() - cls.fields.keys()))
    keywords.open |= default is not None and not has_defaults
    for name, field in cls.fields.items():
        inherited = default.attributes.get(name, UNKNOWN) if has_defaults else UNKNOWN
        if name in section:
            keywords[name] = _typed(it, it.attribute(field, "type"), section[name], f"{prefix}.{name}", inherited)
        elif has_defaults and not keywords.open and field.attributes["init"] is True:
            keywords[name] = inherited
    return it.call(cls, Arguments([], keywords))


@FRAMEWORK.with_source.add("jsonargparse.CLI", "jsonargparse.auto_cli")
def _cli(it: Interpreter, given: Arguments) -> Value:
    """Follows a function that takes all its arguments as flags. A dict of functions has them as subcommands."""
    component, words = given.get(0, "components"), reading_of(it).arguments(it)
    commands = [name for name in component if isinstance(name, str)] if type(component) is Table else []
    gathered = (
        None
        if words.open or given.open or given.keywords.keys() - {"as_positional"}
        else _gathered(it, words, commands)
    )
    if gathered is None:
        return UNKNOWN
    tree, loose = gathered
    function = component.get(loose.pop(0)) if commands and loose else component
    if type(function) is not Function:
        return UNKNOWN
    reading_of(it).parsed = True
    for arg, word in zip(function.node.args.args, loose):
        tree.setdefault(arg.arg, _yaml(word))
    return _build(it, function, tree, function.name)
