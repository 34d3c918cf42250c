"""The releases, on either side, that end a break of the link check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.conditions import holds
from ...core.model import Environment, Remedy
from ...core.needs import MODULE, REQUIRE, Need
from ...knowledge.history.library import History, history_of
from ...knowledge.libraries import package_of
from ...knowledge.oracle import oracle_for
from ..requirements import accepting
from .releases import entries_of
from .walk import KEYWORD, PACKAGE, Break


def offering(history: History, breaks: Sequence[Break]) -> int:
    """The provider's releases that have all that is missing, or that pass the user's test."""
    releases = history.everything
    for item in breaks:
        if item.kind == REQUIRE:
            releases &= history.satisfying(item.target[len(history.name) :])
        elif item.kind == KEYWORD:
            releases &= ~history.refusing(item.target, item.keyword)
        target = item.link.need.target if item.kind != REQUIRE else ""
        if target:
            for _, lacking in history.lacking(target, item.kind in (MODULE, PACKAGE)):
                releases &= ~lacking
    return releases


def last_offering(name: str, breaks: Sequence[Break]) -> str:
    """Returns the requirement for a package that is absent, with bounds if its newest release would not do."""
    history = history_of(name)
    releases = offering(history, breaks) if history else 0
    if not history or releases.bit_length() in (0, len(history.versions)):
        return name
    return name + history.ranges(history.nearest_run(releases, history.everything))


def sparing(history: History, breaks: Sequence[Break], environment: Environment | None) -> int:
    """The user's releases that need none of it: on the way that the run takes in that environment, or on any."""
    oracle = oracle_for(environment) if environment else None
    chain = [
        need for item in breaks for need in item.link.chain if package_of(need.target.partition(".")[0]) == history.name
    ]
    entries = [entry for need in chain for entry in entries_of(need)] or history.subjects("needs")
    pending = [(entry, history.everything) for entry in entries]
    reached: dict[str, int] = {}
    releases = history.everything
    while pending:
        entry, more = pending.pop()
        more &= ~reached.get(entry, 0)
        reached[entry] = reached.get(entry, 0) | more
        if more:
            for need, needing in history.needs(entry):
                inner = package_of(need.target.partition(".")[0]) == history.name
                if (inner or any(_is_same(need, item) for item in breaks)) and (
                    not oracle or holds(need.condition, oracle)
                ):
                    if inner:
                        pending += [(other, needing & more) for other in entries_of(need)]
                    else:
                        releases &= ~(needing & more)
    return releases


def _is_same(need: Need, item: Break) -> bool:
    if REQUIRE in (need.kind, item.kind):
        return need.kind == item.kind and item.provider in str(need.condition[-1]).replace("_", "-")
    if item.kind == KEYWORD:
        return need.target.rpartition(".")[2] == item.target.rpartition(".")[2] and item.keyword in need.keywords
    return f"{need.target}.".startswith(f"{item.target}.")


def cures(
    breaks: Sequence[Break], environment: Environment, observed: bool = False
) -> Iterator[tuple[History, int, int]]:
    """For each side whose history knows of the fault: that history, the release at fault, and the releases without it.

    Where the fault was `observed` in a log and the version is not known, the latest release with it is assumed.
    """
    for name in dict.fromkeys([breaks[0].user, breaks[0].provider]):
        history, package = history_of(name or ""), environment.packages.get(name or "")
        if history and (package or observed):
            own = name == breaks[0].provider
            cured = offering(history, breaks) if own else sparing(history, breaks, None if observed else environment)
            at = history.position(package) if package else (1 << (history.everything & ~cured).bit_length()) >> 1
            if at and cured and not cured & at:
                yield history, at, cured


def remedies(breaks: Sequence[Break], environment: Environment, observed: bool = False) -> list[Remedy]:
    """An exact range for each side, an upgrade before a downgrade, and then what a library itself asks for."""
    first, found = breaks[0], []
    what = first.keyword or first.target.rpartition(".")[2]
    what = f"`{what}`{' and the rest are' if breaks[1:] else ' is'}"
    for history, at, cured in cures(breaks, environment, observed):
        if history.name != first.provider and not observed:  # a release that replaces the provider proves nothing
            cured &= accepting(history, first.provider, environment)
        if not cured:
            continue
        nearest = history.nearest_run(cured, at)
        bounds, newer = history.ranges(nearest), nearest > at
        if history.name == first.provider:
            text = f"{first.user} accepts" if first.kind == REQUIRE else f"{what} in"
            text += f" {history.name} {history.ranges(cured).replace(' | ', ' and ')}."
        else:
            edge = bounds.split(",")[0].lstrip(">=") if newer else bounds.rpartition("<")[2]
            text = (
                f"{history.name} {'stops' if newer else 'starts'} needing {'them' if breaks[1:] else 'it'} at {edge}."
            )
        is_asked_for = first.kind == REQUIRE and history.name == first.provider
        found.append(((not newer, not is_asked_for), Remedy(text, install=(f"{history.name}{bounds}",))))
    return [remedy for _, remedy in sorted(found, key=lambda pair: pair[0])]
