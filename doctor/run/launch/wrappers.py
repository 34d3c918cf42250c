"""Commands that start another command: `env`, `nohup`, `srun`, `mpirun`, `uv run`, containers and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from ...core.model import Launch, Setting
from ...knowledge.tables import table
from ...languages.shell.state import State
from ...languages.shell.words import NAME, Word, hole, opaque, shown
from .launchers import launcher_options
from .managers import enter_managed
from .options import HIDDEN, Option, command_name, grammar, is_runnable, read_options, settings
from .slurm import schedule

_ASSIGNMENT = re.compile(rf"{NAME}=")
_QUOTED_LAUNCH = re.compile(r"(?:^|[;&] *)(?:python[\d.]*|torchrun|deepspeed|accelerate launch) [^;&]{0,2000}?\.py\b")
_MIB_IN = {"": 2**-20, "k": 2**-10, "m": 1, "g": 1024}
_MAX_OPTIONS = 100  # words between a launcher and its script


def unwrap(words: Sequence[Word], state: State) -> list[Word] | None:
    """The command inside the first wrapper, whose effects go into `state`. None if there is no wrapper."""
    if _ASSIGNMENT.match(words[0].text):
        count = next((index for index, word in enumerate(words) if not _ASSIGNMENT.match(word.text)), len(words))
        for word in words[:count]:
            state.export(word)
        return list(words[count:])
    if opaque(words[0].text) and len(words) > 1 and command_name(words[1]):  # $PROFILER torchrun ...
        why = "its value is not known here, so the command was read without it; set the variable"
        state.note(f"the prefix {shown(words[0].text)}", words[0].location, why)
        return list(words[1:])
    name = command_name(words[0])
    if name is None or grammar(name)["kind"] not in ("wrapper", "manager", "container"):
        return None
    entry, rest = grammar(name), list(words[1:])
    label = words[0].basename
    leading: list[Option] = []
    if "subcommands" in entry:
        if entry["kind"] == "manager" and rest and rest[0].text.startswith("-"):  # uv --quiet run
            position = next((index for index, word in enumerate(rest) if word.text in entry["subcommands"]), 0)
            leading, rest = read_options(name, rest[:position])[0], rest[position:]
        if not rest or rest[0].text not in entry["subcommands"]:
            return None
        label += f" {rest.pop(0).text}"
    options, rest = read_options(name, rest)
    options = [*leading, *options]
    rest = rest[entry.get("operands", 0) :]
    if entry["kind"] == "container":  # their options are too many to list, so look for what is run
        rest = next((rest[index:] for index, word in enumerate(rest) if is_runnable(word)), [])
    if entry.get("isolated"):
        state.values, state.exports, state.inherited, state.venv = {}, {}, {}, None
    if entry["kind"] == "container":
        state.elsewhere(label, words[0].location)
    if name == "docker" and label.endswith(" run"):
        state.container = _container(options, words[0])
    if any(option.name == "module" for option in options):  # uv run -m
        rest = [Word("python", words[0].location), Word("-m"), *rest]
    _apply(name, options, state)
    if entry["kind"] == "manager":
        enter_managed(name, Word(label, words[0].location), options, rest, state)
    return [] if any(option.name == "describe" for option in options) else rest


def _container(options: Sequence[Option], docker: Word) -> dict[str, Setting]:
    """Returns the GPUs and the shared memory that `docker run` gives its container, where it limits them."""
    stated, limits = settings(options), {}
    if "gpus" in stated and "privileged" not in stated:  # a privileged container gets every device
        text = str(stated["gpus"].value).strip("\"'")
        count = int(text) if text.isdecimal() else text.count(",") + 1 if re.fullmatch(r"device=[\d,]+", text) else 0
        limits.update({"gpus": replace(stated["gpus"], value=count)} if count else {})
    shared = HIDDEN in (option.name for option in options) or "ipc" in stated
    shared |= any("/dev/shm" in option.setting.spelling for option in options)
    size = stated.get("shm_size", Setting("64m", "docker run without --shm-size", docker.location))
    found = re.fullmatch(r"(?i)(\d{1,12}(?:\.\d+)?)([kmg]?)b?", str(size.value))
    if found and not shared:
        limits["shm_mib"] = replace(size, value=int(float(found[1]) * _MIB_IN[found[2].lower()]))
    return limits


def _apply(name: str, options: Sequence[Option], state: State) -> None:
    if name in ("srun", "salloc"):
        schedule("srun" if name == "srun" else "sbatch", options, state)
        return
    if name == "mpirun":
        state.outer = Launch(launcher=name, options=launcher_options(name, options, state))
    for option in options:
        if option.name == "ignore_environment":
            for variable in (*state.inherited, *state.exports):
                state.unset(Word(variable, option.setting.location), "env -i drops")
        elif option.value and option.name == "unset":
            state.unset(option.value, "env -u")
        elif option.value and option.name == "env" and "=" in option.value.text:
            state.export(option.value)
        elif option.value and option.name == "chdir":
            state.enter(option.value)


def behind_unknown_wrapper(words: Sequence[Word], state: State) -> list[Word] | None:
    """The Python launch among the arguments of a program that is not in the table, if they plainly hold one."""
    data, wrapper = table("launchers"), words[0]
    if wrapper.text.endswith(".py") or opaque(wrapper.basename) or command_name(wrapper):
        return None
    if wrapper.basename in data["programs"] or wrapper.basename in data["run_nothing"]:
        return None
    inner = _launch_among(words[1:])
    if inner is None:
        return None
    if wrapper.basename not in data["keep_the_environment"]:
        state.elsewhere(wrapper.text, wrapper.location)
    state.outer = state.outer or Launch()  # it may start any number of processes
    return _with_items(inner, words) if wrapper.basename in ("find", "parallel", "xargs") else inner


def _with_items(command: Sequence[Word], whole: Sequence[Word]) -> list[Word]:
    """Such a program puts each of its items in place of `{}`, or of the text after -I, or else at the end."""
    options = " ".join(word.text for word in whole[: len(whole) - len(command)])
    named = re.search(r" -I ?(\S+)", options)
    mark = re.compile(re.escape(named[1]) if named else r"\{\d*[./]*\}")
    kept = list(takewhile(lambda word: word.text not in (";", "+", ":::"), command))
    if not any(mark.search(word.text) for word in kept):
        return [*kept, Word(hole("$@"), whole[0].location)]
    return [replace(word, text=mark.sub(lambda _: hole("$item"), word.text)) for word in kept]


def _launch_among(words: Sequence[Word]) -> list[Word] | None:
    for index, word in enumerate(words):
        if _QUOTED_LAUNCH.search(word.text):  # ssh node "python train.py"
            return [Word("bash", word.location), Word("-c", word.location), word]
        name = command_name(word)
        kind = grammar(name)["kind"] if name else None
        following = [later.text for later in words[index + 1 : index + _MAX_OPTIONS]] if name else []
        if kind == "shell" and following and following[0].endswith(".sh"):
            return list(words[index:])
        starts_python = kind == "launcher" or name in ("srun", "mpirun") or kind == "manager"
        if starts_python and _names_code(following):
            return list(words[index:])
    return None


def _names_code(texts: Sequence[str]) -> bool:
    """Whether the arguments hold a script, or `-m` with a module that may train."""
    if "-m" in texts[:-1]:
        return texts[texts.index("-m") + 1] not in table("launchers")["housekeeping_modules"]
    return any(text.endswith(".py") for text in texts)
