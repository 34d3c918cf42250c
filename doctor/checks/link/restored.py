"""Knows the names that are put back, by a library when it is imported or by the run itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...core.model import Environment, Run
from ...core.names import within
from ...core.needs import ATTRIBUTE
from ...core.versions import Match, parse_range
from ...knowledge.libraries import loaded_by, package_of
from ...knowledge.tables import table
from .walk import Break


def not_restored(breaks: Sequence[Break], run: Run, environment: Environment) -> list[Break]:
    """Leaves out those whose missing name the run supplies, or a library that it imports before the name is used."""
    supplied, assigned = run.code.stand_ins, {assignment.name for assignment in run.code.assignments}
    order = list(dict.fromkeys(imported.module.partition(".")[0] for imported in run.code.imports))
    return [
        item
        for item in breaks
        if item.target not in assigned
        and not any(within(item.target, name) or within(name, item.target) for name in supplied)
        and not _is_put_back(item, order, environment)
    ]


def _is_put_back(item: Break, order: list[str], environment: Environment) -> bool:
    first = item.link.chain[0]
    root = first.target.partition(".")[0]
    at_import = first.kind != ATTRIBUTE and root in order  # an attribute is used after the imports
    earlier = order[: order.index(root) + 1] if at_import else [*order, root]
    loaded = {name for top in earlier for name in (package_of(top), *loaded_by(package_of(top)))}
    return any(
        item.target in entry["names"] and entry["by"] in loaded and _may_hold(entry["packages"], environment)
        for entry in table("libraries")["restored"]
    )


def _may_hold(ranges: Mapping[str, str], environment: Environment) -> bool:
    for name, text in ranges.items():
        package = environment.packages.get(name)
        if package is None or parse_range(text).match(package.release) is Match.NO:
            return False
    return True
