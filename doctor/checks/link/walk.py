"""The checker: follows needs from the script's through the libraries', and reports those that are not met."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ...core.conditions import Condition, Oracle, holds
from ...core.needs import CALL, MODULE, NAME, REQUIRE, Need
from ...knowledge.libraries import package_of
from ...knowledge.oracle import split_atom
from .provider import Provider

KEYWORD, PACKAGE = "keyword", "package"
MAX_CALL_DEPTH = 4


@dataclass(frozen=True, eq=False)
class Link:
    """A need, and the chain of needs that led to it."""

    need: Need
    parent: Link | None = None
    calls: int = 0  # how many of them are calls

    @property
    def chain(self) -> list[Need]:
        return [*(self.parent.chain if self.parent else ()), self.need]


@dataclass(frozen=True)
class Break:
    kind: str  # PACKAGE, MODULE, NAME, KEYWORD or REQUIRE
    target: str  # what is missing, the callee, or the requirement
    user: str | None  # the package that needs it; None for the script
    provider: str
    link: Link
    keyword: str = ""

    @property
    def name(self) -> str:
        """The missing name or argument by itself."""
        return self.keyword or self.target.rpartition(".")[2]


class Walk:
    def __init__(self, provider: Provider, oracle: Oracle) -> None:
        self.provider = provider
        self.oracle: Oracle = lru_cache(maxsize=None)(oracle)
        self._holds = lru_cache(maxsize=None)(lambda condition: holds(condition, self.oracle))
        self._expanded: dict[Hashable, tuple[list[Need], list[tuple[Need, Hashable]]]] = {}

    def breaks(self, needs: Iterable[Need], overridden: Collection[str] = ()) -> list[Break]:
        """`overridden` names the methods that the script's subclasses replace."""
        crossing = []
        pending: deque[tuple[Hashable, Link]] = deque()
        seen: set[Hashable] = set()
        for need in needs:
            link = Link(need, calls=need.kind == CALL)
            crossing.append(link)
            pending += [(unit, link) for unit in self._units(need)]
        while pending:
            unit, parent = pending.popleft()
            if unit in seen:
                continue
            seen.add(unit)
            outward, onward = self._expand(unit)
            crossing += [Link(need, parent) for need in outward]
            for need, inner in onward:
                calls = parent.calls + (need.kind == CALL)
                replaced = need.kind == CALL and need.target.rpartition(".")[2] in overridden
                if inner not in seen and calls <= MAX_CALL_DEPTH and not replaced:
                    pending.append((inner, Link(need, parent, calls)))
        # Names are checked last, when it is known what the walked modules add to others.
        return [found for link in crossing for found in self._check(link)]

    def _units(self, need: Need) -> list[Hashable]:
        if not need.follow:
            return []
        return [unit for unit, condition in self.provider.runs(need) if not condition or self._holds(condition)]

    def _expand(self, unit: Hashable) -> tuple[list[Need], list[tuple[Need, Hashable]]]:
        """The unit's needs on other packages, and the units that it runs."""
        if unit not in self._expanded:
            owner = self.provider.owner
            needs = [
                need
                for need in self.provider.needs(unit)
                if (need.kind in (MODULE, REQUIRE) or owner(need.target))  # the standard library is not checked
                and (not need.condition or self._holds(need.condition))
            ]
            outward = [need for need in needs if need.kind == REQUIRE or owner(need.target) != owner(need.module)]
            onward = {inner: need for need in reversed(needs) for inner in self._units(need)}
            self._expanded[unit] = outward, [(need, inner) for inner, need in reversed(onward.items())]
        return self._expanded[unit]

    def _check(self, link: Link) -> Iterator[Break]:
        need = link.need
        user, top = self.provider.owner(need.module) if need.module else None, need.target.partition(".")[0]
        if need.kind == REQUIRE:
            package, requirement = self._unmet(need.condition)
            if package and package != user:
                yield Break(REQUIRE, need.target or requirement, user, package, link)
            return
        owner = self.provider.owner(need.target)
        if need.kind == MODULE and self.oracle(f"import:{top}") is False:
            yield Break(PACKAGE, top, user, package_of(top), link)
        elif owner and need.kind == CALL:
            rejected = [keyword for keyword in need.keywords if self.provider.rejects(need.target, keyword)]
            yield from (Break(KEYWORD, need.target, user, owner, link, keyword) for keyword in rejected)
        elif owner and (missing := self.provider.lacks(need.target, need.kind == MODULE)):
            yield Break(need.kind if need.kind == MODULE else NAME, missing, user, owner, link)

    def _unmet(self, condition: Condition) -> tuple[str, str]:
        """The package whose check made a library raise, and the requirement that would have passed it."""
        way = next(way for way in condition[-1] if self._holds(((way,),)))
        package, operator, bound = split_atom(way[-1].lstrip("!"))
        if package == "python" or ":" in package or not (operator or way[-1].startswith("!")):
            return "", ""
        opposite = {">=": "<", ">": "<=", "==": "!="}
        return package, f"{package}{operator if way[-1].startswith('!') else opposite[operator]}{bound}"
