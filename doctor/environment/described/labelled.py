"""Lines of the form "NAME version: 1.2.3": the `env` commands of Hugging Face's libraries, templates, typed lists."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.model import Machine
from ...core.versions import release
from ...knowledge.libraries import relevant
from .packages import NAME, called, names, package, python_version, stated_version
from .statement import Statement, Trust
from .system import device, driver_version, glibc_version, read_devices, read_system
from .text import Line, Text

_SYSTEM = re.compile(r"os|os version|os platform(?: and distribution)?|operating system|system|(?:python )?platform")
_DRIVER = re.compile(r"(?:nvidia |gpu |cuda |nvidia gpu )?driver(?: version)?")
_DEVICES = re.compile(
    r"(?:gpus?|[nxh]pu|mps|accelerator|graphics card|hardware|device)"
    r"(?: (?:types?|models?|name|models? and (?:configuration|memory)|count and types?))?"
)
_COUNT = re.compile(r"[gn]pu number: [1-9]\d?")  # llamafactory-cli env
_EVERY_DEVICE = re.compile(r"(?:CUDA device|accelerator)\(s\)")  # trl
_WITH_MEMORY = re.compile(r"([^,:]+), (\d{1,7}) MiB(?: VRAM)?")  # diffusers prints nvidia-smi's CSV, a device a line
_ABSENT = re.compile(r"not installed\b(?! (?:via|with|from|by)\b)", re.IGNORECASE)
_UNRELEASED = re.compile(r"(?:built |installed )?(?:from )?(?:latest|main|master|source|nightly)\b", re.IGNORECASE)
_SPACED = re.compile(r"([a-z][\w .-]{0,40}?)(?: ?==? ?| - | is | )(v?\d+\.\S+)")
_NEXT_PAIR = re.compile(
    r"([a-z][a-z_ -]{0,30}?)(?: version)?(?: ?==? ?|: ?| )(v?\d+\.[\w.+]+)(?: ?[,;/|] ?| |$)", re.IGNORECASE
)
_HEADINGS = {"env", "environment", "versions", "packages", "libraries", "setup", "my setup", "system info"}
_BESIDE_PACKAGES = {"python", "cuda", "cudnn", "rocm", "nccl", "gcc", "driver", "ubuntu", "macos"}
_TABLE_ROW = re.compile(r"\| ?([^|]+)\|([^|]+)\|")
_PRINTED_LABELS = {"is debug build", "cuda used to build pytorch", "python platform", "is cuda available"}
_CUDA_WORKS = re.compile(
    r"(?:is )?(?:torch\.)?cuda[ .](?:is[ _])?available: True|pytorch version: \S+ \((?:True|CUDA)\)"
)
_FIRST_LIGHTNING = (1, 8)  # before this release, "Lightning" can only mean pytorch-lightning


def read(text: Text) -> Iterator[Statement]:
    printed = {line.paragraph for line in text.lines if _is_printed(line)}
    statements: list[Statement] = []
    guesses: list[Statement] = []
    counts = {line.paragraph: line.field[1] for line in text.lines if _COUNT.fullmatch(": ".join(line.field))}
    for line in _with_answers(text.lines):
        trust = Trust.REPORTED if line.paragraph in printed else Trust.TYPED
        if line.aside and trust is Trust.TYPED:
            continue
        for label, value in _pairs(line):
            if _CUDA_WORKS.fullmatch(f"{label}: {value}"):
                statements.append(Statement(trust, cuda_works=True))
            name = called(re.sub(r"^version of |(?: versions?|\.__version__| ver\.?)$", "", label))
            if name == "python" or label == "python_version":
                statements.append(Statement(trust, python=python_version(value)))
            elif name in relevant():
                statements.append(_package(name, value, trust))
            elif re.fullmatch(f"{NAME} version", label) and name not in names("not_packages") | {"pip"}:
                guesses.append(_package(name, value, trust))
            elif _EVERY_DEVICE.match(line.text):  # those that torch saw, so nvidia-smi knows better
                statements.append(Statement(min(trust, Trust.NEARBY), machine=read_devices(value, listed=True)))
            elif label in ("gpu type", "npu type") and line.paragraph in counts:
                statements.append(Statement(trust, machine=read_devices(f"{counts[line.paragraph]}x {value}")))
            else:
                statements.append(Statement(trust, machine=_machine(label, value)))
    yield from statements
    yield from _devices_with_memory(text.lines)
    # Any word can stand before "version", so an unfamiliar one counts only in the company of something familiar.
    familiar = any(statement.checkable or statement.python for statement in statements)
    yield from (guess for guess in guesses if familiar or guess.absent)


def _with_answers(lines: list[Line]) -> Iterator[Line]:
    """An issue form puts each label in a heading, with its answer below."""
    for above, line in zip([None, *lines], lines):
        heading = re.fullmatch(r"#{2,4} (.+? version):?", above.text, re.IGNORECASE) if above else None
        yield replace(line, text=f"{heading[1]}: {line.text}") if heading and stated_version(line.text) else line


def _is_printed(line: Line) -> bool:
    """Whether the line shows that a tool wrote its paragraph."""
    label, value = line.field
    return label in _PRINTED_LABELS or (label == "platform" and bool(re.match(r"[A-Za-z]+-\d\S*-\S+$", value)))


def _pairs(line: Line) -> list[tuple[str, str]]:
    """The labels and answers on a line. Without a colon, nothing else may be on it: prose names versions too."""
    row = _TABLE_ROW.fullmatch(line.text)
    if row:
        return [replace(line, text=f"{row[1]}:{row[2]}").field]
    label, value = line.field
    several = _several(value if label in _HEADINGS else line.text.replace("`", ""))
    if len(several) > 1:
        return several
    if not value:
        spaced = _SPACED.fullmatch(label)
        pinned = re.fullmatch(f"{NAME} ?==.*", label) and not label.startswith("python")  # `requirements` reads these
        label, value = (spaced[1], spaced[2]) if spaced and not pinned else ("", "")
    return [(label.lstrip("🤗 "), value)]


def _several(row: str) -> list[tuple[str, str]]:
    """The pairs of a line such as "Python 3.10, torch 2.1.0, CUDA 11.8" in which every name is familiar."""
    pairs, position = [], 0
    while position < len(row):
        found = _NEXT_PAIR.match(row, position)
        if not found:
            return []
        pairs.append((found[1].lower(), found[2]))
        position = found.end()
    subjects = {called(label) for label, _ in pairs}
    return pairs if subjects <= relevant() | _BESIDE_PACKAGES else []


def _package(name: str, value: str, trust: Trust) -> Statement:
    if _ABSENT.match(value):
        return Statement(trust, absent=frozenset({name}))
    version = stated_version(value)
    if not version and not (_UNRELEASED.match(value) and name in relevant()):
        return Statement(trust)
    stated = release(version)
    if name == "lightning" and stated and stated.numbers < _FIRST_LIGHTNING:
        name = "pytorch-lightning"
    if version and version.startswith("0.1.dev"):  # setuptools-scm's stand-in, from a clone without tags
        version = None
    # People also edit what a tool printed, and none of these libraries leaves off its patch number.
    approximate = trust is Trust.TYPED or bool(stated and len(stated.numbers) < 3)
    return Statement(trust, (package(name, version, approximate=approximate),))


def _machine(label: str, value: str) -> Machine:
    if _SYSTEM.fullmatch(label):
        return read_system(value)
    if _DRIVER.fullmatch(label):
        return Machine(driver=driver_version(value))
    if label in ("glibc", "glibc version", "libc version"):
        return Machine(glibc=glibc_version(value) or glibc_version(f"glibc{value}"))
    if label in ("nvcc", "nvcc version") and stated_version(value):
        return Machine(nvcc=stated_version(value), has_nvcc=True)
    if _DEVICES.fullmatch(label) and not value.startswith("GPU 0:") and not _WITH_MEMORY.fullmatch(value):
        return read_devices(value)
    return Machine()


def _devices_with_memory(lines: list[Line]) -> Iterator[Statement]:
    runs: list[list[re.Match[str]]] = [[]]
    for line in lines:
        starts = line.field[0] == "accelerator"
        found = _WITH_MEMORY.fullmatch(line.field[1] if starts else line.text)
        if runs[-1] and (starts or not found):
            runs.append([])
        if found and (starts or runs[-1]):
            runs[-1].append(found)
    for run in filter(None, runs):
        yield Statement(Trust.REPORTED, machine=Machine(accelerators=tuple(device(m[1], int(m[2])) for m in run)))
