"""Facts about what was done to get around a library's fault. None of them is ever unknown."""

from __future__ import annotations

from ...core.cache import NO_CACHE
from ...core.model import UNKNOWN, Call, Symbol
from ...core.names import matches, within
from ...core.optional_files import read_optional_text
from ...languages.python.index.installed import installed_in
from .base import Facts, Function, Name, texts
from .code import calls
from .values import Fact, truth

_TRUE = ("1", "y", "yes", "true")  # as torch.load reads its variables


def patches(facts: Facts, *patterns: Fact) -> Fact:
    """Whether the script may replace one of these names: by an assignment, with `mock.patch` or in `sys.modules`."""
    names = texts(patterns)
    mocked = map(_patched_by, facts.calls.matching(["**.mock.patch", "**.mock.patch.object"]))
    modules = facts.run.code.stand_ins
    supplied = any(within(name, module) or name == f"sys.modules.{module}" for module in modules for name in names)
    replaced = supplied or bool(facts.assignments.matching(names))
    return Fact(replaced or any(matches(name, names) for name in mocked if name))


def _patched_by(call: Call) -> str:
    """The dotted name that this call replaces, or "" if it replaces none."""
    if matches(call.callee, ("unittest.mock.patch", "mock.patch")) and call.args and isinstance(call.args[0], str):
        return call.args[0]
    if matches(call.callee, ("unittest.mock.patch.object", "mock.patch.object")) and len(call.args) > 1:
        owner, attribute = call.args[:2]
        if isinstance(owner, Symbol) and isinstance(attribute, str):
            return f"{owner.name}.{attribute}"
    return ""


def _source(facts: Facts, module: Fact) -> str:
    """An installed module without its comment lines, or "" where there is none to read."""
    tree = installed_in(facts.environment, NO_CACHE)
    found = tree.find(str(module.value)) if tree else None
    text = read_optional_text(found.source) if found and found.source else ""
    return "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))


def _source_has(facts: Facts, module: Fact, *pieces: Fact) -> Fact:
    source = _source(facts, module)
    return Fact(any(piece in source for piece in texts(pieces)))


def _source_lacks(facts: Facts, module: Fact, *pieces: Fact) -> Fact:
    source = _source(facts, module)
    return Fact(bool(source) and not any(piece in source for piece in texts(pieces)))


def _may_set(facts: Facts, variable: str, values: tuple[str | None, ...]) -> bool:
    """Whether the variable has one of the values, or the run sets it to something that cannot be seen."""
    value = facts.variable(variable).value
    if value is UNKNOWN:
        return variable in facts.run.variables
    return (value.lower() if isinstance(value, str) else value) in values


def _trusts_checkpoints(facts: Facts) -> Fact:
    return Fact(
        _may_set(facts, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", _TRUE)
        or truth(calls(facts, Fact("torch.serialization.*safe_globals")).value) is True
        or patches(facts, Fact("torch.load"), Fact("torch.serialization._default_to_weights_only")).value
    )


def _slurm_hidden(facts: Facts) -> Fact:
    """Lightning sees no Slurm job if the job has an interactive shell's name or SLURM_NTASKS is gone."""
    named = facts.run.launch.slurm.get("job_name")
    if named and "SLURM_JOB_NAME" not in facts.run.variables:
        interactive = named.value in ("bash", "interactive")
    else:
        interactive = _may_set(facts, "SLURM_JOB_NAME", ("bash", "interactive"))
    tasks = facts.run.variables.get("SLURM_NTASKS") or facts.run.variables.get("*")
    removed = tasks is not None and tasks.value in (None, UNKNOWN)
    return Fact(interactive or removed or patches(facts, Fact("**.SLURMEnvironment.detect")).value)


NAMES = {"run.trusts_checkpoints": Name(_trusts_checkpoints), "slurm.hidden": Name(_slurm_hidden)}
FUNCTIONS = {
    "patches": Function(patches, "s+"),
    "source_has": Function(_source_has, "ss+"),
    "source_lacks": Function(_source_lacks, "ss+"),
}
