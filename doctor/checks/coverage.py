"""What the checks could not cover, and how to supply it. Unknown is not healthy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..core.model import Environment, Finding, Run, Unchecked
from ..core.versions import release
from ..knowledge.history.library import history_of, newest
from ..knowledge.libraries import listed
from ..knowledge.rules import Rule
from .facts import Facts
from .facts.machine import trains_elsewhere
from .interface import Check

# Rules name these too, but any Python project may have them.
_GENERAL = """antlr4-python3-runtime av click dill fsspec jsonargparse matplotlib mkl moviepy mpi4py numba numpy
    packaging pandas pillow pip protobuf pyarrow pydantic pyyaml requests requests-toolbelt rich ruamel-yaml scipy
    setuptools typing-extensions urllib3 wheel yapf"""


def is_examined(environment: Environment, rules: Mapping[str, Rule]) -> bool:
    """Whether there is anything to judge: an ML package's version, or the accelerators that a paste describes."""
    if environment.interpreter is None and (environment.machine.accelerators or environment.machine.driver):
        return True
    if environment.recorded and environment.recorded.findings:
        return True
    versioned = {name for name, package in environment.packages.items() if package.version or package.release}
    versioned.difference_update(_GENERAL.split())
    return bool(versioned & listed("stack")) or any(versioned.intersection(rule.names) for rule in rules.values())


class Coverage(Check):
    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterator[Unchecked]:
        yield from self.environment.unchecked
        yield from facts.run.unchecked
        if trains_elsewhere(facts):
            why = "the job runs on another node; run envdoctor inside the job to check them"
            yield Unchecked("the GPUs and driver", why)

    def at_end(self, earlier: Sequence[Finding]) -> Iterator[Unchecked]:
        yield from _unknown_releases(self.environment)
        if not is_examined(self.environment, self.context.rules):
            yield _nothing_examined(self.environment)


def _nothing_examined(environment: Environment) -> Unchecked:
    if environment.interpreter:
        return Unchecked("ML packages", "this environment has none; point at another with --python PATH")
    return Unchecked("ML packages", "the input gives the version of none; add a pip freeze of the training environment")


def _unknown_releases(environment: Environment) -> Iterator[Unchecked]:
    said = {word.rstrip(",") for item in environment.unchecked for word in item.what.split()}
    for name in sorted(listed("stack") & environment.packages.keys()):
        text = environment.packages[name].version
        version, last = release(text), release(newest()["versions"].get(name))
        if not text and name in said:
            continue  # its reader has said that it has no exact pin
        if version is None:
            yield Unchecked(name, f"its version is {'not one that can be compared' if text else 'not given'}")
        elif last and version.compare(last) == {1}:
            yield Unchecked(
                f"{name} {text}", f"newer than the history of {newest()['date']}, which knows it up to {last}"
            )
        elif (
            last
            and not environment.interpreter
            and (history := history_of(name))
            and not history.position(environment.packages[name])
        ):
            yield Unchecked(
                f"what {name} {text} offers and needs", "this release is not in the history, which starts in 2021"
            )


def undecided_line(count: int, environment: Environment, runs: Sequence[Run]) -> Unchecked | None:
    if not count:
        return None
    if not environment.all_packages:
        how = "add a pip freeze"
    elif not runs:
        how = "name your script"
    elif not any(run.launch.words for run in runs):
        how = "give the launch line"
    elif environment.machine.accelerators is None and not environment.interpreter:
        how = "add nvidia-smi's output"
    else:
        how = "known only at run time"
    return Unchecked(f"{count} rules" if count > 1 else "1 rule", how)
