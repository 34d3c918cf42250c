"""transformers: how HfArgumentParser shares flags and keys out among its dataclasses, and the files that they name.

Where its source is installed the real parser is followed too. This model serves the rules, which need no source.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...core.model import UNKNOWN, Setting, Symbol
from ...core.model.shown import spell
from ...core.names import matches
from ...languages.python.interpreter.boundary import call_library, library_bases
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.library.reflection import field
from ...languages.python.interpreter.native import lifted
from ...languages.python.interpreter.operators import truth
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import Arguments, Class, Instance, Items, Table, Value
from ..configs import read_named_config
from ..flags import CommandLine, Flag, read_args_file
from ..namespaces import namespace
from . import argparse
from .interface import Framework, Stated, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter
    from ...languages.python.interpreter.surroundings import Models
    from ..collect import Collector

_TRUTH = {**dict.fromkeys(["yes", "y", "t", "1"], True), **dict.fromkeys(["no", "n", "f", "0"], False)}
_ONLY_BY_FLAG = ("do_train", "do_predict")  # TrainingArguments turns do_eval on by itself


def _from_unseen_parser(collector: Collector) -> None:
    """Without the parser, flags and configs count only where they plainly are a trainer's."""
    reading = collector.reading
    if reading.parsed:
        return
    flags = [flag for flag in reading.line.flags if flag.option not in reading.claimed]
    if "hf" not in collector.seen and any(flag.name in namespace("hf").signs for flag in flags):
        collector.entries.setdefault("hf", "")
        for flag in reversed(flags):
            name, setting = _field_of(flag, {})
            if name.startswith(flag.name):  # what looks like a prefix is more likely an option of its own, as `--model`
                name = flag.name
            collector.add(f"hf.{name}", replace(setting, handed=None))
    for config in collector.configs:
        if config.kind in ("hf", "lightning") and config.kind not in collector.seen:
            collector.add_config(config.kind, config, handed=None)


def _from_named_files(collector: Collector) -> None:
    reading = collector.reading
    for name in namespace("hf").listed("files"):
        if config := read_named_config(collector.value(f"hf.{name}"), reading.folder, reading.unchecked, hjson=False):
            collector.settings[f"hf.{name}"][0] = replace(collector.settings[f"hf.{name}"][0], value={})
            for key, setting in config.settings.items():
                collector.add(f"hf.{name}.{key}", setting, nested=False)


FRAMEWORK = Framework(collect=_from_unseen_parser, collect_named=_from_named_files)


@FRAMEWORK.without_source.add("transformers.HfArg")
def _argument(it: Interpreter, given: Arguments) -> Value:
    made = field(it, given)
    made.attributes["metadata"] = Table({"aliases": given.keywords.get("aliases", ())})
    return made


def add_parser(models: Models, kind: str) -> None:
    """Registers HfArgumentParser's methods, and argparse's behind them, for a class of that name."""
    inherited = {name.replace(argparse.PARSER, kind): model for name, model in argparse.MODELS.items()}
    models.update({name: model for name, model in inherited.items() if name.startswith(f"{kind}.")})
    models[kind] = partial(_make, kind)
    models[f"{kind}.__init__"] = _initialise
    for name in ("parse_args", "parse_known_args"):
        models[f"{kind}.{name}"] = partial(_parse_plainly, name)
    models[f"{kind}.parse_args_into_dataclasses"] = _parse_line
    models[f"{kind}.parse_json_file"] = models[f"{kind}.parse_yaml_file"] = _parse_file
    models[f"{kind}.parse_dict"] = _parse_dict


def _make(kind: str, it: Interpreter, given: Arguments) -> Instance:
    parser = Instance(kind=kind)
    _initialise(it, given.after(parser))
    return parser


def _initialise(it: Interpreter, given: Arguments) -> None:
    argparse.initialise(it, given)
    types = given.get(1, "dataclass_types")
    listed = iterate(it, types) if isinstance(types, (tuple, Items)) else Items([types])
    given.args[0].attributes["dataclass_types"] = (*listed, UNKNOWN) if listed.open else tuple(listed)


def _parse_plainly(method: str, it: Interpreter, given: Arguments) -> Value:
    """To argparse, the dataclasses' fields are options that were not seen."""
    parser, reading = given.args[0], reading_of(it)
    escaped, parser.escaped = parser.escaped, True
    reading.parsed |= not escaped and given.get(1, "args", None) is None
    try:
        return argparse.MODELS[f"{argparse.PARSER}.{method}"](it, given)
    finally:
        parser.escaped = escaped


def _parse_line(it: Interpreter, given: Arguments) -> Value:
    stated, whole = stated_by_line(it, given, looks_for_file=given.get(3, "look_for_args_file") is not False)
    return build(it, given, (stated, whole), "return_remaining_strings", from_words=True)


def _parse_file(it: Interpreter, given: Arguments) -> Value:
    reading = reading_of(it)
    path = given.args[1] if given.args[1:] else next(iter(given.keywords.values()), None)
    config = read_named_config(path, reading.folder, reading.unchecked, hjson=False)
    reading.parsed |= config is not None
    return build(it, given, (config.top, True) if config else ({}, False), "allow_extra_keys")


def _parse_dict(it: Interpreter, given: Arguments) -> Value:
    items = freeze(given.get(1, "args"))
    items = items if isinstance(items, dict) else {UNKNOWN: UNKNOWN}
    stated = {key: Setting(value, spell(key, value), it.place) for key, value in items.items() if key is not UNKNOWN}
    return build(it, given, (stated, UNKNOWN not in items), "allow_extra_keys")


def stated_by_line(it: Interpreter, given: Arguments, looks_for_file: bool = True) -> Stated:
    parser, reading = given.args[0], reading_of(it)
    if given.get(1, "args", None) is not None or {"args_filename", "args_file_flag"} & given.keywords.keys():
        return {}, False
    reading.parsed = True
    if not reading.keeps_arguments(it):
        reading.line = CommandLine()
    own = _own_fields(parser)
    aliases = _aliases(it, own)
    options = {option for action in argparse.declared(parser) for option in action.attributes["option_strings"]}
    # HfArgumentParser puts the words of `train.args`, beside `train.py`, before those of the command line.
    path = f"{os.path.splitext(str(reading.argv[0]))[0]}.args"
    earlier = read_args_file(reading.path_of(path)) if looks_for_file and reading.exists(path) else []
    flags = [flag for flag in (*earlier, *reading.line.flags) if flag.option not in options]
    stated = dict(_field_of(_resolve_alias(flag, aliases, own), own) for flag in flags)
    defaults = parser.attributes["_defaults"]
    redefaulted = set(defaults) - {action.attributes["dest"] for action in argparse.declared(parser)}
    unseen = reading.line.open or argparse.is_vague(parser) or argparse.is_extended(parser) or UNKNOWN in aliases
    unseen |= any(item.value is UNKNOWN and _is_switch(name, own) for name, item in stated.items())  # `--fp16 $MORE`
    return stated, not (unseen or redefaulted or defaults.open)


def _own_fields(parser: Instance) -> dict[str, Instance]:
    classes = [cls for cls in parser.attributes["dataclass_types"] if type(cls) is Class]
    return {name: item for cls in classes for name, item in (cls.fields or {}).items()}


def _aliases(it: Interpreter, own: Mapping[str, Instance]) -> dict[object, str]:
    """Returns the field that each extra option sets. The key UNKNOWN stands for options that could not be read."""
    found: dict[object, str] = {}
    for name, item in own.items():
        metadata = item.attributes["metadata"]
        stated = metadata.get("aliases", ()) if type(metadata) is Table and not metadata.open else UNKNOWN
        options = Items([stated]) if isinstance(stated, str) else iterate(it, stated)
        found.update(dict.fromkeys([*options, UNKNOWN] if options.open else options, name))
    return found


def _resolve_alias(flag: Flag, aliases: Mapping[object, str], own: Mapping[str, Instance]) -> Flag:
    """Returns the flag under its field's own name, if it is an alias or a prefix of one."""
    if flag.option not in aliases and (flag.name in own or flag.name in namespace("hf").names):
        return flag
    longer = [name for option, name in aliases.items() if isinstance(option, str) and option.startswith(flag.option)]
    return replace(flag, option=f"--{aliases.get(flag.option, longer[0])}") if longer else flag


def _is_switch(name: str, own: Mapping[str, Instance]) -> bool:
    default = own[name].attributes["default"] if name in own else namespace("hf").defaults.get(name)
    return isinstance(default, bool) or name == "tf32"


def _field_of(flag: Flag, own: Mapping[str, Instance]) -> tuple[str, Setting]:
    """Returns the field that a flag sets. `--no_x` turns `x` off, and argparse takes any unambiguous prefix."""
    name, names = flag.name, namespace("hf").names | own.keys()
    if name not in names and name.startswith("no_") and not flag.values:
        return name[3:], flag.setting(False)
    longer = [other for other in names if other.startswith(name)]
    name = longer[0] if len(longer) == 1 else name
    word = str(flag.values[0]).lower() if len(flag.values) == 1 else ""
    return name, flag.setting(_TRUTH[word]) if word in _TRUTH and _is_switch(name, own) else flag.guess()


def build(it: Interpreter, given: Arguments, source: Stated, lenient_option: str, from_words: bool = False) -> Value:
    """Each of the project's dataclasses takes its own fields, and the libraries' get what is left."""
    parser, (stated, whole) = given.args[0], source
    classes, own = parser.attributes["dataclass_types"], _own_fields(parser)
    lenient = given.get(2, lenient_option, False)
    if truth(it, lenient) is not False or UNKNOWN in _aliases(it, own):  # it may set aside what no dataclass has
        stated = {key: replace(setting, handed=None) for key, setting in stated.items()}
    made = []
    for cls in classes:
        taken = _share(cls, classes, own, stated, from_words)
        arguments = Arguments([], {name: lifted(setting.value) for name, setting in taken.items()}, not whole)
        arguments.more_args, arguments.keywords.stated, arguments.call = False, taken, given.call
        instance = (
            call_library(it, cls.name, arguments, it.place, direct=False)
            if type(cls) is Symbol
            else it.call(cls, arguments)
        )
        if type(instance) is Instance:
            unset = dict.fromkeys(_ONLY_BY_FLAG if _trains(cls) and whole else (), False)
            for name, value in {**unset, **arguments.keywords}.items():
                instance.attributes.setdefault(name, value)
        made.append(instance)
    more = bool(argparse.declared(parser)) or (lenient is not False and lenient_option == "return_remaining_strings")
    return Items(made, open_=more or UNKNOWN in classes)


def _bases(cls: Value) -> list[str]:
    return library_bases(cls) if type(cls) is Class else [cls.name if type(cls) is Symbol else "?"]


def _trains(cls: Value) -> bool:
    return any(matches(base, namespace("hf").listed("calls")) for base in _bases(cls))


def _share(
    cls: Value, classes: Sequence[Value], own: Mapping[str, Instance], stated: Mapping[str, Setting], from_words: bool
) -> dict[str, Setting]:
    """Returns the settings that one of the dataclasses is built with."""
    bases, taken = [_bases(other) for other in classes], {}
    readable, alone = not any("?" in names for names in bases), sum(map(bool, bases)) == 1
    for name, setting in stated.items():
        if name not in own and _bases(cls):
            # argparse takes a prefix, so this may be short for a field of the project's.
            abbreviation = name not in namespace("hf").names and any(other.startswith(name) for other in own)
            # With several libraries' classes, as in trl's scripts, we know the owner of a trainer's setting only.
            sure = alone or (_trains(cls) and name in namespace("hf").names)
            sure = sure and readable and not abbreviation and setting.handed is not None
            taken[name] = replace(setting, handed=True if sure else None)
        elif type(cls) is Class and name in (cls.fields or ()):
            is_list = re.search(r"'[Ll]ist\b", ast.dump(own[name].attributes["annotation"]))
            single = from_words and isinstance(setting.value, (str, int, float))
            taken[name] = replace(setting, value=[setting.value]) if single and is_list else setting
    return taken


add_parser(FRAMEWORK.without_source, "transformers.HfArgumentParser")
