"""From a command that starts Python to its `Launch`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.model import UNKNOWN, Launch, Setting
from ...knowledge.tables import table
from ...languages.shell.state import State
from ...languages.shell.words import Word, known, opaque, shown
from .options import HIDDEN, Option, command_name, grammar, read_options, settings, spellings, typed

_UNKNOWN_CODE = "the code of"


def read_launch(words: Sequence[Word], state: State) -> Launch | list[Word]:
    """The launch or, after --no-python, the command that the launcher starts, which is then `state.outer`."""
    first, rest = words[0], list(words[1:])
    name = command_name(first)
    if first.text.endswith(".py"):
        interpreter = state.venv and os.path.join(state.venv, "python")
        return _finish(Launch(launcher="python", executable=interpreter), "script", words, state)
    if opaque(first.basename):
        return _unknown_launcher(words, state)
    in_venv = state.venv is not None and first.text == first.basename
    executable = os.path.join(state.venv or "", first.text) if in_venv else first.text
    launch = Launch(launcher="python", executable=executable if known(executable) else None)
    if not known(executable):
        state.elsewhere(first.text, first.location)
    if name == "python":
        return _python(launch, rest, state)
    if name == "accelerate" and first.basename == "accelerate":
        name, rest = (name, rest[1:]) if rest and rest[0].text == "launch" else (None, rest)
    passes_on = table("launchers")["passes_on"].get(" ".join([first.basename, *(word.text for word in rest[:1])]))
    if passes_on and (options := read_options(passes_on, rest[1:])[0]):
        launch = replace(launch, launcher=passes_on, options=launcher_options(passes_on, options, state))
    if name is None or grammar(name)["kind"] != "launcher":
        return _finish(launch, "program", words, state)
    return _launcher(name, launch, rest, state)


def is_housekeeping(launch: Launch) -> bool:
    """Whether a script's command only prepares the run, like `mkdir`, `python -c` or `python -m pip`."""
    data = table("launchers")
    if launch.program is not None:
        return launch.program not in data["programs"] and launch.launcher in ("python", "mpirun")
    if launch.module is not None:
        return launch.module in data["housekeeping_modules"]
    if launch.script is not None:
        return os.path.basename(launch.script) in data["housekeeping_scripts"]
    return not names_unknown_code(launch)


def names_unknown_code(launch: Launch) -> bool:
    """Whether its script or module is a variable whose value is not known, which the launch itself notes."""
    return any(entry.what.startswith(_UNKNOWN_CODE) for entry in launch.unchecked)


def launcher_options(name: str, options: Sequence[Option], state: State) -> dict[str, Setting]:
    """The options in force: the launcher's variables, then its command line."""
    found = _from_variables(name, state)
    for option in options:
        if option.name == HIDDEN:
            why = "its value is not known here; set the variable, or write the options out"
            state.note(f"the options of {name} in {option.setting.spelling}", option.setting.location, why)
            found.update(dict.fromkeys(grammar(name).get("decisive", "").split(), option.setting))
    return {**found, **settings(options)}


def _from_variables(name: str, state: State) -> dict[str, Setting]:
    prefix = grammar(name).get("variables")
    found = {}
    for option, count in dict.fromkeys(spellings(name).values() if prefix else ()):
        variable = f"{prefix}{option.upper()}"
        text = state.inherited.get(variable)
        setting = state.exports.get(variable, Setting(text, f"{variable}={text}"))
        value = typed(setting.value) if isinstance(setting.value, str) else setting.value
        if value is not None and (count or value != 0):
            found[option] = replace(setting, value=value if count or value is UNKNOWN else True)
    return found


def _python(launch: Launch, words: Sequence[Word], state: State) -> Launch | list[Word]:
    options, rest = read_options("python", words)
    last = options[-1] if options else None
    if last and last.name == "module" and last.value:
        name = table("launchers")["modules"].get(last.value.text)
        if name:
            return _launcher(name, launch, rest, state)
        scripts = [index for index, word in enumerate(rest) if word.text.endswith(".py")]
        if scripts and last.value.text in table("launchers")["script_runners"]:
            return _finish(launch, "script", rest[scripts[0] :], state)
        return _finish(replace(launch, options=settings(options)), "module", [last.value, *rest], state)
    if any(option.name == HIDDEN for option in options):  # it may well hold `-m torch.distributed.run`
        return _unknown_launcher(
            [option.value for option in options if option.name == HIDDEN and option.value][:1] + rest, state
        )
    launch = replace(launch, options=settings(options))
    if (last and last.name == "command") or (rest and rest[0].text == "-"):
        return _finish(launch, None, rest, state)
    return _finish(launch, "script", rest, state)


def _launcher(name: str, launch: Launch, words: Sequence[Word], state: State) -> Launch | list[Word]:
    options, rest = read_options(name, words)
    found = launcher_options(name, options, state)
    given = tuple(word.text if known(word.text) else None for word in words)
    launch = replace(launch, launcher=name, options=found, launcher_words=given)
    if rest[1:] and rest[1].text == "--":  # argparse takes it together with the script
        rest = [rest[0], *rest[2:]]
    if _is_on(found, "no_python") and rest:
        state.outer = launch
        return rest
    return _finish(launch, "module" if _is_on(found, "module") else "script", rest, state)


def _is_on(options: Mapping[str, Setting], name: str) -> bool:
    return name in options and options[name].value is True


def _unknown_launcher(words: Sequence[Word], state: State) -> Launch:
    """`$LAUNCHER train.py`: the script can still be read."""
    start = next((index for index, word in enumerate(words) if word.text.endswith(".py")), len(words))
    why = "its value is not known here; set the variable, or write the launcher out"
    state.note(f"the launcher {shown(words[0].text)}", words[0].location, why)
    return _finish(Launch(), "script", words[start:], state)


def _finish(launch: Launch, kind: str | None, words: Sequence[Word], state: State) -> Launch:
    """Add the code to run, which is the first of `words` and of that `kind`, and all that the shell hands over."""
    if kind and words:
        target, words = words[0], words[1:]
        if kind == "program":
            launch = replace(launch, program=shown(target.basename))
        elif not known(target.text):
            why = "its name is not known here; set the variable, or pass the file to `check`"
            state.note(f"{_UNKNOWN_CODE} {shown(target.text)}", target.location, why)
        else:
            launch = replace(launch, module=target.text) if kind == "module" else replace(launch, script=target.text)
    if state.outer and launch.launcher == "python":
        executable = state.outer.executable or launch.executable
        launch = replace(launch, launcher=state.outer.launcher, options=state.outer.options, executable=executable)
    elif state.outer:
        launch = replace(launch, options={**state.outer.options, **launch.options})
    return replace(
        launch,
        borrowed=dict(state.borrowed),
        folder=state.folder,
        arguments=tuple(shown(word.text) for word in words),
        unresolved=frozenset(index for index, word in enumerate(words) if not known(word.text)),
        variables=dict(state.exports),
        slurm=state.slurm,
        container=state.container,
        scheduler=state.scheduler,
        wrapped=state.outer is not None,
        same_environment=state.same_environment,
        unchecked=state.unchecked,
    )
