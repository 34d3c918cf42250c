"""A release's classes and functions, found by their bare names as an error gives them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ....knowledge.libraries import package_of
from ....knowledge.tables import table
from ....languages.python.syntax import dotted
from .releases import Releases, Source

_MAX_NAMESAKES = 3  # with more, the name does not tell which is meant


class Lineage(NamedTuple):
    places: list[tuple[str, ast.ClassDef]]  # a class and its bases in the same library, each after its file
    beyond: list[tuple[str, str]]  # its bases in other libraries, as package and name

    def has(self, name: str) -> bool:
        """Whether one of them defines the name, or stores it on an instance."""
        stored = (node for _, owner in self.places for node in ast.walk(owner) if isinstance(node, ast.Attribute))
        return name in self.declared() or any(
            dotted(node) == f"self.{name}" and isinstance(node.ctx, ast.Store) for node in stored
        )

    def declared(self) -> set[str | None]:
        """Returns the methods and the fields."""
        body = [node for _, owner in self.places for node in owner.body]
        return {
            *(node.name for node in body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))),
            *(dotted(node.target) for node in body if isinstance(node, ast.AnnAssign)),
            *(dotted(node.targets[0]) for node in body if isinstance(node, ast.Assign)),
        }

    def methods(self, name: str) -> list[ast.FunctionDef]:
        body = (node for _, owner in self.places for node in owner.body)
        return [node for node in body if isinstance(node, ast.FunctionDef) and node.name == name]


@lru_cache(maxsize=64)
def lineages(source: Source, name: str) -> list[Lineage]:
    """Returns one for each class of that name."""
    return [_lineage(source, path, name) for path in _defining(source, "class", name)]


def owners_of(name: str, near: list[str | None], releases: Releases) -> list[tuple[str, str]]:
    """Returns the libraries that have a class of that name or one of its bases, each with that class."""
    if re.fullmatch(table("failures")["everyones"], name):
        return []
    owners = [(source.name, name) for source in releases.searched(*near) if lineages(source, name)][:_MAX_NAMESAKES]
    for package, owner in owners:
        bases = (base for source in releases.own(package) for item in lineages(source, owner) for base in item.beyond)
        owners += [base for base in dict.fromkeys(bases) if base not in owners]
    return owners


def is_foreign(name: str, releases: Releases) -> bool:
    """Whether a class is of the project's or the model's own code, or of a package that is not searched."""
    return not re.fullmatch(table("failures")["everyones"], name) and not owners_of(name, [], releases)


def functions(source: Source, name: str) -> list[ast.FunctionDef]:
    nodes = (node for path in _defining(source, "def", name) for node in ast.walk(source.tree(path)))
    return [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == name]


@lru_cache(maxsize=None)
def _defining(source: Source, keyword: str, name: str) -> list[str]:
    paths = source.search(f"{keyword} {name}", rf"^ *{keyword} {name}\b")
    return paths if len(paths) <= _MAX_NAMESAKES else []


def _lineage(source: Source, path: str, name: str) -> Lineage:
    found, pending = Lineage([], []), [(path, name)]
    for path, name in pending:
        tree = source.tree(path)
        imported = dict(_imported(tree, source.name))
        for owner in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef) and node.name == name):
            found.places.append((path, owner))
            for base in filter(None, map(dotted, owner.bases)):
                package, original = imported.get(base.partition(".")[0], ("", base))
                original = base.rpartition(".")[2] if "." in base else original
                if package and package != source.name:
                    found.beyond.append((package, original))
                    continue
                places = _defining(source, "class", original) if package else [path]
                pending += [(place, original) for place in places if (place, original) not in pending]
    return found


def _imported(tree: ast.Module, own: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yields each imported name with the package that it comes from, and its name there."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                module = alias.name if isinstance(node, ast.Import) else None if node.level else node.module
                yield alias.asname or alias.name, (package_of(module.partition(".")[0]) if module else own, alias.name)
