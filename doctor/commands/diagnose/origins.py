"""Ties an error to the run that was given: to a finding of `check`, and to the flags and keys that it is about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...core.errors import InputError
from ...core.files import read_text
from ...core.model import Checkup, Finding, Location, Run
from ...knowledge.rules import Rule, symptom_weight
from .tracebacks import Error

_QUOTED = re.compile(r"""['"`]([^\s'"`]{4,300})['"`]""")
_NAMING = ("import", "argument", "file", "start", "job", "binary")  # kinds whose evidence names what is missing
_MAX_PLACES = 4


def foresees(finding: Finding, error: Error, rules: Mapping[str, Rule]) -> bool:
    """Whether the error is the one that a finding of `check` predicts."""
    if finding.kind == "rule":
        return any(rules[finding.id].match(error.text))
    if finding.kind == "refusal":
        if error.alias and _key(error.names[0]) not in re.findall(r"\w+", " ".join(finding.found).replace("-", "_")):
            return False  # one line refuses several names
        last = error.frames[-1] if error.frames else None
        if last and any(f"/{last.file}:{last.line}".endswith(f"/{place}") for place in finding.via):
            return True
        return bool(finding.symptom) and bool(symptom_weight(finding.symptom, error.message.lower()))
    words = {word.strip(",;:()") for phrase in finding.found for word in phrase.split()}
    words |= {word.rpartition(".")[2] for word in words if finding.kind == "import"}
    named = error.names or _QUOTED.findall(error.statement)[:1]
    return finding.kind in _NAMING and bool(words.intersection(named))


def origins(names: Sequence[str], error: Error, checkup: Checkup) -> list[tuple[str, Location | None]]:
    """Returns where the run states those names, or a path that the error is about: each as a phrase and a place."""
    keys = {_key(name) for name in names}
    paths = {word.strip("'\"`.,:") for word in error.statement.split() if "/" in word or re.search(r"\.\w+'", word)}
    found = [item for run in checkup.runs for item in _in_launch(run, keys, paths)]
    keys -= {_key(phrase.partition("=")[0].partition(" ")[0]) for phrase, _ in found}  # the launch overrides a file
    for file in dict.fromkeys([*checkup.configs, *(name for run in checkup.runs for name in _named_files(run))]):
        found += _in_file(file, keys, paths)
    for file in checkup.scripts:
        found += _in_file(file, keys, paths)
    return list(dict.fromkeys(found))[:_MAX_PLACES]


def with_origins(finding: Finding, found: list[tuple[str, Location | None]]) -> Finding:
    return replace(
        finding,
        found=(*finding.found, *(phrase for phrase, _ in found)),
        locations=tuple(dict.fromkeys([*(place for _, place in found if place), *finding.locations])),
    )


def _key(name: str) -> str:
    return name.lstrip("-+~").replace("-", "_").rpartition(".")[2]


def _named_files(run: Run) -> list[str]:
    """Returns the configs on the launch line, which `check` does not list when it could not read their program."""
    words = [word.rpartition("=")[2] for word in run.launch.arguments if word.endswith((".yaml", ".yml"))]
    return [
        word if run.launch.folder == "." or word.startswith("/") else f"{run.launch.folder}/{word}" for word in words
    ]


def _in_launch(run: Run, keys: set[str], paths: set[str]) -> Iterator[tuple[str, Location | None]]:
    words, place = run.launch.arguments, run.launch.location
    for word, following in zip(words, (*words[1:], "-")):
        name, equals, value = word.partition("=")
        if not equals and word.startswith("-") and not following.startswith("-"):
            word, value = f"{word} {following}", following
        if (equals or word.startswith("-")) and (_key(name) in keys or value in paths):
            yield f"{word} {f'at {place}' if place else 'on the command line'}", place


def _in_file(file: str, keys: set[str], paths: set[str]) -> Iterator[tuple[str, Location | None]]:
    with suppress(InputError):
        for number, line in enumerate(read_text(file).split("\n"), 1):
            pairs = re.findall(r"""(\w+)["']?(?:: +|=)["']?([^\s,'"(){}\[\]=]{0,200})""", line.partition("#")[0][:2000])
            for key, value in pairs:
                if key in keys or value in paths:
                    yield f"{key}{f': {value}' if value else ''} at {file}:{number}", Location(file, number)
