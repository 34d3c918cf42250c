"""What verl's `scripts/diagnose.py` prints. Each `Version` row belongs to its heading. `labelled` reads the rest."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...core.model import Machine
from .packages import package, python_version, stated_version
from .statement import Statement, Trust
from .system import device
from .text import Text

_HEADING = re.compile(r"-{5,}(\w+)(?: Info)?-{5,}")
_NVCC = re.compile(r"Cuda compilation tools, release (\d+\.\d+)")


def read(text: Text) -> Iterator[Statement]:
    sections = _sections(text)
    if "verl" not in sections:
        return
    version = stated_version(sections["verl"].get("version", ""))
    nvcc = _NVCC.match(sections.get("Environment", {}).get("cuda compiler", ""))
    system = sections.get("System", {})
    devices = tuple(device(name) for label, name in system.items() if re.fullmatch(r"gpu \d+ type", label))
    machine = Machine(
        nvcc=nvcc[1] if nvcc else None,
        has_nvcc=True if nvcc else None,
        accelerators=devices or None,
        all_accelerators=system.get("gpu count") == str(len(devices)) and bool(devices),
    )
    yield Statement(
        Trust.REPORTED,
        (package("verl", version),) if version else (),
        absent=frozenset(name for name, value in sections.get("Pip", {}).items() if value == "not found."),
        python=python_version(sections.get("Python", {}).get("version", "")),
        machine=machine,
    )


def _sections(text: Text) -> dict[str, dict[str, str]]:
    """Returns the first answer to each label, under its heading."""
    sections: dict[str, dict[str, str]] = {}
    rows: dict[str, str] = {}
    for line in text.lines:
        if heading := _HEADING.fullmatch(line.text):
            rows = sections.setdefault(heading[1], {})
        else:
            rows.setdefault(*line.field)
    return sections
