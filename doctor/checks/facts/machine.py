"""Facts about the machine and its accelerators."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.model import UNKNOWN, Accelerator, Call, Run
from ...core.model.machine import HOST_FACTS, HostFact, describe
from ...core.model.shown import show
from ...core.names import matches
from ...core.versions import release
from ...knowledge.hardware.masks import Visible, visible
from .base import Facts, Name
from .code import only_names_device
from .masks import launcher_mask, mask
from .values import NOT_KNOWN, Evidence, Fact, Items, Record, derived, known, stated

GPU_FIELDS = ("name", "vendor", "capability", "gfx", "memory_mib", "mig")
_TAKE_NUMBER = ("torch.cuda.set_device", "**.cuda")
_TAKE_NAME = (*_TAKE_NUMBER, "torch.*", "**.to")


@dataclass(frozen=True)
class Gpu(Record):
    device: Accelerator


def trains_elsewhere(facts: Facts) -> bool:
    """A job that is submitted from here runs on a node whose hardware we cannot see."""
    environment, scheduler = facts.environment, facts.run.launch.scheduler
    return bool(scheduler and environment.interpreter and "SLURM_JOB_ID" not in environment.variables)


def selection(facts: Facts) -> Visible | None:
    """The devices that the run's processes get, or None if that is unknown."""
    devices, chosen = facts.environment.machine.accelerators, launcher_mask(facts)
    if devices is None or trains_elsewhere(facts) or (chosen and chosen.value is UNKNOWN):
        return None
    return visible(devices, lambda name: mask(facts, name).value)


def _gpu(device: Accelerator, certain: bool) -> Fact:
    def field(name: str) -> Fact:
        if name not in ("capability", "gfx"):
            value = getattr(device, name)
            return known(list(value) if isinstance(value, tuple) else value)
        owner, value = ("nvidia", release(device.capability)) if name == "capability" else ("amd", device.gfx)
        if value is None:
            return Fact(UNKNOWN if device.vendor in (owner, None) else None)
        return known(value, "compute capability {}" if name == "capability" else "{}")

    return Fact(Gpu(field, device), (Evidence(device.name, certain=certain),))


def _items(devices: Sequence[Accelerator], facts: Facts, counted: bool, text: str) -> Fact:
    certain = not facts.run.launch.scheduler  # the scheduler may hand out other devices
    counted = counted and facts.environment.machine.all_accelerators
    items = Items(tuple(_gpu(device, certain) for device in devices), counted=counted)
    return Fact(items, (Evidence(text.format(describe(devices) or "no accelerator"), certain=certain),))


def gpus(facts: Facts) -> Fact:
    chosen = selection(facts)
    if chosen is None or not (chosen.counted or chosen.devices):
        return NOT_KNOWN
    found = _items(_trainable(chosen.devices), facts, chosen.counted, "{} visible" if chosen.masks else "{}")
    return derived(found.value, found, *(mask(facts, name) for name in chosen.masks))


def gpus_before_launch(facts: Facts) -> Fact:
    """The devices that the launcher itself sees, before it or the script changes a mask."""
    shell = Facts(facts.environment, Run(variables=facts.run.launch.variables))
    return NOT_KNOWN if trains_elsewhere(facts) else gpus(shell)


def _trainable(devices: Sequence[Accelerator]) -> list[Accelerator]:
    return [device for device in devices if not device.integrated]


def _host_gpus(facts: Facts) -> Fact:
    devices = facts.environment.machine.accelerators
    if devices is None or trains_elsewhere(facts):
        return NOT_KNOWN
    return _items(_trainable(devices), facts, True, "{} in the machine")


def _gpu_indices(facts: Facts) -> Fact:
    found = [
        Fact(index, (Evidence(show(call), call.location, call.certain),))
        for call in facts.calls.matching(_TAKE_NAME)
        if (index := _gpu_index(call)) is not None and not only_names_device(facts, call)
    ]
    return Fact(Items(tuple(found), facts.run.code.complete))


def _gpu_index(call: Call) -> int | None:
    """The 1 of `.to("cuda:1")` or `set_device(1)`."""
    device = call.keywords["device"].value if "device" in call.keywords else next(iter(call.args), None)
    if isinstance(device, int):
        return device if matches(call.callee, _TAKE_NUMBER) else None
    found = re.fullmatch(r"cuda:([0-9]{1,4})", device) if isinstance(device, str) else None
    return int(found[1]) if found else None


def _host_fact(name: str, fact: HostFact) -> Name:
    def get(facts: Facts) -> Fact:
        value = getattr(facts.environment.machine, name)
        if name in facts.run.launch.container:
            return stated(facts.run.launch.container[name])
        if fact.per_node and trains_elsewhere(facts):
            return NOT_KNOWN
        if fact.version and value:
            value = release(value, approximate="." not in value)
        return known(value, fact.evidence)

    return Name(get, "version" if fact.version else "value")


def _nvcc(facts: Facts) -> Fact:
    machine = facts.environment.machine
    # The compiler was looked for with the shell's variables, and the run may name another.
    if trains_elsewhere(facts) or {"CUDA_HOME", "CUDA_PATH", "PATH"} & facts.run.variables.keys():
        return NOT_KNOWN
    return Fact(None, (Evidence("no nvcc"),)) if machine.has_nvcc is False else known(release(machine.nvcc), "nvcc {}")


NAMES = {
    "python": Name(lambda facts: known(release(facts.environment.python, approximate=True), "Python {}"), "version"),
    **{name: _host_fact(name, fact) for name, fact in HOST_FACTS.items() if fact.in_rules},
    "driver": _host_fact("driver", HostFact(str, evidence="driver {}", version=True, per_node=True)),
    "nvcc": Name(_nvcc, "version"),
    "gpus": Name(gpus, "gpus"),
    "host.gpus": Name(_host_gpus, "gpus"),
    "run.gpu_indices": Name(_gpu_indices),
}
