"""One parse of a command line by the real click, which is given the declarations without their code."""

from __future__ import annotations

import warnings
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import click

from ...core.model import UNKNOWN, Symbol
from ...languages.python.interpreter.native import MAX_LENGTH, NotPlain, lifted, plain
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import Instance, Items, Table, Value, is_constant
from .click import Command, Parameter
from .interface import reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

_HOLE = "\0"  # a word of unknown value
_TYPES = {"str": click.STRING, "int": click.INT, "float": click.FLOAT, "bool": click.BOOL}
_SHAPE = ("is_flag", "multiple", "nargs", "count", "required", "flag_value")  # decide which words it takes
_FROM_ELSEWHERE = ("envvar", "prompt")
_SETTINGS = ("ignore_unknown_options", "allow_extra_args", "allow_interspersed_args")


def parse(it: Interpreter, command: Command, words: Items, hidden: list[str]) -> tuple[Table, Items]:
    """Returns the keywords for the command's function, and the words that are left over."""
    unknown = Table(open_=True), Items(open_=True)
    typed = [word if isinstance(word, str) else _HOLE for word in words]
    if words.open or _HOLE in typed or {"--help", "-h", "--version"} & {*typed}:
        return unknown
    it.spend(3 * len(command.parameters))
    try:
        settings = plain(command.settings) or {}
        real = {_real(parameter, hidden): parameter for parameter in command.parameters}
    except (NotPlain, TypeError, ValueError, RuntimeError):  # a declaration that is not known, or was read wrongly
        return unknown
    used = {word.partition("=")[0] for word in typed}
    if any(not parameter.certain and _may_take_words(declared, used) for declared, parameter in real.items()):
        return unknown
    exact = command.exact and not settings.keys() - {
        *_SETTINGS,
        "help_option_names",
        "show_default",
        "max_content_width",
    }
    settings = {name: value for name, value in settings.items() if name in _SETTINGS}
    if command.commands is not None:
        settings.update(allow_extra_args=True, allow_interspersed_args=False)
    parser = click.Command("run", settings, params=list(real), add_help_option=False)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the program's declarations
            context = parser.make_context("run", list(typed))
    except click.UsageError as error:
        if exact:
            it.inputs.not_among(getattr(error, "option_name", None), [name for item in real for name in item.opts])
            it.fail("SystemExit", error.format_message(), sure=True)
        return unknown
    reading_of(it).parsed |= exact or command.commands is None
    values = Table(open_=not exact and command.commands is None)
    for declared, parameter in real.items():
        if parameter.options.get("expose_value", True) is True and "is_eager" not in parameter.options:
            _store(it, values, declared, parameter, context, hidden)
    for name, convert in command.converters.items():
        values[name] = it.apply(convert, values[name]) if isinstance(values.get(name), str) else values.get(name)
    return values, Items(context.args)


def _may_take_words(declared: click.Parameter, used: set[str]) -> bool:
    """Whether the parse depends on its being declared. A short option may stand among others, as in `-vq`."""
    names = {*declared.opts, *declared.secondary_opts}
    short = any(f"-{letter}" in names for word in used if word.startswith("-") and word[1:2] != "-" for letter in word)
    return isinstance(declared, click.Argument) or declared.required or short or bool(names & used)


def _real(parameter: Parameter, hidden: list[str]) -> click.Parameter:
    options, names = parameter.options, plain(tuple(parameter.names))
    if "cls" in options or options.open:
        raise NotPlain
    shape: dict[str, Any] = {name: plain(options[name]) for name in _SHAPE if name in options}
    if (shape.get("nargs") or 0) > MAX_LENGTH:  # click would fill in each missing word
        raise NotPlain
    if any(name in options for name in _FROM_ELSEWHERE) or options.get("default") is not None or {*hidden} & {*names}:
        shape["required"] = False
    if "is_eager" in options and names == ("--version",):
        shape["is_flag"] = True
    switch = shape.get("is_flag") or shape.get("count") or "flag_value" in shape or "/" in "".join(names)
    if not switch:
        shape["type"] = _type(options) or click.STRING
    if parameter.kind == "argument":
        return click.Argument(names, **{**({"required": False} if "default" in options else {}), **shape})
    return click.Option(names, **shape)


def _type(options: Table) -> Any:
    """Returns click's type for a parameter, or None for one whose values cannot be known."""
    stated, default = options.get("type"), options.get("default")
    if stated is None:
        return _TYPES.get(type(default).__name__, click.STRING) if is_constant(default) else None
    if type(stated) is Symbol:
        name = stated.name.rpartition(".")[2].lower()
        return (
            _TYPES.get("str" if name == "string" else name) if stated.name.startswith(("builtins.", "click.")) else None
        )
    if type(stated) is tuple:
        raise NotPlain
    if type(stated) is not Instance or stated.kind not in (
        "click.Choice",
        "click.IntRange",
        "click.FloatRange",
        "click.Path",
    ):
        return None
    given = stated.attributes["given"]
    try:
        args, keywords = plain((tuple(given.args), given.keywords)) if stated.kind != "click.Path" else ((), {})
    except NotPlain:
        return None
    return (
        click.STRING if stated.kind == "click.Path" else getattr(click, stated.kind[len("click.") :])(*args, **keywords)
    )


def _default(declared: click.Parameter, value: Value) -> Value:
    if value is None or not is_constant(value):
        return None if value is None else UNKNOWN
    try:
        return lifted(declared.type.convert(value, None, None))
    except click.UsageError:
        return UNKNOWN


def _store(
    it: Interpreter, values: Table, declared: click.Parameter, parameter: Parameter, context: Any, hidden: list[str]
) -> None:
    options, name, reading = parameter.options, str(declared.name), reading_of(it)
    given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    value: Value = lifted(context.params.get(name))
    if not given and "default" in options:
        value = _default(declared, options["default"])
    is_switch = getattr(declared, "is_flag", False)
    opaque = "callback" in options or "flag_value" in options or (not is_switch and _type(options) is None)
    if (
        {*hidden} & {*declared.opts, *declared.secondary_opts}
        or (opaque and (value is not None or "callback" in options))
        or (not given and any(option in options for option in _FROM_ELSEWHERE))
        or (not parameter.certain and value is not None)
    ):
        value = UNKNOWN
    elif isinstance(value, str) and getattr(options.get("type"), "kind", "") == "click.Path":
        as_path = options["type"].attributes["given"].keywords.get("path_type") == Symbol("pathlib.Path")
        value = PurePath(value) if as_path else value
    values[name] = value
    for flag in reading.line.flags:
        if given and flag.option in (*declared.opts, *declared.secondary_opts):
            reading.claimed.add(flag.option)
            values.stated[name] = flag.setting(freeze(value))
