"""Facts about the user's Python: what it imports, calls, subclasses and sets."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import takewhile

from ...core.model import Call, Location
from ...core.model.shown import show
from ...core.names import matches, within
from ...knowledge.libraries import loaders_of, module_of, started_package
from .base import Facts, Function, texts
from .values import Evidence, Fact, Items, Record, any_of, argument, truth

METHOD_FIELDS = ("parameters", "required", "variadic")
_METHOD = re.compile(r"trl\.(?:[a-z_]+\.)*([A-Z]{3}\w*?|Reward|OnlineDPO)(?:Trainer|Config)(?:\.\w+)?")


def _found(facts: Facts, things: Iterable[Fact]) -> Fact:
    """As a condition it rests on the best of the things found: one that the run certainly reaches, if any does."""
    adaptive = facts.run.code.adaptive
    items = tuple(
        sorted(things, key=lambda fact: (not fact.evidence[0].certain, fact.evidence[0].location in adaptive))
    )
    return Fact(Items(items, facts.run.code.complete), items[0].evidence if items else ())


def _thing(field: Callable[[str], Fact], text: str, location: Location, certain: bool) -> Fact:
    return Fact(Record(field), (Evidence(text, location, certain),))


def imports(facts: Facts, *modules: Fact) -> Fact:
    names, launch = texts(modules), facts.run.launch
    tops = {name.partition(".")[0] for name in names}
    found = [
        Fact(item.dotted, (Evidence(f"import of {item.dotted}", item.location, item.certain),))
        for item in facts.run.code.imports
        if item.module.partition(".")[0] in tops and any(within(item.dotted, name) for name in names)
    ]
    started = launch.module or (launch.program or "").replace("-", "_")
    if any(within(started, name) for name in names):
        found.append(Fact(started, (Evidence(f"the command runs {started}", launch.location),)))
    return _found(facts, found)


def uses(facts: Facts, package: Fact) -> Fact:
    loaders, launch = loaders_of(str(package.value)), facts.run.launch
    ways = [imports(facts, *(Fact(module_of(name)) for name in loaders))]
    if started_package(launch) in loaders:
        ways.append(Fact(True, (Evidence(f"the command runs {launch.program or launch.launcher}", launch.location),)))
    if "deepspeed" in loaders and truth((config := facts.setting("hf.deepspeed")).value):
        ways.append(config)
    return any_of(ways)


def _references(facts: Facts, *patterns: Fact) -> Fact:
    names = texts(patterns)
    found = [Fact(used[0], (Evidence(*used),)) for used in facts.references.matching(names)]
    return _found(facts, found) if found or not _trains_otherwise(facts, names) else Fact(Items((), True))


def _reads(facts: Facts, *patterns: Fact) -> Fact:
    names = texts(patterns)
    found = (item for item in facts.run.code.references if item.of_result and matches(item.name, names))
    return _found(facts, (Fact(item.name, (Evidence(item.name, item.location, item.certain),)) for item in found))


def calls(facts: Facts, *patterns: Fact) -> Fact:
    names = texts(patterns)
    found = facts.calls.matching(names)
    if not found and _trains_otherwise(facts, names):
        return Fact(Items((), True))
    return _found(facts, (_thing(partial(argument, call), show(call), call.location, call.certain) for call in found))


def only_names_device(facts: Facts, call: Call) -> bool:
    """Whether it puts nothing on the device: a gradient scaler, or a `torch.device` that no call is given."""
    if call.callee != "torch.device":
        return matches(call.callee, ["torch.**.GradScaler"])
    return facts.run.code.complete and call.callee not in facts.handed_on


def _trains_otherwise(facts: Facts, patterns: Sequence[str]) -> bool:
    """Whether they all name trl's classes for one method of training, while the run is seen to use another."""
    asked = [_METHOD.fullmatch(pattern) for pattern in patterns]
    used = {found[1].lower() for call in facts.calls.matching(["trl.**"]) if (found := _METHOD.fullmatch(call.callee))}
    if facts.run.launch.program:  # `swift sft`, or `stage: sft` in its config
        stage = facts.run.settings.get("hf.stage", ())
        used |= {"sft"} & {*facts.run.launch.words[1:3], *(str(setting.value) for setting in stage)}
    return bool(used) and all(found and found[1].lower() not in used for found in asked)


def _imports_before(facts: Facts, first: Fact, second: Fact) -> Fact:
    things = [(item.dotted, item.location, item.certain) for item in facts.run.code.imports]
    return _before(facts, things, lambda name, module: within(name, str(module.value)), first, second)


def _calls_before(facts: Facts, first: Fact, second: Fact) -> Fact:
    things = [(call.callee, call.location, call.certain) for call in facts.run.code.calls]
    return _before(facts, things, lambda name, pattern: matches(name, [str(pattern.value)]), first, second)


def _before(
    facts: Facts, things: list[tuple[str, Location, bool]], fits: Callable[[str, Fact], bool], first: Fact, second: Fact
) -> Fact:
    """Those that fit `first`, up to the earliest that fits `second`."""
    earlier = takewhile(lambda thing: not fits(thing[0], second), things)
    return _found(facts, (Fact(thing[0], (Evidence(*thing),)) for thing in earlier if fits(thing[0], first)))


def _assigns(facts: Facts, *patterns: Fact) -> Fact:
    found = []
    for item in facts.assignments.matching(texts(patterns)):
        text = f"{item.name.rpartition('.')[2]} = {show(item.value)}"
        found.append(Fact(item.value, (Evidence(text, item.location, item.certain),)))
    return _found(facts, found)


def _subclasses(facts: Facts, *patterns: Fact) -> Fact:
    names = texts(patterns)
    found = [cls for cls in facts.run.code.classes if any(matches(base, names) for base in cls.bases)]
    return _found(facts, (Fact(cls.name, (Evidence(f"class {cls.name}", cls.location, cls.used),)) for cls in found))


def _overrides(facts: Facts, base: Fact, *methods: Fact) -> Fact:
    found = []
    for cls in facts.run.code.classes:
        if any(matches(name, [str(base.value)]) for name in cls.bases):
            for name in texts(methods):
                if method := cls.methods.get(name):
                    fields = {
                        "parameters": Fact(list(method.parameters)),
                        "required": Fact(list(method.required)),
                        "variadic": Fact(method.variadic),
                    }
                    found.append(_thing(fields.__getitem__, f"{cls.name}.{name}", method.location, cls.used))
    return _found(facts, found)


FUNCTIONS = {
    "imports": Function(imports, "s+"),
    "uses": Function(uses, "p"),
    "references": Function(_references, "s+"),
    "reads": Function(_reads, "s+"),
    "calls": Function(calls, "s+", "calls"),
    "imports_before": Function(_imports_before, "ss"),
    "calls_before": Function(_calls_before, "ss"),
    "assigns": Function(_assigns, "s+"),
    "subclasses": Function(_subclasses, "s+"),
    "overrides": Function(_overrides, "ss+", "methods"),
}
