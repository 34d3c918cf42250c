"""Follows an installed program from its entry point, up to the launch that it starts itself, if any."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ..core.model import Launch
from ..languages.python.index.installed import Installed
from .following import Followed, Follower
from .remembered import remembered

_ASSUMED_GPUS = (1, 2)


class EntryPoint(NamedTuple):
    module: str
    function: str
    file: str
    package: str | None


def entry_point(launch: Launch, installed: Installed) -> EntryPoint | None:
    module, function = installed.program(launch.program or "") or ("", "")
    found = installed.find(module) if module and installed.owner(module) else None
    return EntryPoint(module, function, found.source, installed.owner(module)) if found and found.source else None


def follow_program(launch: Launch, entry: EntryPoint, follower: Follower) -> Followed:
    name = str(launch.program)
    source = f"from {entry.module} import {entry.function.partition('.')[0]}\n{entry.function}()"

    def with_any_gpus(plain: bool) -> Followed:
        def once(gpus: int | None = None) -> Followed:
            return follower.source(launch, name, source, program=True, assumed_gpus=gpus, plain=plain)

        first = len(follower.readings)
        followed = once()
        if (followed.child and not plain) or not (followed.child or follower.readings[first].counted_unknown_gpus):
            return followed
        return _in_common({gpus: once(gpus) for gpus in _ASSUMED_GPUS}, launch, follower, plain)

    def follow() -> Followed:
        followed = with_any_gpus(plain=False)
        if follower.environment.interpreter or followed.refusals or followed.child:
            return followed
        # What a description leaves open may have kept the reading from the parser, or from the checks behind it.
        likely = with_any_gpus(plain=True).as_likely()
        return replace(
            likely, uses=followed.uses or likely.uses, late_imports=followed.late_imports + likely.late_imports
        )

    followed = remembered(follower, "program", launch, (), follow)
    # The options are the program's, whichever library's parser it uses.
    own = [replace(item, package=entry.package) if "Parser" in item.message else item for item in followed.refusals]
    return replace(followed, refusals=tuple(own))


def _in_common(outcomes: dict[int, Followed], launch: Launch, follower: Follower, plain: bool) -> Followed:
    """Programs start otherwise on one GPU than on several. With an unknown number, what holds for both counts."""
    whole = []
    for gpus, followed in outcomes.items():
        child = started_by(launch, followed)
        inner = follower.own_code(child, assumed_gpus=gpus * _processes(child), plain=plain) if child else Followed()
        whole.append(
            replace(
                followed,
                refusals=followed.refusals + inner.refusals,
                parsed=followed.parsed or inner.parsed,
                taken=followed.taken + inner.taken,
                late_imports=followed.late_imports + inner.late_imports,
            )
        )
    first, second = whole
    sites = {(item.site, tuple(item.blamed)) for item in second.refusals}
    refusals = tuple(item for item in first.refusals if (item.site, tuple(item.blamed)) in sites)
    imported = {item.dotted for item in second.late_imports}
    late = tuple(item for item in first.late_imports if item.dotted in imported)
    return replace(first, refusals=refusals, child=(), late_imports=late)


def _processes(launch: Launch) -> int:
    """Returns the processes on each node, since a machine that is assumed must have a GPU for each."""
    stated = launch.options.get("nproc_per_node")
    return stated.value if stated and type(stated.value) is int else 1


def started_by(launch: Launch, followed: Followed) -> Launch | None:
    """Returns the launch as it goes on in the command that the program runs."""
    from .launch.read import read_command

    for child in read_command(followed.child, {}) if followed.child else ():
        if child.script or child.module:
            return replace(
                launch,
                launcher=child.launcher,
                options=child.options,
                launcher_words=child.launcher_words,
                script=child.script,
                module=child.module,
                arguments=child.arguments,
                unresolved=child.unresolved,
                variables={**launch.variables, **child.variables},
            )
    return None
