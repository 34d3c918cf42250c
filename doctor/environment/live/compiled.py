"""What torch and its compiled companions were built for, read from the small files that they install."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from ...core.model import Build, Interpreter, Package
from ...core.optional_files import read_optional, read_optional_json, read_optional_text
from ...core.versions import parse_version
from ...knowledge.hardware.builds import SAME_BUILD, build_from_version

# version.py is generated, one literal to a line, annotated since torch 2.4. An indented line is computed at import.
_CONSTANT = re.compile(r"""^(\w+)[ \t]*(?::[^=\n]+)?=[ \t]*(?:None\b|['"]([^'"\n]*)['"])""", re.MULTILINE)
# c10::Error's constructor takes a std::string, which the two ABIs mangle differently.
_ERROR_CONSTRUCTOR = re.compile(rb"_ZN3c105ErrorC[12]ENS_14SourceLocationE(Ss|NSt7__cxx11)")
_SYMBOL_TABLE_BYTES = 256 * 1024  # in torch 1.7 to 2.13 that name lies within libc10.so's first 80 KB


def with_build(package: Package, interpreter: Interpreter) -> Package:
    """The package with its build, and with the local tag that PyPI's metadata leaves out."""
    if package.name in SAME_BUILD:
        folder = _import_folder(package, interpreter)
        constants = dict(_CONSTANT.findall(read_optional_text(os.path.join(folder, "version.py"))))
        version = _full_version(package.version, constants.get("__version__"))
        build = build_from_version(version)
        if package.name == "torch":
            build = _torch_build(folder, constants, build, linux=interpreter.markers["sys_platform"] == "linux")
        return replace(package, version=version, build=build)
    build = build_from_version(package.version) if "+" in (package.version or "") else package.build
    if package.name == "xformers":
        build = _xformers_build(_import_folder(package, interpreter), build)
    return package if build is package.build else replace(package, build=build)


def _import_folder(package: Package, interpreter: Interpreter) -> str:
    """Beside the metadata, unless the install is editable."""
    beside = os.path.join(os.path.dirname(str(package.metadata_path)), package.name)
    elsewhere = [os.path.join(folder, package.name) for folder in interpreter.path]
    for folder in (beside, *elsewhere):
        if os.path.isfile(os.path.join(folder, "__init__.py")):
            return folder
    return interpreter.mapped.get(package.name, beside)


def _full_version(stated: str | None, in_files: str | None) -> str | None:
    metadata, files = parse_version(stated), parse_version(in_files)
    if files and stated is None:
        return in_files
    if metadata and files and files.local and not metadata.local and metadata.release == files.release:
        return f"{stated}+{files.local}"
    return stated


def _torch_build(folder: str, constants: dict[str, str], tagged: Build, linux: bool) -> Build:
    """The constants are what torch itself reports, so they outrank the tag."""
    abi = _cxx11_abi(folder) if linux else None
    build = Build(cxx11_abi=tagged.cxx11_abi if abi is None else abi)
    if constants.get("hip"):
        rocm = _minor(constants.get("rocm")) or tagged.rocm or _minor(constants["hip"])
        return replace(build, kind="rocm", rocm=rocm)
    if constants.get("cuda"):
        return replace(build, kind="cuda", cuda=_minor(constants["cuda"]), architectures=_torch_architectures(folder))
    if constants.get("xpu") or tagged.kind == "xpu":  # the constant came later than the builds
        return replace(build, kind="xpu")
    return replace(build, kind="cpu") if "cuda" in constants else replace(tagged, cxx11_abi=build.cxx11_abi)


def _minor(version: str | None) -> str | None:
    found = re.match(r"\d+\.\d+", version or "")
    return found[0] if found else None


def _torch_architectures(folder: str) -> tuple[str, ...] | None:
    """Only `code=` says what the build holds; `arch=compute_80` is not PTX."""
    header = read_optional_text(os.path.join(folder, "include", "ATen", "cuda", "CUDAConfig.h"))
    flags = " ".join(re.findall(r"^#define NVCC_FLAGS_EXTRA\b.*", header, re.MULTILINE))
    codes = " ".join(re.findall(r"code=([^;\s]+)", flags))
    return tuple(dict.fromkeys(re.findall(r"(?:sm|compute)_\d+[a-z]?", codes))) or None


def _cxx11_abi(folder: str) -> bool | None:
    """TorchConfig.cmake states it up to torch 2.7."""
    cmake = read_optional_text(os.path.join(folder, "share", "cmake", "Torch", "TorchConfig.cmake"))
    stated = re.search(r"_GLIBCXX_USE_CXX11_ABI=([01])", cmake)
    if stated:
        return stated[1] == "1"
    symbol = _ERROR_CONSTRUCTOR.search(read_optional(os.path.join(folder, "lib", "libc10.so"), _SYMBOL_TABLE_BYTES))
    return symbol[1] != b"Ss" if symbol else None


def _xformers_build(folder: str, tagged: Build) -> Build:
    path = os.path.join(folder, "cpp_lib.json")
    versions = read_optional_json(path, "version")
    torch, cuda = versions.get("torch"), versions.get("cuda")
    if not isinstance(torch, str):
        return tagged
    build = replace(build_from_version(torch), torch=torch.partition("+")[0])
    if not isinstance(cuda, int):
        # Beside a CUDA torch, a build without a CUDA version compiled no GPU kernels.
        return replace(build, kind="rocm") if versions.get("hip") else Build(torch=build.torch)
    # The torch that it was built against decides what it loads with; `cuda` (1201 is 12.1) is only the compiler's.
    return replace(
        build,
        kind="cuda",
        cuda=build.cuda or f"{cuda // 100}.{cuda % 100}",
        architectures=_listed_architectures(str(read_optional_json(path, "env").get("TORCH_CUDA_ARCH_LIST") or "")),
    )


def _listed_architectures(listing: str) -> tuple[str, ...] | None:
    """TORCH_CUDA_ARCH_LIST, such as `7.5 8.0+PTX`. A family's name (`Ampere`) leaves the whole list unknown."""
    architectures = []
    for word in listing.replace(";", " ").split():
        found = re.fullmatch(r"(\d+)\.(\d[a-z]?)(\+PTX)?", word)
        if not found:
            return None
        architectures += [f"{kind}_{found[1]}{found[2]}" for kind in (("sm", "compute") if found[3] else ("sm",))]
    return tuple(architectures) or None
