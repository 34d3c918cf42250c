"""Where environments keep their interpreter, and which interpreter a command would start."""

from __future__ import annotations

import os
import re
import shlex
import shutil

from ...core import looks
from ...core.optional_files import read_optional

_PYTHON = re.compile(r"(python|pypy)[\d.]*[dmtw]?(\.exe)?", re.IGNORECASE)
# POSIX environments and macOS frameworks, Windows venvs, Windows conda, and an environment's `bin` itself.
_PLACES = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe", "python", "python3")


def is_python(command: str) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(command)))


def is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))


def interpreter_in(folder: str) -> str | None:
    """A dangling link counts, so that an environment whose base Python was removed is reported as such."""
    paths = (os.path.join(folder, *place.split("/")) for place in _PLACES)
    return next((path for path in paths if os.path.lexists(path) and not os.path.isdir(path)), None)


def same_path(one: str, other: str) -> bool:
    return os.path.normcase(looks.realpath(one)) == os.path.normcase(looks.realpath(other))


def same_interpreter(one: str, other: str) -> bool:
    """Every venv links to its base Python, so the folders must agree as well as the files."""
    return same_path(one, other) and same_path(os.path.dirname(one), os.path.dirname(other))


def which(name: str, folders: list[str]) -> str | None:
    found = shutil.which(name, path=os.pathsep.join(folders))
    return os.path.abspath(found) if found else None


def default_python(folders: list[str]) -> str | None:
    """What `python`, or failing that `python3`, would start."""
    return which("python", folders) or which("python3", folders)


def script_interpreter(script: str, folders: list[str]) -> str | None:
    """The Python that runs a console script, or None when it is some other kind of program."""
    home = os.path.dirname(os.path.realpath(script))
    if script.lower().endswith(".exe"):  # Windows launchers lie in the environment's `Scripts`
        prefix = os.path.dirname(home)
        return interpreter_in(prefix) if os.path.basename(home).lower() == "scripts" else None
    first, second, *_ = [*read_optional(script, 4096).decode("utf-8", errors="surrogateescape").splitlines(), "", ""]
    if not first.startswith("#!"):
        return None
    if second.startswith("'''exec'"):  # pip and uv start through /bin/sh when the path is long or has a space
        if "$(dirname" in second:  # a relocatable environment
            return interpreter_in(home)
        words = _words(second[len("'''exec'") :])
    else:
        words = _words(first[2:])
    if words and os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    if not words or not is_python(words[0]):
        return None
    return words[0] if os.path.dirname(words[0]) else which(words[0], folders)


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()
