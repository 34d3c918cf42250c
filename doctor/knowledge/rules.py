"""A rule, as its TOML file states it. docs/reference/rules.md is the public description of the format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..core import looks
from ..core.cache import Cache, default_folder
from ..core.documents import parse_toml
from ..core.errors import InputError
from ..core.files import read_paste, read_text
from ..core.model import Kind, Severity
from ..core.versions import Range, parse_range
from .families import SUFFIX, members_of
from .tables import matrix_path

FORMAT = 1
PROOFS = {
    "reproduced": "reproduced by running the real releases",
    "source": "read in the releases' source",
    "reported": "reported by users, and not confirmed by us",
}


@dataclass(frozen=True)
class RemedyTemplate:
    text: str = ""
    install: tuple[str, ...] = ()
    uninstall: tuple[str, ...] = ()
    index: str = ""
    reinstall: bool = False
    when: str = ""


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    severity: Severity
    why: str
    sources: tuple[str, ...]
    remedies: tuple[RemedyTemplate, ...]
    packages: tuple[Mapping[str, str], ...] = ({},)  # alternatives, each from names to ranges
    absent: tuple[str, ...] = ()
    involves: tuple[str, ...] = ()
    python: str = "*"
    when: str = ""
    certain: str = ""
    unimportable: str = ""
    risk: str = ""
    symptoms: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    proof: str = "reported"
    kind: Kind = "rule"

    def match(self, text: str) -> Iterator[int]:
        """Yields, for each symptom, how many of its characters the text of an error has."""
        return (symptom_weight(symptom, text.lower()) for symptom in self.symptoms)

    def explains(self, name: str) -> bool:
        """Whether the error that the rule describes is about that missing name or argument."""
        return any(name in re.findall(r"\w+", symptom) for symptom in self.symptoms)

    @property
    def names(self) -> tuple[str, ...]:
        """Every package that it is about."""
        return tuple(
            dict.fromkeys([*(name for ranges in self.packages for name in ranges), *self.absent, *self.involves])
        )

    def ranges(self, alternative: Mapping[str, str]) -> dict[str, Range]:
        return {name: parse_range(text) for name, text in alternative.items()}


def symptom_weight(symptom: str, text: str) -> int:
    """Returns how many of the symptom's characters a lower-case text has, if it has all its pieces in order."""
    position = found = 0
    for piece in (" ".join(part.split()) for part in symptom.lower().split("...")):
        position = text.find(piece, position)
        if position < 0:
            return 0
        position, found = position + len(piece), found + len(piece)
    return found


def build_rule(rule_id: str, data: Mapping[str, Any]) -> Rule:
    """From the contents of a file that passed the lint."""
    return from_fields(fields_of(rule_id, data))


def fields_of(rule_id: str, data: Mapping[str, Any]) -> dict[str, Any]:
    """The rule as plain data, which can be cached."""
    fields = _frozen({key: value for key, value in data.items() if key not in ("format", "remedy", "example")})
    if isinstance(fields.get("packages"), dict):
        fields["packages"] = (fields["packages"],)
    return {**fields, "id": rule_id, "remedies": tuple(map(_frozen, data["remedy"]))}


def from_fields(fields: Mapping[str, Any]) -> Rule:
    return Rule(**{**fields, "remedies": tuple(RemedyTemplate(**item) for item in fields["remedies"])})


def _frozen(data: Mapping[str, Any]) -> dict[str, Any]:
    """Turns lists into tuples, and joins the lines of prose that was wrapped in the file."""
    frozen = {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}
    for key in frozen.keys() & {"why", "text", "risk"}:
        frozen[key] = " ".join(data[key].split())
    return frozen


def rule_files(folder: str) -> list[str]:
    if looks.isfile(folder):
        return [folder]
    if not looks.isdir(folder):
        raise InputError(f"{folder}: no such folder of rules")
    found = [path for path in looks.files_below(os.path.normpath(folder)) if path.endswith(".toml")]
    if not found:
        raise InputError(f"{folder}: holds no rule (*.toml)")
    return found


def rule_id(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def read_rules(path: str) -> dict[str, dict[str, Any]]:
    """Returns what a file states, by id: one rule, or the members of a family."""
    data = parse_toml(read_paste(path), path)
    return members_of(data, path) if path.endswith(SUFFIX) else {rule_id(path): data}


def place_of(name: str, path: str) -> str:
    """Names a rule in a message about its file."""
    return f"{path} ({name})" if path.endswith(SUFFIX) else path


@lru_cache(maxsize=None)
def built_in_ids() -> frozenset[str]:
    """Returns the ids of the findings that checks make in code."""
    return frozenset(map(rule_id, rule_files(matrix_path("findings"))))


@lru_cache(maxsize=None)
def built_in_rule(finding_id: str) -> Rule:
    """Returns the wording of one such finding, which has `<placeholders>` for the check to fill in."""
    path = matrix_path("findings", f"{finding_id}.toml")
    return build_rule(finding_id, parse_toml(read_text(path), path))


_shipped: list[Rule] = []


def shipped_rules(cache: Cache | None = None) -> list[Rule]:
    """Read once in a process. The tests lint them, and parsing hundreds of files is slow, so they are kept as one."""
    if not _shipped:
        cache, folder = cache or Cache(default_folder()), matrix_path("rules")
        contents = cache.load("rules", folder, None)
        if contents is None:
            paths = rule_files(folder)
            contents = [fields_of(name, data) for path in paths for name, data in _read_quickly(path).items()]
            cache.save("rules", folder, None, contents)
        _shipped[:] = map(from_fields, contents)
    return _shipped


def _read_quickly(path: str) -> dict[str, dict[str, Any]]:
    """Leaves out a single rule's examples, which stand last and are half of the text."""
    if path.endswith(SUFFIX):
        return read_rules(path)
    return {rule_id(path): parse_toml(read_text(path).partition("\n[[example]]")[0], path)}
