"""The releases of an old project's own time, and the packages that it lacks: where a plan starts from."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from ...checks import requirements
from ...checks.pins import requirement_for
from ...core.model import Environment, Package, Run
from ...knowledge.hardware.builds import SAME_BUILD
from ...knowledge.history.library import History, history_of, newest, numbers_in
from ...knowledge.libraries import listed, loaded_by, package_of
from .changes import Change, Move, Planning, day_of, move_for

_OLD = timedelta(days=365)
_ROUNDS = 6  # of following requirements, which go no deeper in the stack


def day_of_project(runs: Sequence[Run], environment: Environment) -> str | None:
    """Returns the day of its last commit, or else of its newest exact pin, if that was long ago."""
    pinned = [item for item in environment.declared if item.specifier and item.specifier.startswith("==")]
    days = [day_of(Package(item.name, str(item.specifier)[2:])) for item in pinned]
    day = (_last_commit(runs[0]) if runs else None) or max(filter(None, days), default=None)
    return day if day and date.fromisoformat(day) < date.fromisoformat(newest()["date"]) - _OLD else None


def _last_commit(run: Run) -> str | None:
    with contextlib.suppress(OSError, ValueError, IndexError, subprocess.TimeoutExpired):
        command = ["git", "-C", run.launch.folder, "rev-list", "--max-count=1", "--timestamp", "HEAD", "--", "."]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10).stdout
        return date.fromtimestamp(int(answer.split()[0])).isoformat()
    return None


def imported_packages(runs: Sequence[Run]) -> set[str]:
    return {package_of(item.module.partition(".")[0]) for run in runs for item in run.code.imports}


def lacking(runs: Sequence[Run], environment: Environment) -> Iterator[Move]:
    """Yields what the project declares and the environment lacks, where the run imports it or the stack may."""
    tops = {item.module.partition(".")[0] for run in runs for item in run.code.imports if not item.certain}
    declared = {item.name for item in environment.declared}
    unbuilt = listed("stack") & listed("compiled")  # optional as a rule, and apt to fail to build
    for top in sorted(tops | (declared & listed("foundations"))):
        wanted = requirement_for(top, environment)
        move = move_for(wanted) if wanted else None
        if move and move.name in declared - unbuilt and environment.installed(move.name) is False:
            yield move


def releases_of(day: str, planning: Planning, roots: set[str]) -> dict[str, Change]:
    """Returns the last releases by that day of the `roots` and of all that they require. torch stays, if it can."""
    environment = planning.environment
    roots = {name for root in roots for name in (root, *loaded_by(root))} | {"setuptools"}
    roots = {name for name in roots if environment.installed(name)}
    staying = [name for name in (*SAME_BUILD, "xformers", *planning.keep) if name in environment.packages]
    changes: dict[str, Change] = {}
    for _ in range(_ROUNDS):
        planned = planning.after(changes)
        names = requirements.with_dependencies(roots, planned)
        # The wishes of a release that is yet to be replaced do not count.
        settled = [name for name in names & planned.packages.keys() if (day_of(planned.packages[name]) or "z") <= day]
        required = list(_required_by(sorted({*staying, *changes, *settled}), planned))
        wishes = [*required, *((item.name, item.specifier or "") for item in environment.declared)]
        chosen = {}
        for name in sorted(names - {*staying, *SAME_BUILD, *planning.keep, *planning.by_url}):
            history = history_of(name)
            if history and environment.installed(name) is not None:
                specifiers = [specifier for other, specifier in wishes if other == name]
                chosen.update(_timely(history, specifiers, day, planning))
        if chosen == changes:
            break
        changes = chosen
    return changes


def _required_by(names: list[str], planned: Environment) -> Iterator[tuple[str, str]]:
    for name in names:
        for other, requirement in requirements.needs_of(planned.packages[name], planned):
            yield other, str(requirement.specifier)


def _timely(history: History, specifiers: list[str], day: str, planning: Planning) -> dict[str, Change]:
    """Leaves a release that is old enough as it is. A specifier that nothing meets is passed over."""
    releases = planning.installable(history)
    for specifier in specifiers:
        releases = releases & history.satisfying(specifier) or releases
    installed = planning.environment.packages.get(history.name)
    at = history.position(installed) if installed else 0
    if not releases or (at and at & releases == at and str(day_of(installed)) <= day):
        return {}
    if installed and not at and not history.is_past(installed):
        return {}  # older than the history, or a build of its own
    return {history.name: Change(history.name, history.versions[history.last_by(day, numbers_in(releases))])}
