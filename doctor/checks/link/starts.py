"""Where the walk starts: what the run certainly needs from libraries, or else each library's main entry points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core import looks
from ...core.model import Call, Environment, Location, Run, Setting
from ...core.names import matches, within
from ...core.needs import ATTRIBUTE, CALL, MODULE, NAME, Need
from ...knowledge.libraries import listed, module_of, relevant, started_package
from ...knowledge.tables import table
from ...languages.python.interpreter.project import find_module
from .provider import Provider

_STRICT_PARSERS = ("transformers.HfArgumentParser.parse_*", "trl.TrlParser.parse_*")
_LENIENT = ("return_remaining_strings", "allow_extra_keys", "fail_with_unknown_args")


@dataclass(frozen=True)
class Origin:
    """How the script states a need."""

    places: tuple[Location, ...] = ()  # the local imports that lead there, then the place itself
    spelling: str = ""
    typed: bool = False  # it stands on the command line
    assumed: bool = False  # an entry point, which no script was seen to use
    likely: bool = False  # the run gets to it on most machines


def entry_modules(environment: Environment) -> list[str]:
    return sorted(map(module_of, listed("stack") & environment.packages.keys()))


def entry_points(environment: Environment, provider: Provider) -> dict[Need, Origin]:
    needs = []
    for module in entry_modules(environment):
        if provider.owner(module):
            needs.append(Need(MODULE, module))
        if provider.owner(module):
            for entry in table("link")["entries"].get(module, ()):
                name = f"{module}.{entry.rstrip('()')}"
                if not provider.lacks(name, module=False):
                    needs += [Need(NAME, name), Need(CALL, name)] if entry.endswith("()") else [Need(NAME, name)]
    return dict.fromkeys(needs, Origin(assumed=True))


def script_needs(run: Run, provider: Provider) -> dict[Need, Origin]:
    needs = _stated_needs(run, provider)
    started = started_package(run.launch)
    if started and provider.owner(module_of(started)):
        needs.setdefault(Need(MODULE, module_of(started)), Origin())
    for item in run.late_imports:
        origin = Origin(item.via, likely=not item.certain)
        targets = [(MODULE, item.module), (NAME, item.dotted)] if item.name else [(MODULE, item.module)]
        for kind, target in targets:
            needs.setdefault(Need(kind, target, line=item.location.line, module=item.importer), origin)
    own = {top for top in {need.target.partition(".")[0] for need in needs} if may_be_own(top, run)}
    return {need: start for need, start in needs.items() if need.target.partition(".")[0] not in own}


def _stated_needs(run: Run, provider: Provider) -> dict[Need, Origin]:
    code, needs = run.code, {}
    if run.launch.module and not code.files and provider.owner(run.launch.module):
        needs[Need(MODULE, run.launch.module)] = Origin()
    patched = any(item.module.partition(".")[0] in table("link")["patchers"] for item in code.imports)
    assigned = {item.name for item in code.assignments}
    for item in code.imports:
        if item.certain:
            start = Origin((*item.via, item.location))
            needs.setdefault(Need(MODULE, item.module), start)
            if item.name and item.dotted not in assigned:
                needs.setdefault(Need(NAME, item.dotted), start)
    if patched:
        return needs
    for reference in code.references:
        if reference.certain and not reference.of_result and reference.name not in assigned:
            needs.setdefault(Need(ATTRIBUTE, reference.name), Origin((reference.location,)))
    for call in code.calls:
        if call.certain and provider.owner(call.callee) and not {call.callee, f"{call.callee}.__init__"} & assigned:
            for need, start in _of_call(call, run, provider):
                needs.setdefault(need, start)
    return needs


def may_be_own(top: str, run: Run) -> bool:
    """Whether the project has a module of that name above the script. Tools such as pytest put its root on the path."""
    if top in map(module_of, relevant()):  # a folder called `datasets` or `wandb` holds no code
        return False
    above = [folder for file in run.code.files[:1] for folder in list(Path(file).absolute().parents)[:4]]
    root = next((index for index, folder in enumerate(above) if looks.exists(folder / ".git")), len(above))
    folders = {Path(run.launch.folder), *above[: root + 1]}
    # A plain folder of that name counts only if it has what is imported from it.
    inner = {".".join(item.module.split(".")[:2]) for item in run.code.imports if within(item.module, top)}
    names = [f"{top}.__init__", *(inner or [top])]
    return any(looks.isfile(folder / f"{top}.py") for folder in folders) or any(
        find_module(name, list(map(str, folders))) for name in names
    )


def _of_call(call: Call, run: Run, provider: Provider) -> Iterator[tuple[Need, Origin]]:
    callee, keywords = call.callee, dict(call.keywords)
    if matches(callee, ["*lightning.LightningCLI"]) and call.direct and "trainer_class" not in keywords:
        trainer = f"{callee.partition('.cli.')[0].replace('.utilities', '')}.Trainer"
        stated = {
            name.partition(".")[2]: found[0] for name, found in run.settings.items() if name.startswith("lightning.")
        }
        yield from _keywords(trainer, {name: item for name, item in stated.items() if "." not in name}, call)
    elif not call.direct:
        keywords = _flags_that_nothing_takes(call, run, provider)
    if call.direct or callee.rpartition(".")[2][:1].isupper():
        yield Need(CALL, callee), Origin((call.location,))
        yield from _keywords(callee, keywords, call)


def _keywords(callee: str, keywords: dict[str, Setting], call: Call) -> Iterator[tuple[Need, Origin]]:
    for name, setting in keywords.items():
        if setting.certain and setting.handed is True and not setting.default:
            origin = Origin((setting.location or call.location,), setting.spelling, typed=not setting.location)
            yield Need(CALL, callee, (name,), follow=False), origin


def _flags_that_nothing_takes(call: Call, run: Run, provider: Provider) -> dict[str, Setting]:
    """A parser hands what the script's own dataclasses leave over to all of its library dataclasses together."""
    together = [other for other in run.code.calls if other.location == call.location] if call.keywords else []
    parser = next((other for other in together if matches(other.callee, _STRICT_PARSERS)), None)
    classes = [other.callee for other in together if not other.direct and other.callee.rpartition(".")[2][:1].isupper()]
    if not parser or len(parser.args) > 1 or any(name in parser.keywords for name in _LENIENT):
        return {}
    fields = {name for callee in classes for name in provider.alternatives(callee, keyword=True)}
    return {
        name: setting
        for name, setting in call.keywords.items()
        if all(provider.rejects(callee, name) for callee in classes)
        and not any(field.startswith(name) or field == f"no_{name}" for field in fields)  # argparse takes a prefix
    }
