"""click: notes what a command declares, and has the real click split the command line by that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from ...core.model import UNKNOWN, Symbol
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.errors import Raised, exception
from ...languages.python.interpreter.undefined import mentions
from ...languages.python.interpreter.values import Arguments, Bound, Function, Instance, Items, Table, Value
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
MODELS = FRAMEWORK.models
COMMAND = "click.Command"
_DECLARED, _CONTEXT = "__click_params__", "__click_context__"


@dataclass
class Parameter:
    kind: str  # "option" or "argument"
    names: list[Value]
    options: Table
    certain: bool = True  # False for one that is declared in an undecided branch


@dataclass
class Command:
    """It is kept out of the heap, so that a declaration in an undecided branch is not lost."""

    function: Value
    parameters: list[Parameter]
    settings: Value = None  # its context_settings
    exact: bool = True  # it has no option, and no way of parsing, that was not seen
    takes_context: bool = False
    commands: dict[str, Command] | None = None  # of a group
    more_commands: bool = False  # the group may have others
    as_keyword: str = ""  # typer hands the context over by name
    converters: dict[str, Value] = field(default_factory=dict)  # by parameter, what typer makes of a choice


def as_value(command: Command) -> Instance:
    return Instance(kind=COMMAND, attributes={"_command": command})


def command_of(value: Value) -> Command | None:
    command = value.attributes.get("_command") if type(value) is Instance else None
    return command if isinstance(command, Command) else None


def layers(function: Value) -> Iterator[Function]:
    """Yields a function and those that it wraps, whose attributes `functools.wraps` hands on."""
    while type(function) is Function:
        yield function
        function = function.attributes.get("__wrapped__")


def _declare(kind: str, _it: Interpreter, given: Arguments) -> Value:
    names = [UNKNOWN] if given.open else given.args
    return Bound(Symbol("click.<declare>"), Parameter(kind, names, given.keywords))


MODELS.update({f"click.{kind}": partial(_declare, kind) for kind in ("option", "argument")})
MODELS["click.version_option"] = lambda it, _given: _declare("option", it, Arguments(["--version"], {"is_eager": True}))


@MODELS.add("click.<declare>")
def _add(it: Interpreter, given: Arguments) -> Value:
    parameter, target = replace(given.args[0], certain=it.decided), given.args[1]
    if command := command_of(target):
        command.parameters.append(parameter)
    elif type(target) is Function:
        target.attributes.setdefault(_DECLARED, []).insert(0, parameter)
    return target


@MODELS.add("click.pass_context", "click.pass_obj")
def _pass_context(_it: Interpreter, given: Arguments) -> Value:
    if type(given.get(0)) is Function:
        given.args[0].attributes[_CONTEXT] = True
    return given.get(0)


def _command(is_group: bool, parent: Value, it: Interpreter, given: Arguments) -> Value:
    decorate = Bound(Symbol("click.<command>"), is_group, parent, given)
    return it.apply(decorate, given.args.pop()) if type(given.get(0)) is Function else decorate


MODELS["click.command"], MODELS["click.group"] = partial(_command, False, None), partial(_command, True, None)
MODELS[f"{COMMAND}.command"] = lambda it, given: _command(False, given.args[0], it, given.after(skip=1))
MODELS[f"{COMMAND}.group"] = lambda it, given: _command(True, given.args[0], it, given.after(skip=1))


@MODELS.add("click.<command>")
def _make(it: Interpreter, given: Arguments) -> Value:
    is_group, parent, options, function = given.args[:4]
    chain = list(layers(function))
    declared = [item for layer in chain for item in layer.attributes.get(_DECLARED, ())]
    plain = not options.open and not {"cls", "chain", "params"} & options.keywords.keys()
    command = Command(
        function,
        declared,
        options.keywords.get("context_settings"),
        exact=bool(chain) and plain and not any(layer.hidden_arguments for layer in chain),
        takes_context=any(_CONTEXT in layer.attributes for layer in chain),
        commands={} if is_group else None,
        more_commands=not plain or not it.frame.module.in_project,
    )
    made = as_value(command)
    if parent is not None:
        _add_command(it, Arguments([parent, made, options.get(0, "name", None)]))
    return made


def spellings_of(function: Value) -> list[str]:
    """Returns the names that releases of click and typer give a function's command."""
    name = next((layer.name for layer in reversed(list(layers(function)))), "").lower()
    dashed = name.replace("_", "-")
    return [dashed, name, re.sub(r"-(command|cmd|group|grp)$", "", dashed)] if name else []


@MODELS.add(f"{COMMAND}.add_command")
def _add_command(_it: Interpreter, given: Arguments) -> None:
    group, command, name = command_of(given.args[0]), command_of(given.get(1, "cmd")), given.get(2, "name", None)
    if group and group.commands is not None:
        names = [name] if isinstance(name, str) else spellings_of(command.function) if command and not name else []
        group.commands.update(dict.fromkeys(names, command) if command else {})
        group.more_commands |= not names or not command


@MODELS.add(f"{COMMAND}.<escaped>")
def _escaped(_it: Interpreter, given: Arguments) -> None:
    if command := command_of(given.args[0]):
        command.exact, command.more_commands = False, True


for _name in ("Choice", "IntRange", "FloatRange", "Path"):
    MODELS[f"click.{_name}"] = partial(
        lambda name, _it, given: Instance(kind=f"click.{name}", attributes={"given": given}), _name
    )


@MODELS.add(f"{COMMAND}.__call__", f"{COMMAND}.main")
def _main(it: Interpreter, given: Arguments) -> Value:
    command = command_of(given.args[0])
    return run(it, command, given.after(skip=1)) if command else UNKNOWN


def run(it: Interpreter, command: Command, given: Arguments) -> Value:
    """Runs a command as a program's main function, which never returns."""
    reading, stated = reading_of(it), given.get(0, "args", None)
    shown, hidden = reading.without_hidden(words := reading.arguments(it) if stated is None else iterate(it, stated))
    by_variables = "auto_envvar_prefix" in given.keywords or mentions(it, "default_map")
    _invoke(it, command, Items(shown, words.open or by_variables), hidden)
    if given.keywords.get("standalone_mode", True) is True and it.strict:
        raise Raised(it, exception("SystemExit", 0))
    return UNKNOWN


def _invoke(it: Interpreter, command: Command, words: Items, hidden: list[str]) -> None:
    from .click_parsing import parse

    values, rest = parse(it, command, words, hidden)
    context = Instance(attributes={"args": rest if command.commands is None else UNKNOWN})
    if command.as_keyword:
        values[command.as_keyword] = context
    if command.function is not None:
        it.call(command.function, Arguments([context] if command.takes_context else [], values))
    if command.commands is None or not rest or not isinstance(rest[0], str):
        return
    name = rest[0]
    if type(command.function) is Function and name not in command.commands:
        command.function.home.get(name.replace("-", "_"))  # a library's module is run one name at a time
    if name in command.commands:
        _invoke(it, command.commands[name], Items(rest[1:], rest.open), hidden)
    elif not command.more_commands:
        it.inputs.not_among(name, command.commands)
        it.fail("SystemExit", f"No such command '{name}'.", sure=True)


MODELS.require_receiver(COMMAND, lambda value: type(value) is Instance and value.kind == COMMAND)
