"""A remedy as commands for the environment's own installer, ready to paste."""

from __future__ import annotations

import re
import shlex
from dataclasses import replace
from typing import Callable, List

from ...core.model import Environment, Remedy
from ...knowledge.tables import table

_Maker = Callable[[str, Remedy, Environment], List[str]]  # of the words of one command


def commands(remedy: Remedy, environment: Environment) -> list[str]:
    lines = []
    for make, part in _by_installer(remedy, environment):
        lines += [make("uninstall", part, environment)] if part.uninstall else []
        if part.reinstall and part.install and make is _pip and "torch" not in map(_name, part.install):
            # Forcing alone would also replace torch and NumPy with their newest releases.
            lines.append([*make("install", part, environment), "--no-deps"])
        elif part.install:
            lines.append(make("install", part, environment))
    return [" ".join(_quote(word, environment) for word in words) for words in lines]


def _by_installer(remedy: Remedy, environment: Environment) -> list[tuple[_Maker, Remedy]]:
    """Splits a remedy for a conda environment, where what pip installed stays with pip."""
    plain = _uv if environment.installer == "uv" else _pip
    # Only uv's lock takes an index on the command line, and installing a release again changes no lock.
    locked = environment.lock == "uv" if remedy.index else environment.lock and not remedy.reinstall
    if locked and environment.lock != "pixi":
        return [(_add, remedy)]
    if not locked and (environment.installer != "conda" or remedy.index):  # conda has no index of wheels
        return [(plain, remedy)]

    def part(from_pip: bool) -> Remedy:
        install = tuple(word for word in remedy.install if _is_pips(word, environment) == from_pip)
        uninstall = tuple(word for word in remedy.uninstall if _is_pips(word, environment) == from_pip)
        return replace(remedy, install=install, uninstall=uninstall)

    return [(_pixi, part(False)), (_pixi_pypi, part(True))] if locked else [(_conda, part(False)), (_pip, part(True))]


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def _is_pips(requirement: str, environment: Environment) -> bool:
    """conda writes neither local tags nor extras."""
    package = environment.packages.get(_name(requirement))
    return bool(re.search(r"[+\[]", requirement)) or bool(package and package.installer in ("pip", "uv"))


def _quote(word: str, environment: Environment) -> str:
    if environment.machine.os != "windows":
        return shlex.quote(word)
    # cmd.exe knows only double quotes, inside which it and PowerShell still expand some characters.
    return word if re.fullmatch(r"[\w=+:./\\-]+", word) else '"{}"'.format(re.sub(r'["%$`]', "", word))


def _elsewhere(environment: Environment) -> str | None:
    """The interpreter, if a bare command typed now would not reach it."""
    interpreter = environment.interpreter
    return interpreter.executable if interpreter and not interpreter.on_path else None


def _arguments(verb: str, remedy: Remedy, reinstall: list[str]) -> list[str]:
    if verb == "uninstall":
        return list(remedy.uninstall)
    return [
        *(reinstall if remedy.reinstall else []),
        *remedy.install,
        *(["--extra-index-url" if remedy.mixed else "--index-url", remedy.index] if remedy.index else []),
    ]


def _pip(verb: str, remedy: Remedy, environment: Environment) -> list[str]:
    python = _elsewhere(environment) or ("python" if environment.installer == "python -m pip" else None)
    pip = [python, "-m", "pip"] if python else ["pip"]
    words = [verb, "-y"] if verb == "uninstall" else [verb]
    return [*pip, *words, *_arguments(verb, remedy, ["--force-reinstall"])]


def _uv(verb: str, remedy: Remedy, environment: Environment) -> list[str]:
    python = _elsewhere(environment)
    # uv stops at the first index that has a package, and torch's holds old copies of others.
    options = ["--python", python] if python else []
    if remedy.mixed and verb == "install":
        options.append("--index-strategy=unsafe-best-match")
    again = [f"--reinstall-package={_name(word)}" for word in remedy.install]
    return ["uv", "pip", verb, *options, *_arguments(verb, remedy, again)]


def _add(verb: str, remedy: Remedy, environment: Environment) -> list[str]:
    """uv, Poetry and PDM change the project's requirements, the lock and the environment together."""
    if verb == "uninstall":
        return [str(environment.lock), "remove", *remedy.uninstall]
    index = ["--index", remedy.index, "--index-strategy=unsafe-best-match"] if remedy.index else []
    return [str(environment.lock), "add", *remedy.install, *index]


def _pixi(verb: str, remedy: Remedy, _environment: Environment) -> list[str]:
    return ["pixi", "remove" if verb == "uninstall" else "add", *_conda_names(_arguments(verb, remedy, []))]


def _pixi_pypi(verb: str, remedy: Remedy, _environment: Environment) -> list[str]:
    return ["pixi", "remove" if verb == "uninstall" else "add", "--pypi", *_arguments(verb, remedy, [])]


def _conda(verb: str, remedy: Remedy, environment: Environment) -> list[str]:
    words = _conda_names(_arguments(verb, remedy, ["--force-reinstall"]))
    prefix = ["-p", environment.origin] if _elsewhere(environment) else []
    return ["conda", "remove" if verb == "uninstall" else verb, *prefix, *words]


def _conda_names(words: list[str]) -> list[str]:
    names = table("libraries")["conda"]
    return [re.sub(r"^[a-z][\w-]*", lambda found: names.get(found[0], found[0]), word) for word in words]
