"""Reads the project's scripts and notebooks."""

from __future__ import annotations

import ast
import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from ..core import looks
from ..core.errors import InputError
from ..core.files import read_text
from ..core.model import Location
from ..languages.python.notebook import MAX_NOTEBOOK, Notebook, read_notebook
from ..languages.python.syntax import MAX_CODE, UnknownSyntax, has_main_guard, parse, read_source


@dataclass
class Scripts:
    """Reads scripts, parsing each file once however many of them import it."""

    trees: dict[str, ast.Module] = field(default_factory=dict)
    notebooks: dict[str, Notebook] = field(default_factory=dict)

    def require(self, path: str) -> None:
        """Raises InputError for a script that cannot be read. `read` only notes it, as it does unknown syntax."""
        with suppress(UnknownSyntax):
            self.tree(os.path.normpath(path))

    def shell_cells(self, path: str) -> tuple[tuple[str, Location], ...]:
        """Nothing for what is no notebook, or cannot be read."""
        try:
            notebook = self._notebook(os.path.normpath(path))
        except InputError:
            return ()
        return notebook.shell if notebook else ()

    def has_main(self, path: str) -> bool:
        return "__main__" in read_source(path, MAX_CODE) and has_main_guard(self.tree(os.path.normpath(path)))

    def _notebook(self, path: str) -> Notebook | None:
        if path.lower().endswith(".ipynb") and path not in self.notebooks:
            self.notebooks[path] = read_notebook(read_text(path, MAX_NOTEBOOK), path)
        return self.notebooks.get(path)

    def tree(self, path: str) -> ast.Module:
        looks.stamp(path)  # whoever asks depends on the file, though it was read before
        if notebook := self._notebook(path):
            return notebook.tree
        if path not in self.trees:
            self.trees[path] = parse(read_source(path, MAX_CODE), path)
        return self.trees[path]


def enclosing_package(path: str) -> tuple[str, str]:
    """The dotted name of the package that a file is in, if any, and the folder that it is imported from."""
    folders = list(takewhile(lambda folder: folder.name.isidentifier(), Path(os.path.abspath(path)).parents))
    # Projects leave out the __init__.py of inner folders, so the outermost one counts.
    top = next((folder.parent for folder in reversed(folders) if looks.isfile(folder / "__init__.py")), None)
    if top is None:
        return "", ""
    return ".".join(folders[0].relative_to(top).parts), str(top) if os.path.isabs(path) else os.path.relpath(top)
