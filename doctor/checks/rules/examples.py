"""Runs the examples that a rule's or a built-in finding's file carries."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from packaging.markers import default_environment

from ...core.cache import NO_CACHE
from ...core.errors import InputError
from ...core.model import HOST_FACTS, Environment, Finding, Interpreter, Machine, Package, Remedy, Run
from ...environment.declared import declared_by
from ...environment.live.distributions import find_distributions
from ...knowledge.hardware.builds import build_from_version
from ...knowledge.hardware.devices import identify
from ...knowledge.rules import Rule
from ...languages.python.index.installed import installed_in
from ...run.inputs import read_inputs
from ...run.reader import read_runs
from ..examine import examine
from ..facts import Facts
from ..installer import after_remedy, with_companions
from ..link.breaks import Breaks
from ..link.walk import PACKAGE
from .apply import apply_rule, candidate_rules

_USUAL_MACHINE = {"os": "linux", "arch": "x86_64", "wsl": False, "rosetta": False}
_SITE = os.path.join("venv", "site-packages")


def failing_examples(rule: Rule, examples: list[Mapping[str, Any]], peers: Mapping[str, Rule]) -> Iterator[str]:
    """An error's first remedy must also leave no error from any of the `peers`, and break no link."""
    for number, example in enumerate(examples, 1):
        try:
            yield from (f"example {number}: {problem}" for problem in _problems(rule, example, peers))
        except InputError as error:
            yield f"example {number}: {error}"


def _problems(rule: Rule, example: Mapping[str, Any], peers: Mapping[str, Rule]) -> Iterator[str]:
    finding = _finding(rule, example)
    got = finding.severity if finding else "nothing"
    if got != example["expect"]:
        yield f"expects {example['expect']}, but the rule gives {got}"
    elif finding and not finding.remedies:
        yield "none of the remedies applies"
    elif finding and got == "error" and peers:
        yield from _left_by(with_companions(finding, _described(example)).remedies[0], rule, example, peers)


def _left_by(remedy: Remedy, rule: Rule, example: Mapping[str, Any], peers: Mapping[str, Rule]) -> Iterator[str]:
    """An example states only the packages that its own rule asks about, so to its peers the rest are unknown."""
    if not remedy.install and not remedy.uninstall:
        return
    before = _described(example)
    after = after_remedy(remedy, before)
    absent = frozenset([*rule.absent, *remedy.uninstall]).difference(after.packages)
    changed = [package.label for name, package in after.packages.items() if package != before.packages.get(name)]
    outcome = ", ".join([*changed, *(f"no {name}" for name in remedy.uninstall if name in absent)]) or "no change"
    with staged(example, replace(before, all_packages=False)) as facts:
        already = _links_broken(facts)
    with staged(example, replace(after, all_packages=False, absent=absent)) as facts:
        for broken in _links_broken(facts) - already:
            yield f"the first remedy gives {outcome}, which breaks a link: {broken}"
        for peer in candidate_rules(peers, facts.environment):
            finding = apply_rule(peer, Facts(after, facts.run) if peer.id == rule.id else facts)
            if isinstance(finding, Finding) and finding.severity == "error":
                yield f"the first remedy gives {outcome}, which leaves the error {peer.id}"


def _links_broken(facts: Facts) -> set[str]:
    """Returns what one of the packages needs of another, by the history, and does not get."""
    if facts.environment.interpreter:
        return set()
    breaks = (item for group in Breaks(facts.environment).of(facts.run) for item in group)
    return {f"{item.user} needs {item.target}" for item in breaks if item.user and item.kind != PACKAGE}


def _finding(rule: Rule, example: Mapping[str, Any]) -> Finding | None:
    with staged(example) as facts:
        if rule.kind == "rule":
            outcome = apply_rule(rule, facts)
            return outcome if isinstance(outcome, Finding) else None
        findings = examine(facts.environment, [facts.run] if facts.run.name else [], {}).findings
        return next((finding for finding in findings if finding.id == rule.id), None)


@contextmanager
def staged(example: Mapping[str, Any], environment: Environment | None = None) -> Iterator[Facts]:
    """Writes the example's files to a temporary working folder, and gives its environment, or that one, and its run."""
    files, before = example.get("files", {}), os.getcwd()
    installed = {os.path.join(_SITE, name): text for name, text in example.get("site", {}).items()}
    try:
        command = shlex.split(example.get("command", ""))
    except ValueError as error:
        raise InputError(f"command: {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            for name, text in {**files, **installed}.items():
                os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
                with open(name, "wb") as stream:
                    stream.write(text.encode())
            environment = environment or _described(example)
            if "site" in example:
                environment = _with_site(environment)
            runnable = [name for name in files if not name.endswith(".txt")]  # requirements are found beside them
            inputs = read_inputs([] if command else runnable, command, {}, live=False)
            environment = replace(environment, declared=declared_by(inputs.launches, (), NO_CACHE))
            yield Facts(environment, next(read_runs(inputs, environment, installed_in(environment, NO_CACHE)), Run()))
        finally:
            os.chdir(before)


def _described(example: Mapping[str, Any]) -> Environment:
    """An example is a whole machine: a package or variable that it does not state is absent."""
    packages = {
        name: Package(name, version, build=build_from_version(version))
        for name, version in example.get("packages", {}).items()
    }
    stated = {**_USUAL_MACHINE, **{name: example[name] for name in (*HOST_FACTS, "driver") if name in example}}
    if "nvcc" in example:
        stated.update(nvcc=example["nvcc"] or None, has_nvcc=bool(example["nvcc"]))
    if "gpus" in example:
        stated["accelerators"] = tuple(map(identify, example["gpus"]))
    return Environment(
        "example", example.get("python"), packages, all_packages=True, machine=Machine(**stated), all_variables=True
    )


def _with_site(environment: Environment) -> Environment:
    """Makes it a live environment, of our own Python with the example's `site` as its only packages."""
    site, markers = os.path.abspath(_SITE), {name: str(value) for name, value in default_environment().items()}
    path = (site, os.path.dirname(os.__file__))
    interpreter = Interpreter(sys.executable, site, path, markers, frozenset(sys.builtin_module_names))
    found, faults, _ = find_distributions([site])
    return replace(
        environment,
        python=markers["python_full_version"],
        packages={**environment.packages, **found},
        interpreter=interpreter,
        faults=tuple(faults),
    )
