"""Which torch build runs on which driver and GPU, and beside which companions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

from ...core.model import Accelerator, Build, Machine, Package
from ...core.versions import Match, Range, Release, parse_range, release
from ..tables import table
from .builds import build_from_version

# Jetson parts do not run the machine code of their desktop relatives.
_JETSON = frozenset([53, 62, 72, 87, 101, 110])


def driver_floor(cuda: str | None, system: str | None) -> str | None:
    """The oldest NVIDIA driver for this CUDA release. Linux's is the lower, so it serves for an unknown system."""
    drivers = table("torch")["drivers"]
    row = cuda and (drivers.get(".".join(cuda.split(".")[:2])) or drivers.get(cuda.split(".")[0]))
    return row["windows" if system == "windows" else "linux"] if row else None


def with_architectures(torch: Package, machine: Machine) -> tuple[Build, bool]:
    """The build with its architectures from the table if its files were not read, and whether they are certain."""
    build, version = torch.build, release(torch.version)
    if build.architectures is not None:
        return build, True
    if not version or version.prerelease or machine.arch not in (None, "x86_64"):
        return build, False
    if build.kind == "rocm":
        return replace(build, architectures=_rocm_targets(version, release(build.rocm))), False
    variant = "cu" + "".join((build.cuda or "").split(".")[:2])
    key = _row(version).get("cuda", {}).get(variant)
    # Without the tag it may be conda's build, and Windows' CUDA 10 and 11 builds add PTX.
    official = build_from_version(torch.version).cuda and not (machine.os == "windows" and variant < "cu12")
    return replace(build, architectures=key and _architectures(key)), bool(official)


def _series(version: Release) -> str:
    return ".".join(map(str, version.numbers[:2]))


def _row(version: Release) -> dict[str, Any]:
    """The table's row for this release, which is empty if it has none or starts at a later patch."""
    row: dict[str, Any] = table("torch")["releases"].get(_series(version), {})
    return row if "first" not in row or parse_range(f">={row['first']}").match(version) is Match.YES else {}


def _architectures(key: str) -> tuple[str, ...]:
    words = table("torch")["architectures"][key].split()
    return tuple(f"compute_{word[1:]}" if word[0] == "+" else f"sm_{word}" for word in words)


def _rocm_targets(torch: Release, rocm: Release | None) -> tuple[str, ...] | None:
    for row in table("torch")["rocm"]["rows"]:
        if parse_range(row["rocm"]).match(rocm) is Match.YES and parse_range(row["torch"]).match(torch) is Match.YES:
            return tuple(f"gfx{name}" for name in row["targets"].split())
    return None


def runs_on(build: Build, device: Accelerator) -> Match:
    """Whether the build has code for the device. EDGE: only PTX so old that people report it to fail."""
    if build.architectures is None:
        return Match.UNKNOWN
    if device.gfx and build.kind == "rocm":
        return Match.YES if device.gfx in build.architectures else Match.NO
    capability = release(device.capability)
    if not capability or len(capability.numbers) != 2 or build.kind != "cuda":
        return Match.UNKNOWN
    number = capability.numbers[0] * 10 + capability.numbers[1]
    targets = [
        found.groups() for name in build.architectures if (found := re.fullmatch(r"(sm|compute)_(\d+)([af]?)", name))
    ]
    usable = [
        (kind, int(target))
        for kind, target, only in targets
        if int(target) == number or (int(target) < number and only != "a")
    ]
    if ("sm", number) in usable:
        return Match.YES
    if any(kind == "sm" and target // 10 == number // 10 for kind, target in usable):
        return Match.UNKNOWN if number in _JETSON else Match.YES
    ptx = [target for kind, target in usable if kind == "compute"]
    if ptx:
        return Match.YES if max(ptx) >= 70 else Match.EDGE
    return Match.NO if targets else Match.UNKNOWN


@dataclass(frozen=True)
class Wheel:
    """One official build of one release."""

    release: str
    variant: str  # "cu128", "rocm6.4"
    default: bool = False  # it is the one on PyPI

    @property
    def version(self) -> str:
        return f"{self.release}+{self.variant}"

    @property
    def index(self) -> str:
        return f"{table('torch')['index']}{self.variant}"

    def build(self, machine: Machine) -> Build:
        return with_architectures(Package("torch", self.version, build=build_from_version(self.version)), machine)[0]


def wheels_for(
    version: Release, devices: Sequence[Accelerator], machine: Machine, surely: bool = False
) -> Iterator[Wheel]:
    """The official builds of one release that may, or `surely` do, run on the devices and driver. PyPI's is first."""
    accepted = (Match.YES,) if surely else (Match.YES, Match.UNKNOWN)
    row = _row(version)
    vendors = {device.vendor for device in devices}
    if not row or machine.arch not in (None, "x86_64") or vendors not in ({"nvidia"}, {"amd"}):
        return
    text = ".".join(map(str, version.numbers)) if len(version.numbers) == 3 else row["last"]
    if vendors == {"nvidia"}:
        wheels = [Wheel(text, variant, default=not index) for index, variant in enumerate(row["cuda"])]
    else:
        wheels = [Wheel(text, f"rocm{row['rocm']}")] if "rocm" in row and machine.os != "windows" else []
    driver = release(machine.driver, approximate=True)
    for wheel in wheels:
        build = wheel.build(machine)
        floor = release(driver_floor(build.cuda, machine.os))
        too_old = driver and floor and driver.compare(floor) == {-1}
        if not too_old and all(runs_on(build, device) in accepted for device in devices):
            yield wheel


def suitable_wheel(
    torch: Release, devices: Sequence[Accelerator], machine: Machine, python: Release | None
) -> Wheel | None:
    """The official build nearest to the installed release that is known to suit the machine, or else may."""
    rows = table("torch")["releases"]
    series = list(rows)
    here = series.index(_series(torch)) if _series(torch) in rows else len(series) * (torch.numbers >= (2,))
    nearest_first = sorted(series, key=lambda name: (abs(series.index(name) - here), -series.index(name)))
    for surely, name in product((True, False), nearest_first):
        version = torch if name == _series(torch) and not torch.prerelease else release(rows[name]["last"])
        installable = parse_range(rows[name]["python"]).match(python) is not Match.NO
        for wheel in wheels_for(version, devices, machine, surely) if version and installable else ():
            if wheel.build(machine).architectures:  # one whose targets are not listed would pass for any GPU
                return wheel
    return None


def companion(name: str, torch_release: Release | None) -> str | None:
    """Returns the requirement for a package's releases that load beside that torch."""
    found = [held for held, needed in pairings(name) if needed.match(torch_release) is Match.YES]
    return f"{name}{found[-1]}" if found else None


@lru_cache(maxsize=None)
def pairings(name: str) -> tuple[tuple[Range, Range], ...]:
    """Each range of the companion's releases, with the torch releases that it loads beside."""
    entry = table("torch")["companions"].get(name, {})
    found = []
    for step in entry.get("steps", ()):
        whole = parse_range(step["range"])
        assert whole.low
        assert whole.high
        major, first = whole.low.numbers[:2]
        last = whole.high.numbers[1] - (len(whole.high.numbers) == 2)
        for minor in range(first, last + 1):
            high = whole.high if minor == last else release(f"{major}.{minor + 1}")
            torch = f">={step['major']}.{minor + step['offset']},<{step['major']}.{minor + step['offset'] + 1}"
            found.append((Range(release(f"{major}.{minor}"), high), parse_range(torch)))
    return (*found, *((parse_range(own), parse_range(torch)) for own, torch in entry.get("rows", {}).items()))
