"""Slurm's options, from `#SBATCH` lines and command lines, and the variables that a job gets from them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace

from ...core.model import UNKNOWN, Location, Setting
from ...knowledge.tables import table
from ...languages.shell.state import State
from ...languages.shell.words import Word, hole
from .launchers import launcher_options
from .options import Option, read_options, typed

_RANKS = ("SLURM_PROCID", "SLURM_NODEID")


def directives(text: str, start: Location | None) -> list[Option]:
    """The `#SBATCH` lines. sbatch stops looking at the first command, and expands no variable in them."""
    options: list[Option] = []
    parts = False  # a heterogeneous job has several, each with its own allocation
    for number, line in enumerate(text.split("\n"), start.line or 1 if start else 1):
        if line.strip() and not line.lstrip().startswith("#"):
            break
        if line.startswith("#SBATCH"):
            try:
                texts = shlex.split(line[len("#SBATCH") :], comments=True)
            except ValueError:
                texts = line.split()[1:]
            parts |= bool({"hetjob", "packjob"}.intersection(texts))
            words = [Word(text, Location(start.file, number) if start else None) for text in texts]
            options += read_options("sbatch", words)[0]
    if parts:
        counts = set(table("launchers")["slurm_variables"].values()) | {"gres"}
        return [_unknown(option) if option.name in counts else option for option in options]
    return options


def _unknown(option: Option) -> Option:
    return replace(option, setting=replace(option.setting, value=UNKNOWN))


def _variables() -> dict[str, str]:
    """Slurm's variables with the option that each stands for. Of two for one option, srun obeys the later."""
    return {**table("launchers")["slurm_variables"], "SLURM_JOB_NAME": "job_name"}


def _exported_options(state: State) -> dict[str, Setting]:
    """srun takes its defaults from Slurm's variables, so a job script that changes them changes the step."""
    options = {}
    for variable, name in _variables().items():
        if setting := state.exports.get(variable):
            options[name] = replace(setting, value=typed(setting.value)) if isinstance(setting.value, str) else setting
    return options


def schedule(scheduler: str, options: Sequence[Option], state: State) -> None:
    """Enter a job or, for srun, a step of the job that `state` is already in."""
    given = launcher_options(scheduler, options, state)
    state.slurm = {**state.slurm, **_exported_options(state), **given} if scheduler == "srun" else given
    for variable, name in _variables().items():
        if name in state.slurm:  # Slurm sets it anew for the job or step
            state.exports.pop(variable, None)
    state.scheduler = scheduler
    for variable in _RANKS:  # the batch script runs once, on the first node; each task of a step has its own
        state.values[variable] = ("0",) if scheduler == "sbatch" else (hole(f"${variable}"),)
    state.values.setdefault("SLURM_SUBMIT_DIR", (os.path.abspath(state.folder),))
    for variable, name in table("launchers")["slurm_variables"].items():
        if name in state.slurm and isinstance(state.slurm[name].value, int):
            state.values[variable] = (str(state.slurm[name].value),)
    last = {option.name: option.value for option in options if option.value}
    if "chdir" in last:
        state.enter(last["chdir"])
    if "export" in last:
        for item in last["export"].text.split(","):
            if "=" in item:
                state.export(Word(item, last["export"].location))
    if "container" in last or "container_image" in last:
        state.elsewhere(f"{scheduler} --container", (last.get("container") or last["container_image"]).location)
