"""What every check implements. `examine.CHECKS` lists them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..core.cache import Cache
from ..core.model import Environment, Finding, Run, Unchecked
from ..core.progress import Show, silent
from ..knowledge.rules import Rule
from ..languages.python.index.installed import Installed
from .facts import Facts


@dataclass(frozen=True)
class Context:
    """What the checks of one checkup share."""

    environment: Environment
    runs: Sequence[Run]
    rules: Mapping[str, Rule]
    cache: Cache
    installed: Installed | None = None  # the modules of a live environment
    show: Show = silent


@dataclass(frozen=True)
class Verdict:
    """What all the checks made of one run."""

    findings: tuple[Finding, ...]
    unchecked: tuple[Unchecked, ...]
    undecided: tuple[str, ...]  # the ids of the rules that lacked a fact
    configs: tuple[str, ...]  # the files from which the run has settings


class Check:
    """One is made for each checkup. It prints nothing, and sets a finding's `reach` and never its severity.

    A finding with the `cause` of an earlier check's finding takes its place; see `severity.confirmed`.
    """

    def __init__(self, context: Context) -> None:
        self.context, self.environment = context, context.environment
        self.undecided: set[str] = set()  # the ids of the rules that lacked a fact

    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterable[Finding | Unchecked]:
        """Judges one run, or the empty run when none is given. `earlier` is what the checks before found in it."""
        return ()

    def at_end(self, earlier: Sequence[Finding]) -> Iterable[Finding | Unchecked]:
        """Judges what the runs have in common, after the last of them."""
        return ()
