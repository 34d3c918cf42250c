"""Runs the checks of the host, where this machine is the one that trains."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.model import Finding
from ...environment.live import usage
from ..certainty import meets_environment
from ..facts import Facts
from ..facts.machine import selection, trains_elsewhere
from ..facts.values import Fact
from ..interface import Check
from . import network, tools
from .wording import finding, value_of

_FULL = 0.5  # the share of a device's memory from which others are said to fill it


class HostReady(Check):
    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterator[Finding]:
        tree, launch = self.context.installed, facts.run.launch
        if tree is None or not tree.whole or not launch.words or not launch.named:
            return
        if meets_environment(facts.run, self.environment):
            yield from tools.absent_backends(facts, tree)
            yield from tools.unknown_logs(facts, tree)
        if trains_here(facts):
            for check in (
                network.taken_port,
                network.absent_interfaces,
                network.low_limits,
                tools.absent_compiler,
                tools.stub_driver,
                _busy_devices,
            ):
                yield from check(facts)


def trains_here(facts: Facts) -> bool:
    environment = facts.environment
    lacks_devices = value_of("run.needs_gpu", facts) is True and not environment.machine.accelerators
    elsewhere = trains_elsewhere(facts) or environment.variables.get("CI") or lacks_devices
    return not elsewhere and facts.run.launch.same_environment


def _busy_devices(facts: Facts) -> Iterator[Finding]:
    chosen, processes = selection(facts), value_of("run.processes", facts)
    devices = [item for item in chosen.devices if item.uuid and item.memory_mib] if chosen and chosen.exact else []
    if not devices or value_of("run.wants_gpu", facts) is not True or not isinstance(processes, int):
        return
    used = usage.gpu_memory_used()
    for device in devices[:processes]:
        taken, size = used.get(str(device.uuid), 0), device.memory_mib or 0
        if taken > _FULL * size:
            yield finding("gpu-in-use", Fact(None), f"{device.name} has {taken:,} of {size:,} MiB in use")
