"""The modules of an environment that is only described or planned, read from wheels as they are asked for."""

from __future__ import annotations

import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from importlib_metadata import Distribution, PathDistribution

from ....core.cache import Cache
from ....core.model import Environment, Interpreter, Package
from ....knowledge.libraries import module_of, package_of, package_of_program
from .installed import Installed
from .tree import Found, Tree


class Fetched(Installed):
    """A plan has a `base`, the live environment whose unchanged packages it keeps. A compiled package has no files."""

    whole = False

    def __init__(
        self, environment: Environment, unpacked: Callable[[Package], str | None], cache: Cache, base: Installed | None
    ) -> None:
        standard = sysconfig.get_path("stdlib")
        own = Interpreter("", "", (standard, f"{standard}/lib-dynload"), {}, frozenset(sys.builtin_module_names))
        super().__init__(environment, base.interpreter if base else own, cache)
        self.unpacked, self.base = unpacked, base

    def locate(self, name: str, folders: tuple[str, ...]) -> Found | None:
        if folders is not self.roots:
            return super().locate(name, folders)
        here, package = super().locate(name, folders), self._listed(name)
        if here and not self.base:  # the standard library comes before a package of the same name
            return here
        if package and not package.metadata_path:
            folder = self.unpacked(package)
            return Tree.locate(self, name, (folder,)) if folder else None
        removed = self.base and self.base.owner(name) and self.base.owner(name) not in self.environment.packages
        return None if removed else here

    def _listed(self, top: str) -> Package | None:
        owner = self.base.owner(top) if self.base else None
        names = (top.lower().replace("_", "-"), package_of(top), owner or "")
        return next((self.environment.packages[name] for name in names if name in self.environment.packages), None)

    def owner(self, dotted: str) -> str | None:
        package = self._listed(dotted.partition(".")[0])
        return package.name if package else None

    def importable(self, top: str) -> bool | None:
        """Goes by the listing, and downloads nothing. A module may come from any package that has a similar name."""
        package = self._listed(top)
        if package:
            return True if module_of(package.name) == top else None
        if self.find(top):
            return True
        if self.base:
            return False if self.base.importable(top) is False and not self._resembles(top) else None
        return False if self.environment.installed(package_of(top)) is False and not self._resembles(top) else None

    def _resembles(self, top: str) -> bool:
        """Whether it may be `cv2` of opencv-python-headless, or `dateutil` of python-dateutil."""
        wanted = package_of(top).replace("-python", "")
        added = (name for name, package in self.environment.packages.items() if not package.metadata_path)
        return top.startswith("_") or any(wanted in name for name in added)

    def requires(self, name: str) -> tuple[str, ...]:
        package = self.environment.packages[name]
        fetched = self._distribution(package) if package.requires is None else None
        return tuple(fetched.requires or ()) if fetched else package.requires or ()

    def program(self, name: str) -> tuple[str, str] | None:
        owner = package_of_program(name) or package_of(name)
        package = self.environment.packages.get(owner)
        if not package or package.metadata_path:
            return self.base.program(name) if self.base else None
        fetched = self._distribution(package)
        for entry in fetched.entry_points.select(group="console_scripts", name=name) if fetched else ():
            return entry.module, entry.attr
        return None

    def _distribution(self, package: Package) -> Distribution | None:
        folder = self.unpacked(package)
        return next(map(PathDistribution, Path(folder).glob("*.dist-info")), None) if folder else None

    def _slot(self, owner: str) -> tuple[str, str, object]:
        package = self.environment.packages.get(owner)
        if package and package.metadata_path:
            return super()._slot(owner)
        return f"link-{owner}", f"fetched {package and package.version}", None
