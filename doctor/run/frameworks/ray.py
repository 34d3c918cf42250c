"""Ray: whether it has been started, and the task or actor in which verl checks its config and sets up the job."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.model import UNKNOWN, Symbol
from ...languages.python.interpreter.values import Arguments, Bound, Class, Function, Instance, Value
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
MODELS = FRAMEWORK.with_source
_REMOTE, _ACTOR = "ray.<remote>", "ray.<actor>"


@MODELS.add("ray.init")
def _start(it: Interpreter, _given: Arguments) -> Value:
    reading_of(it).may_have_started_ray = True
    return NotImplemented


@MODELS.add("ray.is_initialized")
def _is_started(it: Interpreter, _given: Arguments) -> Value:
    return UNKNOWN if reading_of(it).may_have_started_ray else False


@MODELS.add("ray.remote")
def _make_remote(it: Interpreter, given: Arguments) -> Value:
    """Other programs may not wait for a task, or may give it another environment. verl waits for its one runner."""
    if not (reading_of(it).launch.module or "").startswith("verl.trainer."):
        return NotImplemented
    if not given.args:
        return Symbol("ray.remote")
    target = given.args[0]
    is_runner = type(target) in (Class, Function) and target.name.startswith(("TaskRunner", "main_task"))
    return _remote(target) if is_runner else UNKNOWN


def _remote(target: Value) -> Instance:
    return Instance(kind=_REMOTE, attributes={"remote": Bound(Symbol(f"{_REMOTE}.call"), target)})


@MODELS.add(f"{_REMOTE}.options")
def _with_options(_it: Interpreter, given: Arguments) -> Value:
    return given.args[0]


@MODELS.add(f"{_REMOTE}.call")
def _call(it: Interpreter, given: Arguments) -> Value:
    target = given.args[0]
    result = it.call(target, given.after(skip=1))
    return Instance(kind=_ACTOR, attributes={"_object": result}) if type(target) is Class else UNKNOWN


@MODELS.add(f"{_ACTOR}.__getattr__")
def _method(it: Interpreter, given: Arguments) -> Value:
    actor, name = given.args
    return _remote(it.attribute(actor.attributes["_object"], name))
