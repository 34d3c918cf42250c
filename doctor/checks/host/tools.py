"""What the installed torch needs to start: a backend, the names of its logs, a compiler and the real driver."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator

from ...core import looks
from ...core.model import UNKNOWN, Finding
from ...core.optional_files import read_optional_text
from ...languages.python.index.installed import Installed
from ..facts import Facts
from ..facts.code import uses
from ..facts.machine import selection
from ..facts.values import Evidence, Fact, truth
from .network import backends
from .wording import finding, value_of

_EXTENSIONS = ("torch.utils.cpp_extension.load", "torch.utils.cpp_extension.load_inline")


def _torch_file(tree: Installed, *parts: str) -> str:
    found = tree.find("torch")
    return os.path.join(found.folders[0], *parts) if found and found.folders else ""


def absent_backends(facts: Facts, tree: Installed) -> Iterator[Finding]:
    """A build with MPI links its small libtorch_global_deps against it."""
    torch, used = facts.environment.packages.get("torch"), backends(facts)
    linked = _torch_file(tree, "lib", "libtorch_global_deps.so")
    if "mpi" in used and torch and looks.isfile(linked) and looks.size(linked) < 2**20:
        with looks.opened(linked) as stream:
            if b"libmpi" not in stream.read():
                yield finding(
                    "backend-not-built", used["mpi"], f"torch {torch.version} is built without MPI", backend="MPI"
                )
    on_linux = facts.environment.machine.os == "linux" and not facts.environment.variables.get("CI")
    if "nccl" in used and torch and torch.build.kind == "cpu" and on_linux:
        yield finding("backend-not-built", used["nccl"], f"torch {torch.version} is a CPU build", backend="NCCL")


def unknown_logs(facts: Facts, tree: Installed) -> Iterator[Finding]:
    """torch reads TORCH_LOGS when it is imported, and takes the names that it registers and those of modules."""
    fact = facts.variable("TORCH_LOGS")
    if not isinstance(fact.value, str) or not fact.value or truth(uses(facts, Fact("torch")).value) is not True:
        return
    if facts.run.variables.get("TORCH_LOGS") != facts.run.launch.variables.get("TORCH_LOGS"):
        return  # the script may set it after that
    source = read_optional_text(_torch_file(tree, "_logging", "_registrations.py"))
    known = re.findall(r'register_(?:log|artifact)\(\s*"(\w+)"', source)
    for name in (part.strip().lstrip("+-") for part in fact.value.split(",")) if known else ():
        if (
            name.isidentifier()
            and name not in (*known, "all")
            and tree.importable(name) is False
            and not looks.exists(f"{name}.py")
        ):
            near = difflib.get_close_matches(name, known, n=3, cutoff=0.3)
            yield finding(
                "log-name-unknown", fact, f"torch has no log called {name}", choices=", ".join(near) or "dynamo"
            )


def _which(name: str, facts: Facts) -> bool:
    """Whether the run may find that program."""
    path = facts.variable("PATH").value
    if not isinstance(path, str) or not facts.environment.interpreter:
        return True
    return (
        looks.which(name, os.pathsep.join([os.path.dirname(facts.environment.interpreter.executable), path]))
        is not None
    )


def _compiles(facts: Facts) -> Fact | None:
    off = ("TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE", "TORCHDYNAMO_SUPPRESS_ERRORS")
    if any(facts.variable(name).value not in (None, "0") for name in off):
        return None
    if any(item.name.startswith(("torch._dynamo", "torch._inductor")) for item in facts.run.code.assignments):
        return None
    for call in facts.run.code.calls:
        plain = not call.open and all(
            getattr(call.keywords.get(name), "value", None) in (None, False, "inductor")
            for name in ("backend", "disable")
        )
        if call.callee == "torch.compile" and call.args and plain:
            return Fact(True, (Evidence("torch.compile", call.location, call.certain),))
    asked = facts.setting("hf.torch_compile")
    return (
        asked if asked.value is True and facts.setting("hf.torch_compile_backend").value in (None, "inductor") else None
    )


def absent_compiler(facts: Facts) -> Iterator[Finding]:
    """Inductor builds C++ for the CPU, and Triton builds C to start its kernels on a GPU."""
    torch, chosen = facts.environment.packages.get("torch"), selection(facts)
    if facts.environment.machine.os != "linux" or not torch or not facts.run.launch.same_environment:
        return
    on_cpu = torch.build.kind == "cpu" or value_of("run.cpu_only", facts) is True
    needs: list[tuple[Fact, str, tuple[str, ...], bool]] = []
    if (asked := _compiles(facts)) and (on_cpu or (chosen and chosen.devices)):
        built_before = looks.isdir(os.path.expanduser("~/.triton"))
        needs.append((asked, "CXX", ("g++",), True) if on_cpu else (asked, "CC", ("gcc", "clang"), not built_before))
    for call in facts.run.code.calls:
        if call.callee in _EXTENSIONS:
            needs.append((Fact(True, (Evidence(call.callee, call.location, call.certain),)), "CXX", ("c++",), True))
    for asked, variable, defaults, certain in needs:
        stated = facts.variable(variable)
        names = stated.value.split()[:1] if isinstance(stated.value, str) and stated.value.strip() else defaults
        if stated.value is not UNKNOWN and not any(_which(name, facts) for name in names):
            evidence = Fact(None, (*asked.evidence, *stated.evidence))
            yield finding("compiler-not-found", evidence, f"there is no {names[0]}", certain=certain, variable=variable)


def stub_driver(facts: Facts) -> Iterator[Finding]:
    fact, torch = facts.variable("LD_LIBRARY_PATH"), facts.environment.packages.get("torch")
    if (
        not isinstance(fact.value, str)
        or not torch
        or torch.build.kind != "cuda"
        or value_of("run.wants_gpu", facts) is not True
    ):
        return
    paths = (
        os.path.join(facts.run.launch.folder, folder, "libcuda.so.1") for folder in fact.value.split(":") if folder
    )
    first = next(filter(looks.exists, paths), None)
    if first and f"{os.sep}stubs{os.sep}" in looks.realpath(first):
        needs = value_of("run.needs_gpu", facts) is True
        yield finding("driver-is-a-stub", fact, f"{first} is the CUDA toolkit's stub", certain=needs)
