"""The machine and its accelerators. `None` means unknown, and an empty tuple means known to be none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple


class HostFact(NamedTuple):
    """How one field of `Machine` is stored, compared and named. Snapshots, rules, their lint and `diff` follow it."""

    type: type  # str, int or bool
    label: str = ""  # its row in `diff`; without one it is not compared
    evidence: str = ""  # how a finding quotes it, with {} for the value
    version: bool = False  # rules compare it as a version
    mebibytes: bool = False  # it follows the usable memory, so `diff` rounds it
    per_node: bool = False  # it says nothing about another node of the cluster
    in_rules: bool = True


def _fact(*args: Any, **options: Any) -> Any:
    return field(default=None, metadata={"fact": HostFact(*args, **options)})


@dataclass(frozen=True)
class Accelerator:
    """One physical device, whatever the visibility masks say."""

    name: str
    vendor: str | None = None  # "nvidia", "amd", "intel", "apple", "gaudi", "ascend" or "tpu"
    capability: str | None = None  # NVIDIA's compute capability, "8.6"
    gfx: str | None = None  # AMD's target, "gfx90a"
    memory_mib: int | None = None
    uuid: str | None = None
    mig: tuple[str, ...] = ()  # the profiles of its MIG instances, "3g.40gb"
    integrated: bool = False  # a display adapter inside the CPU, which nobody means to train on


@dataclass(frozen=True)
class Machine:
    os: str | None = _fact(str, "OS")  # "linux", "macos" or "windows"
    os_version: str | None = _fact(str, evidence="macOS {}", version=True)
    description: str | None = _fact(str, in_rules=False)  # for people: "Ubuntu 22.04.4 LTS"
    arch: str | None = _fact(str, "architecture")  # the interpreter's: "x86_64", "aarch64" or, on macOS, "arm64"
    glibc: str | None = _fact(str, "glibc", "glibc {}", version=True)
    wsl: bool | None = _fact(bool, "WSL")
    rosetta: bool | None = _fact(bool, "Rosetta")
    shm_mib: int | None = _fact(int, "/dev/shm", "{} MiB in /dev/shm", mebibytes=True, per_node=True)
    cuda_compat: bool | None = _fact(bool, "CUDA compat", per_node=True)  # NVIDIA's forward-compatibility libcuda loads
    nvcc: str | None = _fact(str, "nvcc", "nvcc {}", version=True, per_node=True)  # what extensions are built with
    has_nvcc: bool | None = _fact(bool, in_rules=False)
    accelerators: tuple[Accelerator, ...] | None = None
    all_accelerators: bool = True  # False when the source names a device but not how many there are
    driver: str | None = None  # NVIDIA's


HOST_FACTS: dict[str, HostFact] = {item.name: item.metadata["fact"] for item in fields(Machine) if item.metadata}


def describe(devices: Sequence[Accelerator]) -> str:
    """`2 × Tesla T4, NVIDIA L4`."""
    counts = Counter(device.name for device in devices)
    return ", ".join(f"{count} × {name}" if count > 1 else name for name, count in counts.items())
