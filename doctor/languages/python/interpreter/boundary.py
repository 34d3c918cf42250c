"""The calls that the project makes: each into a library is recorded, and its arguments count as the user's inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Location, Setting, Symbol
from ....core.model.shown import show
from ....core.names import matches
from ....knowledge.tables import table
from . import unread
from .effects import forget_effects
from .errors import Raised
from .recorder import freeze
from .surroundings import Input
from .values import MISSING, Arguments, Bound, Class, Frame, Function, Instance, Super, Value, is_vague

if TYPE_CHECKING:
    from .core import Interpreter

# Methods that only report what they are given.
_REPORTS = """critical debug error exception info print warn warning warning_once
    log_config log_event log_hyperparams log_params send_event"""
_LOGGING = frozenset(_REPORTS.split())


def call_from_project(
    it: Interpreter, target: Value, owner: Value, name: str, given: Arguments, place: Location
) -> Value:
    """`owner` and `name` are given for a method."""
    it.place = place
    inner = target.function if type(target) is Bound else target
    built_in = type(inner) is Symbol and inner.name.startswith("builtins.") and name != "__init__"
    if not it.strict or built_in:
        return _call(it, target, owner, name, given)
    callee = name or getattr(inner, "name", "?").rpartition(".")[2]
    if Input("call", (place, callee)) in it.inputs.hidden:
        return unread.call(it, UNKNOWN, given)
    _offer(it, callee, given)
    try:
        result = _call(it, target, owner, name, given)
    except Raised as error:
        error.call = error.call or (place, callee)
        raise
    if name and not is_own(target) and type(inner) is not Symbol:
        for value in given.values():  # the method may have called it where that was not followed
            forget_effects(it, value if type(value) is Function else None)
        it.has_trained |= type(inner) is Function and callee in table("link")["runs_a_loop"]
    return result


def _offer(it: Interpreter, callee: str, given: Arguments) -> None:
    """Lists the arguments among the inputs, and hides those that are under suspicion."""
    place = it.place
    for index, value in enumerate(given.args):
        frozen = freeze(value)
        if it.inputs.hides(Input("argument", (place, callee), part=index), Setting(frozen, show(frozen), place)):
            given.args[index] = UNKNOWN
    for name, setting in given.keywords.stated.items():
        if name in given.keywords and it.inputs.hides(Input("argument", (place, callee), name), setting):
            given.keywords[name] = UNKNOWN
            given.keywords.doubtful.add(name)
    if it.inputs.hides(Input("omitted", (place, callee)), Setting(UNKNOWN, f"{callee}(...)", place, default=True)):
        given.keywords.open = True
    if it.certain:
        it.inputs.reached.add((place, callee))


def _call(it: Interpreter, target: Value, owner: Value, name: str, given: Arguments) -> Value:
    place, inner = it.place, target.function if type(target) is Bound else target
    if type(inner) is Symbol and inner.name.startswith("builtins."):
        return it.call(target, given)
    if type(target) is Symbol:
        return call_library(it, target.name, given, place)
    if owner is MISSING or not (is_vague(target) or type(inner) is Symbol):
        return it.call(target, given)
    given.call = it.recorder.called(f"{_spelling(owner)[-200:]}.{name}", given, place, direct=False)
    if type(inner) is Symbol:
        return it.call(target, given)
    result = it.surroundings.on_unread_call(it, given.call.callee, given.after(owner))
    if result is not NotImplemented:
        return result
    call_unknown_method(it, owner, name, given)
    return Instance(call=given.call)


def call_library(it: Interpreter, name: str, given: Arguments, place: Location, direct: bool = True) -> Value:
    """Calls a library's function or class by a name that was not resolved to its source."""
    given.call = it.recorder.called(name, given, place, direct)
    result: Value = NotImplemented
    if model := it.models.get(name) or it.models.get(modelled_name(it, name)):
        result = model(it, given)
    if result is NotImplemented:
        result = it.surroundings.on_unread_call(it, name, given)
    if result is NotImplemented:
        result = it.call(Symbol(name), given) if model is None else unread.call(it, Symbol(name), given)
        if result is UNKNOWN:
            result = Instance(call=given.call)
    if type(result) is Instance and result.call is None:
        result.call = given.call
    return result


def modelled_name(it: Interpreter, name: str) -> str:
    """A class may be reached through its submodules: `transformers.hf_argparser.HfArgumentParser`."""
    short = f"{name.partition('.')[0]}.{name.rpartition('.')[2]}"
    return short if short in it.models and matches(name, [short]) else name


def _spelling(owner: Value) -> str:
    """Returns what the methods of a value are named after."""
    if type(owner) is Instance and owner.call:
        return owner.call.callee
    cls = owner.cls if type(owner) in (Instance, Super) else owner
    return next(iter(library_bases(cls)), "?") if type(cls) is Class else "?"


def library_bases(cls: Class) -> list[str]:
    return [name for name in dict.fromkeys(cls.foreign_bases) if not name.startswith(("builtins.", "abc.", "typing."))]


def is_own(target: Value) -> bool:
    """Whether calling it runs the project's code, a method of a text, list or dict, or one of Python's built-ins."""
    inner = target.function if type(target) is Bound else target
    if type(inner) is Symbol:
        return inner.name.startswith(("builtins.", "copy."))
    return type(inner) is Function and inner.home.module.in_project


def left_unread(it: Interpreter, owner: Value, name: str, frame: Frame) -> Symbol | None:
    """Returns the name of a function of torch that another library may call. It changes nothing that we follow."""
    if it.certain or type(owner) is not Symbol or frame.module.in_project:
        return None
    top, whole = owner.name.partition(".")[0], f"{owner.name}.{name}"
    crosses = top in table("link")["shallow"] and top != frame.module.name.partition(".")[0]
    return Symbol(whole) if crosses and whole not in it.surroundings.constants else None


def only_logs(owner: Value, method: str) -> bool:
    return method in _LOGGING and (is_vague(owner) or getattr(owner, "kind", "") == "logging.Logger")


def call_unknown_method(it: Interpreter, owner: Value, name: str, given: Arguments) -> Value:
    if name in _LOGGING:
        return UNKNOWN
    receiver = owner.receiver if type(owner) is Super else owner
    if type(receiver) is Instance and receiver.cls and it.strict:  # a method from a base that was not read
        given = given.after(receiver)
    return unread.call(it, UNKNOWN, given, name)
