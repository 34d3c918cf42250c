"""Finds the folders from which the project's own package is imported, when it is installed rather than beside the
script.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..core import looks
from ..core.model import Launch
from ..core.optional_files import read_optional_text
from ..languages.python.index.installed import Installed

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
# setuptools' `where` and `package_dir` in any of those files, and Poetry's `from`.
_SOURCE_FOLDER = re.compile(
    r"""\b(?:where|from) *= *\[? *["']?([\w./-]+)|package[-_]dir *=\s*\{? *(?:["']{2})? *[:=] *["']?([\w./-]+)"""
)


def project_root(launch: Launch) -> Path | None:
    """Returns the nearest folder with a build file, from the script's folder or else the launch's upwards."""
    start = Path(os.path.abspath(os.path.join(launch.folder, os.path.dirname(launch.script or ""))))
    for folder in (start, *start.parents):
        if any(looks.isfile(folder / name) for name in _BUILD_FILES):
            return folder
        if looks.exists(folder / ".git"):
            break
    return None


def own_package_folders(launch: Launch, installed: Installed | None) -> list[str]:
    """A live environment shows whether the project is installed in place. A description leaves it to the build file."""
    root = project_root(launch)
    if root is None:
        return []
    if installed and installed.interpreter.prefix:
        interpreter = installed.interpreter
        paths = map(Path, [*interpreter.path, *map(os.path.dirname, interpreter.mapped.values())])
        folders = [path for path in paths if root in (path, *path.parents) and not _is_environment(path, installed)]
    else:
        text = "\n".join(read_optional_text(str(root / name)) for name in _BUILD_FILES)
        stated = [first or second for first, second in _SOURCE_FOLDER.findall(text)]
        folders = [root / name for name in (*stated, "src", ".") if looks.isdir(root / name)]
    return list(dict.fromkeys(map(os.path.relpath, folders)))


def _is_environment(path: Path, installed: Installed) -> bool:
    return (
        Path(installed.interpreter.prefix) in path.parents or "site-packages" in path.parts or path.parent.name == "lib"
    )
