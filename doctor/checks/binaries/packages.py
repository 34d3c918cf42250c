"""Which installed files are torch's, its companions' and the CUDA wheels'."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core import looks
from ...core.model import Environment, Package
from ...core.optional_files import read_optional_text
from ...knowledge.libraries import module_of
from ...knowledge.tables import table

_RECORDED_LIBRARY = re.compile(r"^([^,\n]+\.so(?:\.\d+)*),[^,\n]*,(\d*)\r?$", re.MULTILINE)
_NEEDS_TORCH = re.compile(r"torch(?![\w.-])(?!.*\bextra\b)", re.IGNORECASE)


class Companion(NamedTuple):
    name: str
    root: str
    extensions: list[str]  # the files to check
    shipped: list[str]  # all its libraries
    listed: bool  # the table says that each of `extensions` is needed


class Overwritten(NamedTuple):
    path: str
    owner: str
    intruder: str


def root_of(package: Package, environment: Environment) -> str:
    """The folder that holds the package's top-level module."""
    assert environment.interpreter
    mapped = environment.interpreter.mapped.get(module_of(package.name)) if package.editable else None
    return os.path.dirname(mapped or package.metadata_path or "")


def matching(root: str, patterns: Sequence[str]) -> list[str]:
    return [path for pattern in patterns for path in looks.matching(os.path.join(glob.escape(root), pattern))]


def companions(environment: Environment) -> Iterator[Companion]:
    """The packages that build on torch and ship compiled code. It opens none of that code."""
    known = table("native")
    for name, package in environment.packages.items():
        entry = known["extensions"].get(name)
        declared = any(map(_NEEDS_TORCH.match, package.requires or ()))
        if name == "torch" or name in known["choosy"].split():
            continue
        if entry or declared or name.startswith("torch") or name in known["undeclared"].split():
            root = root_of(package, environment)
            shipped = list(_recorded(package))
            files = (matching(root, entry["files"]) or matching(root, entry.get("otherwise", ()))) if entry else shipped
            files = [path for path in files if _for_this_python(path, environment)]
            if files:
                yield Companion(name, root, files, list(dict.fromkeys([*files, *shipped])), bool(entry))


def _for_this_python(path: str, environment: Environment) -> bool:
    """A source folder keeps the builds for other interpreters, which this one never opens."""
    assert environment.interpreter
    tagged = tuple(suffix for suffix in environment.interpreter.extension_suffixes if suffix != ".so")
    return ".cpython-" not in os.path.basename(path) or path.endswith(tagged)


def _recorded(package: Package) -> dict[str, str]:
    """Its libraries, each with the size that it had when it was installed."""
    folder = package.metadata_path or ""
    found = _RECORDED_LIBRARY.findall(read_optional_text(os.path.join(folder, "RECORD")))
    return {os.path.join(os.path.dirname(folder), path): size for path, size in found}


def wheel_folders(environment: Environment) -> list[str]:
    """Where torch looks for the CUDA wheels' libraries when the loader does not find them."""
    assert environment.interpreter
    patterns = ("nvidia/*/lib", "cusparselt/lib")
    return [folder for root in environment.interpreter.path for folder in matching(root, patterns)]


def overwritten(environment: Environment) -> Iterator[Overwritten]:
    """Files of the wheels for torch's CUDA major that now hold what the wheel for another major installed."""
    major = (environment.packages["torch"].build.cuda or "").partition(".")[0]
    wheels = [name for name in environment.packages if re.fullmatch(r"nvidia-.+-cu\d+", name)]
    for owner in (name for name in wheels if name.endswith(f"-cu{major}")):
        for other in wheels:
            if other != owner and other.rpartition("-")[0] == owner.rpartition("-")[0]:
                ours, theirs = (_recorded(environment.packages[name]) for name in (owner, other))
                for path in sorted(ours.keys() & theirs.keys()):
                    if looks.isfile(path) and ours[path] != theirs[path] == str(looks.size(path)):
                        yield Overwritten(path, owner, other)
