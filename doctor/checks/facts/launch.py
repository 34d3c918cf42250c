"""Facts about the launch: how many processes it starts, where, and whether they want a GPU."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from ...core.model import UNKNOWN, Call, Setting
from ...core.model.shown import show
from ...core.names import matches
from ...run.launch.options import spellings
from .arithmetic import arithmetic
from .base import Facts, Name
from .code import calls, only_names_device
from .machine import gpus, gpus_before_launch
from .slurm import allocated, busiest_node
from .values import NOT_KNOWN, Evidence, Fact, any_of, derived, known, length, stated, truth, whole

OPTIONS = "run.options."

_LAUNCHERS = ("torchrun", "torch.distributed.launch", "accelerate", "deepspeed", "mpirun")
_NEED_CUDA = ("**.cuda", "torch.cuda.set_device")
_SPAWN = (
    "**.spawn",
    "**.start_processes",
    "**.notebook_launcher",
    "**.Process",
    "**.TorchTrainer",
    "**.elastic_launch",
)
_PLACE = ("**.to", "torch.device", "torch.distributed.init_process_group")


def _first(*getters: Callable[[], Fact]) -> Fact:
    """The first that is not absent."""
    return next((fact for fact in (get() for get in getters) if fact.value is not None), Fact(None))


def _combine(op: ast.operator, left: Fact, right: Fact) -> Fact:
    return derived(arithmetic(op, left.value, right.value), left, right)


def _share(total: Fact, nodes: Fact) -> Fact:
    """Each node's part, if they all get the same."""
    even = arithmetic(ast.Mod(), total.value, nodes.value) == 0
    return _combine(ast.FloorDiv(), total, nodes) if even else NOT_KNOWN


def _torchrun(facts: Facts, name: str) -> Fact:
    """torchrun also reads each of its options from a variable."""
    variable = facts.variable(f"PET_{name.upper()}")
    return _first(lambda: _option(facts, name), lambda: Fact(None) if variable.value is UNKNOWN else variable)


def _by_hand(facts: Facts) -> Fact:
    """The world size that a plain `python` line states for itself."""
    setting = facts.run.launch.variables.get("WORLD_SIZE")
    return stated(setting) if setting and facts.run.launch.launcher == "python" else Fact(None)


def _option(facts: Facts, name: str) -> Fact:
    return stated(facts.run.launch.options.get(name, Setting(None, "")))


def option(facts: Facts, name: str) -> Fact:
    """`run.options.NAME`: None where the launcher was not given it."""
    return _option(facts, name) if facts.run.launch.launcher else NOT_KNOWN


def option_names() -> set[str]:
    return {name for launcher in _LAUNCHERS for name, _ in spellings(launcher).values()}


def _trainer(facts: Facts) -> str | None:
    """Lightning and Fabric start their own processes."""
    return next((space for space in ("lightning", "fabric") if space in facts.run.entries), None)


def _devices(facts: Facts, space: str) -> Fact:
    devices = facts.setting(f"{space}.devices")
    value = devices.value
    if facts.setting(f"{space}.strategy").value == "dp":  # one process drives all the devices
        return Fact(1)
    if isinstance(value, str) and value.isdecimal():
        return whole(devices) if value.strip("0") else NOT_KNOWN
    if isinstance(value, str) and "," in value:
        value = [part for part in value.split(",") if part.strip()]
    if isinstance(value, list):
        return derived(length(Fact(value)).value, devices)
    if isinstance(value, int) and value > 0:
        return devices
    on_gpus = facts.setting(f"{space}.accelerator").value in (None, "auto", "gpu", "cuda") or value != "auto"
    notebook = value == "auto" and (facts.run.launch.script or "").endswith(".ipynb")  # Lightning then takes one
    return _all_gpus(facts) if value in (-1, "-1", "auto") and on_gpus and not notebook else NOT_KNOWN


def _all_gpus(facts: Facts) -> Fact:
    count = length(gpus(facts))
    return count if truth(count.value) else NOT_KNOWN


def _accelerate_alone(facts: Facts) -> Fact | None:
    """With no distributed type and at most one device, accelerate starts one process whatever it is asked for.

    The count is unknown if a default config that we cannot see may give the type. None if this is not such a launch.
    """
    kind, count = facts.setting("accelerate.distributed_type").value, length(gpus_before_launch(facts))
    if count.value not in (0, 1) or facts.setting("accelerate.num_processes").value == 1:
        return None
    if kind is UNKNOWN:
        return NOT_KNOWN if "num_processes" in facts.run.launch.options else None
    return derived(1, count) if kind is None else None


def _processes(facts: Facts) -> Fact:
    launch, trainer = facts.run.launch, _trainer(facts)
    if launch.launcher in ("torchrun", "torch.distributed.launch"):
        count = _first(lambda: _torchrun(facts, "nproc_per_node"), lambda: Fact(1))
        return _all_gpus(facts) if count.value in ("auto", "gpu") else whole(count)
    if launch.launcher == "accelerate":
        total = facts.setting("accelerate.num_processes")
        if facts.setting("accelerate.distributed_type").value == "NO":
            return NOT_KNOWN if total.value not in (1, None) else Fact(1)
        if alone := _accelerate_alone(facts):
            return alone
        if total.value is None:
            return NOT_KNOWN if truth(facts.setting("accelerate.use_cpu").value) else _all_gpus(facts)
        return _share(whole(total), _nodes(facts))
    if launch.launcher == "deepspeed":
        include = _option(facts, "include")
        if slots := re.fullmatch(r"[\w.-]+:([\d,]+)", str(include.value)):
            return derived(len(slots[1].split(",")), include)
        unseen = "hostfile" in launch.options
        return _first(lambda: whole(_option(facts, "num_gpus")), lambda: NOT_KNOWN if unseen else _all_gpus(facts))
    if launch.scheduler == "srun":
        tasks, most = allocated(facts, "ntasks"), busiest_node(facts)
        uneven = isinstance(tasks.value, int) and arithmetic(ast.Mod(), tasks.value, most.value) != 0
        return NOT_KNOWN if uneven or most.value is None else most
    if trainer:
        return _devices(facts, trainer)
    spawns = calls(facts, *map(Fact, _SPAWN))
    single = launch.launcher == "python" and launch.script and facts.run.code.files and not truth(spawns.value)
    return Fact(1) if single and _by_hand(facts).value in (None, "1") else NOT_KNOWN


def _nodes(facts: Facts) -> Fact:
    launch, trainer = facts.run.launch, _trainer(facts)
    if launch.launcher in ("torchrun", "torch.distributed.launch"):
        count = _torchrun(facts, "nnodes")
    elif launch.launcher == "accelerate":
        count = facts.setting("accelerate.num_machines")
        if count.value is UNKNOWN and not {"config_file", "num_machines"} & launch.options.keys():
            return Fact(1, (Evidence("", certain=False),))  # unless a default config that we cannot see says otherwise
    elif launch.launcher == "deepspeed":
        several = "hostfile" in launch.options or "@" in str(_option(facts, "include").value)
        count = _first(lambda: _option(facts, "num_nodes"), lambda: NOT_KNOWN if several else Fact(None))
    elif launch.scheduler == "srun":
        tasks = allocated(facts, "ntasks")
        count = tasks if tasks.value == 1 else _first(lambda: allocated(facts, "nodes"), lambda: NOT_KNOWN)
    elif trainer:
        count = facts.setting(f"{trainer}.num_nodes")
    else:
        count = Fact(None) if launch.launcher == "python" else NOT_KNOWN
    return Fact(1) if count.value in (None, 1) else whole(count)


def _world_size(facts: Facts) -> Fact:
    if (
        facts.run.launch.launcher == "accelerate"
        and "num_processes" in facts.run.launch.options
        and truth(_processes(facts).value)
        and not _accelerate_alone(facts)
    ):
        return whole(_option(facts, "num_processes"))
    if facts.run.launch.launcher == "mpirun":
        return _first(lambda: whole(_option(facts, "np")), lambda: NOT_KNOWN)
    if _by_hand(facts).value is not None:
        return whole(_by_hand(facts))
    if facts.run.launch.scheduler == "srun" and facts.run.launch.launcher == "python":
        tasks = allocated(facts, "ntasks")
        if isinstance(tasks.value, int):
            return tasks
    return _combine(ast.Mult(), _processes(facts), _nodes(facts))


def _placements(facts: Facts, *prefixes: str) -> list[Fact]:
    """The calls that name such a device or backend."""

    def names(call: Call) -> list[object]:
        keywords = [call.keywords[key].value for key in ("device", "backend") if key in call.keywords]
        return [*(call.args[:1] if matches(call.callee, _PLACE) else ()), *keywords]

    return [
        Fact(True, (Evidence(f"{name!r} in {show(call)}", call.location, call.certain),))
        for call in facts.run.code.calls
        for name in names(call)
        if isinstance(name, str) and name.startswith(prefixes) and not only_names_device(facts, call)
    ]


def _is(facts: Facts, name: str, *wanted: object) -> Fact:
    fact = facts.setting(name)
    return Fact(True, fact.evidence) if fact.value in wanted else Fact(False)


def _needs_gpu(facts: Facts) -> Fact:
    settings = [_is(facts, f"{space}.accelerator", "gpu", "cuda") for space in ("lightning", "fabric")]
    return any_of([calls(facts, *map(Fact, _NEED_CUDA)), *_placements(facts, "cuda", "nccl"), *settings])


def _cpu_only(facts: Facts) -> Fact:
    asked = [_is(facts, "hf.use_cpu", True), _is(facts, "accelerate.use_cpu", True)]
    asked += [_is(facts, f"{space}.accelerator", "cpu", "ddp_cpu") for space in ("lightning", "fabric")]
    if not truth(_picks_gpu(facts).value):
        asked += _placements(facts, "gloo")
    return any_of(asked)


def _picks_gpu(facts: Facts) -> Fact:
    trainers = ("transformers.*Trainer", "trl.*Trainer", "accelerate.Accelerator", "deepspeed.initialize")
    automatic = calls(facts, *map(Fact, (*trainers, "torch.cuda.is_available")))
    return any_of([_needs_gpu(facts), automatic, Fact(truth(facts.setting("lightning.devices").value) is True)])


def _wants_gpu(facts: Facts) -> Fact:
    return Fact(False) if truth(_cpu_only(facts).value) else _picks_gpu(facts)


def _launch(attribute: str) -> Name:
    def get(facts: Facts) -> Fact:
        launch = facts.run.launch
        value = getattr(launch, attribute)
        return Fact(value) if value or launch.words else NOT_KNOWN

    return Name(get)


def _arguments(facts: Facts) -> Fact:
    launch = facts.run.launch
    words = [UNKNOWN if index in launch.unresolved else word for index, word in enumerate(launch.arguments)]
    return Fact(words) if launch.words else NOT_KNOWN


NAMES = {
    "run.given": Name(lambda facts: Fact(bool(facts.run.name))),
    "run.launcher": Name(lambda facts: known(facts.run.launch.launcher, "launched with {}")),
    "run.script": _launch("script"),
    "run.module": _launch("module"),
    "run.program": _launch("program"),
    "run.scheduler": _launch("scheduler"),
    "run.may_be_repeated": Name(lambda facts: Fact(facts.run.launch.wrapped or facts.run.launch.conditional)),
    "run.main_guard": Name(lambda facts: known(facts.run.code.main_guard)),
    "run.arguments": Name(_arguments),
    "run.processes": Name(_processes),
    "run.nodes": Name(_nodes),
    "run.world_size": Name(_world_size),
    "run.needs_gpu": Name(_needs_gpu),
    "run.wants_gpu": Name(_wants_gpu),
    "run.cpu_only": Name(_cpu_only),
}
