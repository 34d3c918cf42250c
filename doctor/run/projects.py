"""Finds the Python that a launch runs, and the folders from which it imports the project's modules."""

from __future__ import annotations

import os

from ..core import looks
from ..core.model import Launch
from ..languages.python.index.installed import Installed
from ..languages.python.interpreter.project import Project, find_module
from .inputs import Inputs
from .own_package import own_package_folders
from .scripts import enclosing_package


def project_of(launch: Launch, inputs: Inputs, installed: Installed | None) -> Project | None:
    """Returns the project's modules as the launch finds them, or None if it runs no file of the project's."""
    stated = launch.variables.get("PYTHONPATH")
    search_path = stated.value if stated else inputs.inherited.get("PYTHONPATH")
    parts = search_path.split(os.pathsep) if isinstance(search_path, str) else []
    extra = [os.path.join(launch.folder, part) for part in parts]
    if not launch.program:  # its package is followed as a library, name by name
        extra += own_package_folders(launch, installed)
    path, package = _entry(launch, [launch.folder, *extra], installed)
    if path is None:
        return None
    if not launch.words:  # a file of a package may as well be run with -m, or from an installed project
        package, top = enclosing_package(path)
        if package and os.path.basename(top) not in ("site-packages", "dist-packages"):
            extra.append(top)
    folders = [launch.folder if launch.module else os.path.dirname(path), *extra]
    project = Project(path, package, folders, inputs.scripts.tree)
    if notebook := inputs.scripts.notebooks.get(path):
        project.unchecked += notebook.unchecked
    return project


def _entry(launch: Launch, folders: list[str], installed: Installed | None) -> tuple[str | None, str]:
    if launch.script:
        path = os.path.normpath(os.path.join(launch.folder, launch.script))
        return os.path.join(path, "__main__.py") if looks.isdir(path) else path, ""
    if launch.module:
        for name in (f"{launch.module}.__main__", launch.module):
            in_library = installed.find(name) if installed and installed.owner(name) else None
            found = find_module(name, folders) or (in_library and in_library.source)
            if found and looks.isfile(found) and os.path.basename(found) != "__init__.py":
                return found, name.rpartition(".")[0]
    return None, ""
