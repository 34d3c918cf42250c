"""Facts about installed packages and their builds."""

from __future__ import annotations

from ...core.model import UNKNOWN, Package
from ...core.versions import Match, parse_version, release
from ...knowledge.hardware import torch
from ...knowledge.hardware.builds import SAME_BUILD, built_together
from .base import Facts, Function, Name
from .machine import Gpu, selection
from .values import NOT_KNOWN, Evidence, Fact, Record, derived, known

BUILD_FIELDS = ("kind", "cuda", "rocm", "torch", "cxx11_abi", "architectures", "tag", "driver_floor")
WHEEL_FIELDS = ("install", "index")


def installed(facts: Facts, package: Fact) -> Fact:
    name = str(package.value)
    answer = facts.environment.installed(name)
    if answer is None:
        return NOT_KNOWN
    text = stated_version(facts.environment.packages[name]) if answer else f"{name} is not installed"
    return Fact(answer, (Evidence(text),))


def stated_version(package: Package) -> str:
    return package.label if package.version or package.allowed else f"{package.name} is installed"


def version_of(facts: Facts, package: Fact) -> Fact:
    there = installed(facts, package)
    return derived(None if there.value is False else facts.release(str(package.value)) or UNKNOWN, there)


def _build(facts: Facts, name: Fact) -> Fact:
    there, package = installed(facts, name), facts.environment.packages.get(str(name.value))
    if package is None:
        return derived(None if there.value is False else UNKNOWN, there)
    build = package.build

    def field(key: str) -> Fact:
        if key == "tag":
            version = parse_version(package.version)
            return Fact(version.local) if version else NOT_KNOWN
        if key in ("cuda", "rocm", "driver_floor") and build.kind not in (None, "rocm" if key == "rocm" else "cuda"):
            return Fact(None)
        if key == "driver_floor":
            floor = release(torch.driver_floor(build.cuda, facts.environment.machine.os))
            return known(floor, f"CUDA {build.cuda} needs driver {{}}")
        value = getattr(build, key)
        if key in ("cuda", "rocm", "torch") and value:
            vague = value.count(".") < (2 if key == "torch" else 1)
            label = {"cuda": "CUDA", "rocm": "ROCm", "torch": "torch"}[key]
            return known(release(value, approximate=vague), f"{package.name} built for {label} {{}}")
        if key == "kind":
            return known(value, f"{package.name} is a {str(value).upper().replace('ROCM', 'ROCm')} build")
        return known(list(value) if isinstance(value, tuple) else value)

    return derived(Record(field), there)


def _torch_runs_on(facts: Facts, gpu: Fact) -> Fact:
    package = facts.environment.packages.get("torch")
    if package is None or not isinstance(gpu.value, Gpu):
        return NOT_KNOWN
    device = gpu.value.device
    build, certain = torch.with_architectures(package, facts.environment.machine)
    answer = torch.runs_on(build, device)
    if answer is Match.UNKNOWN:
        return NOT_KNOWN
    target = gpu.value.field("gfx" if device.gfx else "capability")
    code = Evidence(
        f"torch has code for {' '.join(build.architectures or ())}", certain=certain and answer is not Match.EDGE
    )
    return derived(answer is Match.YES, gpu, target, Fact(None, (code,)))


def _built_with_torch(facts: Facts, package: Fact) -> Fact:
    own, core = (facts.environment.packages.get(name) for name in (str(package.value), "torch"))
    return Fact(own is not None and core is not None and built_together(own, core))


def _pairs_with_torch(facts: Facts, package: Fact) -> Fact:
    own, versions = facts.release(str(package.value)), [version_of(facts, package), version_of(facts, Fact("torch"))]
    rows = [needed for held, needed in torch.pairings(str(package.value)) if held.match(own) is Match.YES]
    answer = rows[0].match(facts.release("torch")) if rows else Match.UNKNOWN
    if answer in (Match.UNKNOWN, Match.EDGE):  # nightlies are paired in their own ways
        return NOT_KNOWN
    if answer is Match.NO and _built_with_torch(facts, package).value:
        return NOT_KNOWN
    return derived(answer is Match.YES, *versions, known(rows[0], f"this {package.value} is built for torch {{}}"))


def _paired(facts: Facts, package: Fact) -> Fact:
    return known(torch.companion(str(package.value), facts.release("torch")))


def _torch_for(facts: Facts, package: Fact) -> Fact:
    rows = torch.pairings(str(package.value))
    found = [needed for held, needed in rows if held.match(facts.release(str(package.value))) is Match.YES]
    return known(f"torch{found[0]}" if found else None)


def _suitable_torch(facts: Facts) -> Fact:
    environment, chosen, version = facts.environment, selection(facts), facts.release("torch")
    python = release(environment.python, approximate=True)
    if not chosen or not version or version.up_to:
        return NOT_KNOWN
    wheel = torch.suitable_wheel(version, chosen.devices, environment.machine, python)
    if not wheel:
        return NOT_KNOWN
    present = [name for name in SAME_BUILD[1:] if name in environment.packages]
    companions = [torch.companion(name, release(wheel.version)) or name for name in present]
    return Fact(Record(lambda key: Fact([f"torch=={wheel.version}", *companions] if key == "install" else wheel.index)))


def _torch_index(facts: Facts) -> Fact:
    package = facts.environment.packages.get("torch")
    version = parse_version(package.version) if package else None
    official = (
        version
        and version.local
        and not version.is_prerelease
        and version.local.startswith(("cpu", "cu", "rocm", "xpu"))
    )
    return known(torch.Wheel("", version.local).index if version and version.local and official else None)


NAMES = {"suitable_torch": Name(_suitable_torch, "wheel"), "torch_index": Name(_torch_index)}
FUNCTIONS = {
    "installed": Function(installed, "p"),
    "version": Function(version_of, "p", "version"),
    "build": Function(_build, "p", "build"),
    "torch_runs_on": Function(_torch_runs_on, "v"),
    "pairs_with_torch": Function(_pairs_with_torch, "p"),
    "built_with_torch": Function(_built_with_torch, "p"),
    "paired": Function(_paired, "p"),
    "torch_for": Function(_torch_for, "p"),
}
