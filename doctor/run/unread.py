"""The configs and overrides that a run names and that no reader took in."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator

from ..core import looks
from ..core.credentials import is_credential
from ..core.model import UNKNOWN, Launch, Run, Setting, Unchecked
from ..knowledge.variables import is_listed
from .configs import SUFFIXES, meant_by
from .flags import CommandLine, Flag

_ALWAYS_CONFIGS = (".yaml", ".yml", ".toml", ".gin", ".jsonnet", ".hjson", ".cfg", ".ini")  # JSON may be data
_TAKES_A_CONFIG = re.compile(r"((ds|deepspeed)_)?(config|cfg|conf|recipe)s?(_(file|path|dir))?|deepspeed")
_SPEAKS_OF_CONFIG = re.compile(r"conf|cfg|args|param")
_WRITES = re.compile(r"(^|_)(out|output|save|dump|log)(_|$)")
_OVERRIDE = re.compile(r"(\+{0,2}|~)[A-Za-z_][\w./@-]*=.*|~[A-Za-z_][\w.]*", re.DOTALL)
_VARIABLE, _COMPUTED = re.compile(r"\$(?:\{(?=\w+(?:\}|:?\?)))?([A-Za-z]\w*)"), re.compile(r"\$\(|`")
_SET_BY_THE_SHELL = ("BASHPID", "HOSTNAME", "PPID", "RANDOM", "SECONDS", "UID")
_SHOWN = 4  # names in one line


def configs_read(run: Run) -> list[str]:
    """The config files from which the run has a setting."""
    files = (setting.location.file for setting in _statements(run) if setting.location)
    loaded = [name for name in run.taken if "=" not in name and not _OVERRIDE.fullmatch(name)]
    return list(
        dict.fromkeys([*(os.path.normpath(file) for file in files if file.lower().endswith(SUFFIXES)), *loaded])
    )


def unread(run: Run, line: CommandLine, parsed: bool, claimed: Collection[str]) -> Iterator[Unchecked]:
    """`parsed` says that a parser of the script's was seen to take the command line. Else only the `claimed` were."""
    yield from _configs(run, line)
    if not run.code.files:
        return  # another line says that the program's code was not read
    spellings = {setting.spelling for setting in _statements(run)}
    overrides = [
        word.partition("=")[0] for word in _loose_words(line) if _OVERRIDE.fullmatch(word) and word not in run.taken
    ]
    if not parsed:
        for flag in line.flags:
            seen = flag.setting(None).spelling in spellings or flag.words[0] in run.taken or flag.option in claimed
            if not seen and not any(_is_config(flag, value) for value in flag.values):
                overrides.append(flag.option)
    if overrides:
        names = list(dict.fromkeys(overrides))
        shown = ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if names[_SHOWN:] else "")
        yield Unchecked(f"the arguments {shown}", f"what {run.code.files[0]} makes of them was not read")
    yield from _unknown_words(run, line)
    for word in line.words if run.launch.program and not run.launch.script else ():
        if isinstance(word, str) and word.endswith(".py") and not _is_config(None, word):
            yield Unchecked(word, f"{run.launch.program} is given this script, but was not seen to start it")


def _unknown_words(run: Run, line: CommandLine) -> Iterator[Unchecked]:
    launch = run.launch
    if launch.words and launch.unresolved and line.open:
        names = re.findall(r"\$\{?([@*]|\w+)", " ".join(launch.arguments[index] for index in sorted(launch.unresolved)))
        source = ", ".join([f"${name}" for name in dict.fromkeys(names) if name != "_"][:_SHOWN]) or "a computed value"
        how = "; give the script's own after `-- bash SCRIPT`" if {"@", "*", "1"}.intersection(names) else ""
        yield Unchecked(f"some arguments of {run.name}", f"they come from {source}, which is not known here{how}")
    elif unset := _unset_variables(launch):
        yield Unchecked(f"the value of {', '.join(unset[:_SHOWN])}", "the launch uses it, but it is not known here")


def _unset_variables(launch: Launch) -> list[str]:
    """Under a scheduler the job has variables that this shell lacks."""
    words = [launch.arguments[index] for index in sorted(launch.unresolved)]
    words += [setting.spelling for setting in launch.options.values() if setting.value is UNKNOWN]
    names = (name for word in words if not _COMPUTED.search(word) for name in _VARIABLE.findall(word))
    kept = (name for name in names if not is_credential(name) and not is_listed(name, "launched"))
    return [] if launch.scheduler else [f"${name}" for name in dict.fromkeys(kept) if name not in _SET_BY_THE_SHELL]


def _configs(run: Run, line: CommandLine) -> Iterator[Unchecked]:
    named = [word for word in line.words if _is_config(None, word)]
    for flag in line.flags:
        named += [value for value in flag.values if _is_config(flag, value) and flag.words[0] not in run.taken]
        if flag.values[:1] == [UNKNOWN] and _TAKES_A_CONFIG.fullmatch(flag.name):
            yield Unchecked(f"the config of {flag.option}", "its path is not known here")
    if "config_file" in run.launch.options and run.launch.options["config_file"].value is UNKNOWN:
        yield Unchecked("the config of --config_file", "its path is not known here")
    settled = {*configs_read(run), *run.code.files, *(item.what for item in run.unchecked)}
    for word in named:
        path = os.path.normpath(os.path.join(run.launch.folder, os.path.expanduser(str(word))))
        if path in settled or meant_by(str(word), run.taken) != word:
            continue
        if looks.exists(path):
            yield Unchecked(path, "the run names this config, but its settings were not read")
        else:
            yield Unchecked(path, "the run names this config, but it is not here; check from the run's folder")


def _is_config(flag: Flag | None, word: object) -> bool:
    """Judged by the word's suffix and by the flag before it, if there is one."""
    if not isinstance(word, str) or not word or _OVERRIDE.fullmatch(word) or word.startswith("{"):
        return False
    text = word.lower()
    if flag is None:
        return text.endswith((*_ALWAYS_CONFIGS, ".json")) or (text.endswith(".py") and "conf" in text)
    if _WRITES.search(flag.name):
        return False
    if text.endswith(_ALWAYS_CONFIGS):
        return True
    if _TAKES_A_CONFIG.fullmatch(flag.name) and word == flag.values[0]:
        return True
    return text.endswith((".json", ".py")) and bool(_SPEAKS_OF_CONFIG.search(flag.name) or flag.name == "c")


def _loose_words(line: CommandLine) -> Iterator[str]:
    """The words that may be no flag's own value: `--opts a=1 b=2` has two, and `--name a=1` none."""
    words = list(line.words)
    for flag in line.flags:
        takes_overrides = flag.name in ("opts", "options", "cfg_options", "set", "override", "overrides")
        words += flag.values if takes_overrides else flag.values[1:]
    return (word for word in words if isinstance(word, str))


def _statements(run: Run) -> Iterator[Setting]:
    for settings in run.settings.values():
        yield from settings
    for call in run.code.calls:
        yield from call.keywords.values()
