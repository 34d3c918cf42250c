"""torch's processes: its launchers, its process group and `spawn`."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from ...core.model import UNKNOWN, Symbol
from ...knowledge.libraries import listed, package_of
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.effects import forget_effects
from ...languages.python.interpreter.library import STANDARD
from ...languages.python.interpreter.library.system import variable
from ...languages.python.interpreter.values import Arguments, Items, Value
from .interface import Framework, launcher_preludes, reading_of
from .subprocess import start_launcher, start_parsed

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

_MAY_JOIN = re.compile(r"\.(init_\w+|initialize|launch|\w*launcher|spawn|start\w*|fit|run)$|lightning|ray\.")
_RANKS = ("LOCAL_RANK", "RANK", "WORLD_SIZE")
_TORCHRUN = "from torch.distributed.run import config_from_args, parse_args\nconfig_from_args(parse_args(None))"
_LEGACY = "from torch.distributed.launch import parse_args\nparse_args(None)"

FRAMEWORK = Framework(preludes=launcher_preludes({"torchrun": _TORCHRUN, "torch.distributed.launch": _LEGACY}))
FRAMEWORK.in_programs["torch.distributed.run.run"] = partial(start_parsed, "torchrun")
FRAMEWORK.in_programs["torch.distributed.run.main"] = partial(start_launcher, "torchrun")
MODELS = FRAMEWORK.with_source


@MODELS.add("torch.distributed.distributed_c10d.init_process_group")
def _join_group(it: Interpreter, given: Arguments) -> None:
    """By default it meets the other processes through variables. Another library may have set them."""
    by_variables = given.get(1, "init_method", None) in (None, "env://") and given.get(5, "store", None) is None
    stated = {"RANK": given.get(4, "rank", -1), "WORLD_SIZE": given.get(3, "world_size", -1)}
    by_mpi, size = given.get(0, "backend", None) == "mpi", stated["WORLD_SIZE"]
    if size == -1 and by_variables:
        text = variable(it, "WORLD_SIZE")
        size = int(text) if isinstance(text, str) and text.isdecimal() else UNKNOWN
    reading_of(it).world_size = size if it.decided and not by_mpi and type(size) is int and size > 0 else UNKNOWN
    if not by_variables or by_mpi or not it.frame.module.in_project:
        return
    for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"):
        unset = stated.get(name, -1) == -1 and reading_of(it).variable(name) is None
        if unset and it.libraries and not it.libraries.has_plugins:
            said = f"env:// rendezvous: environment variable {name} expected, but not set"
            it.fail("ValueError", f"{said}. A launcher such as torchrun sets it.", sure=True)


@MODELS.add("os.environ.__getitem__")
def _variable_of_launcher(it: Interpreter, given: Arguments) -> Value:
    """A rank that no launcher has set stays unset, unless a library has since started processes or set it itself."""
    name = given.get(0)
    if name in _RANKS and it.frame.module.in_project and variable(it, name) is None and _is_alone(it):
        return it.fail("KeyError", f"{name!r}. A launcher such as torchrun sets it.", sure=True)
    return STANDARD["os.environ.__getitem__"](it, given)


def _is_alone(it: Interpreter) -> bool:
    joins = any(_MAY_JOIN.search(call.callee) for call in it.recorder.calls)
    return it.libraries is not None and not it.libraries.has_plugins and not joins


@MODELS.add("torch.distributed.distributed_c10d.get_rank")
def _rank(it: Interpreter, given: Arguments) -> Value:
    """The first rank is followed, since its failure ends the job and it does the most."""
    it.may_raise()
    return 0 if given.get(0, "group", None) is None and not reading_of(it).launch.is_on_later_node else UNKNOWN


@MODELS.add("torch.distributed.distributed_c10d.get_world_size")
def _world_size(it: Interpreter, given: Arguments) -> Value:
    it.may_raise()
    return reading_of(it).world_size if given.get(0, "group", None) is None else UNKNOWN


@FRAMEWORK.models.add("torch.multiprocessing.spawn", "torch.multiprocessing.start_processes")
def _spawn(it: Interpreter, given: Arguments) -> Value:
    """Follows the first process, whose failure ends the job. The rules' facts must hold for every process."""
    args, first = iterate(it, given.get(1, "args", ())), 0 if it.strict else UNKNOWN
    if given.get(2, "nprocs", 1) != 0:
        function = given.get(0, "fn")
        if it.strict:  # the process has its own copies, and has not run what the script did under its main guard
            forget_effects(it, function)
            args = Items((_copy_of(it, item) for item in args), args.open)
        it.call(function, Arguments(open_=True) if args.open else Arguments([first, *args]))
    return UNKNOWN


def _copy_of(it: Interpreter, value: Value) -> Value:
    return it.apply(Symbol("copy.deepcopy"), value)


@MODELS.add("torch._C._get_privateuse1_backend_name")
def _added_backend(it: Interpreter, _given: Arguments) -> Value:
    """torchrun takes this name as a number of processes. A backend for another device changes it."""
    environment = reading_of(it).environment
    plain = all(environment.installed(package_of(top)) is False for top in listed("device_backends"))
    return "privateuseone" if plain else UNKNOWN


@MODELS.add("torch.distributed.distributed_c10d.is_initialized")
def _has_group(it: Interpreter, _given: Arguments) -> Value:
    """A process without a rank has none, unless the script has made one or started others."""
    return (
        False if it.frame.module.in_project and reading_of(it).variable("RANK") is None and _is_alone(it) else UNKNOWN
    )
