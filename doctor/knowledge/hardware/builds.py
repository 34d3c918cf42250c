"""What a version's local tag says about the build: `+cu118`, `+rocm6.2.4`, `+cu122torch2.3cxx11abiFALSE`."""

from __future__ import annotations

import re

from ...core.model import Build, Package

SAME_BUILD = ("torch", "torchvision", "torchaudio")  # they come from one index, with one local tag

# A tag's words run together, so one may also follow the value of `cxx11abi`. Git hashes hold none of these words.
_START = r"(?:(?<![a-z])|(?<=true)|(?<=false))"
_CUDA = re.compile(_START + r"cu(?:da)?(?:(1\d|[7-9])\.(\d)|(1\d|[7-9])(\d)?)(?!\d)")
_ROCM = re.compile(_START + r"rocm(?:(\d+\.\d+)|(?![a-z]))")
_PLAIN = re.compile(_START + r"(xpu|cpu)(?![a-z])")
_TORCH = re.compile(r"torch(\d\.\d+(?:\.\d+)?)|(?<![a-z])pt([12])(\d{1,2})(?!\d)")
_ABI = re.compile(r"cxx11[._-]?abi[._-]?(false)?")
# Left by a build from a checkout, as in NVIDIA's and AMD's containers: `2.3.0a0`, `+nv24.7`, `+git1ded221`, `+6ea1133`.
_FROM_SOURCE = re.compile(r"\da0(?:\+|$)|\+(?:.*\.)?(?:nv|git|[0-9a-f]{7,}(?:\.|$))")


def built_together(one: Package, other: Package) -> bool:
    """Whether both come from conda or both were built from source, so that PyPI's pairings do not bind them."""
    if one.installer == other.installer == "conda":
        return True
    return all(_FROM_SOURCE.search(package.version or "") for package in (one, other))


def build_from_version(version: str | None) -> Build:
    """The build that the local tag names. What it does not name stays unknown: `+cu12` gives the CUDA version "12"."""
    tag = (version or "").partition("+")[2].lower()
    cuda, rocm, plain, abi = (pattern.search(tag) for pattern in (_CUDA, _ROCM, _PLAIN, _ABI))
    return Build(
        kind="cuda" if cuda else "rocm" if rocm else plain[1] if plain else None,
        cuda=_dotted(cuda),
        rocm=rocm[1] if rocm else None,
        cxx11_abi=not abi[1] if abi else None,
        torch=_dotted(_TORCH.search(tag)),
    )


def _dotted(found: re.Match[str] | None) -> str | None:
    return ".".join(filter(None, found.groups())) if found else None
