"""The first thing that would stop each package's compiled code from loading."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...core import looks
from ...core.cache import Cache
from ...core.model import Environment
from ...knowledge.tables import table
from .elf import Files, Library
from .loader import Load, Loader
from .packages import Companion, companions, matching, overwritten, root_of, wheel_folders

LIBRARY, BUILD, SYMBOL = "binary-missing-library", "binary-other-torch-build", "binary-missing-symbol"
SYSTEM, OVERWRITTEN = "binary-system-too-old", "binary-overwritten"

# A mangled name in one of torch's namespaces, or a function of its stable C interface.
_TORCH_SYMBOL = re.compile(r"_Z(?:T[VISHW])?NK?(?:3c10|2at|5torch|6caffe2)\d|aoti_torch_|torch_")
_CUDA_SYMBOL = re.compile(r"(nccl|cudnn)[A-Z]")
_SYSTEM_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI)_\d")


class Obstacle(NamedTuple):
    kind: str
    package: str
    other: str  # the package, or else the library, that does not fit
    path: str
    thing: str  # what is missing; for an overwritten file, the package that it belongs to
    more: int = 0  # further missing symbols
    fatal: bool = True  # the file does not load


class Survey:
    """Serves any number of runs, and looks again only for one with another search path."""

    def __init__(self, environment: Environment, cache: Cache) -> None:
        self.environment, self.cache = environment, cache
        self._found: dict[tuple[str, str], list[Obstacle]] = {}
        self._files: Files | None = None
        self._companions = list(companions(environment))

    def obstacles(self, library_path: str, preload: str) -> list[Obstacle]:
        interpreter, key = self.environment.interpreter, (library_path, preload)
        if not interpreter or not (self._companions or self.environment.packages["torch"].build.kind == "cuda"):
            return []
        if key not in self._found:
            self._files = self._files or Files(self.cache, interpreter.prefix)
            process = _Process(self.environment, Loader(self._files, interpreter.executable, *key))
            self._found[key] = list(process.obstacles(self._companions))
            self._files.save()
        return self._found[key]


def _is(kind: str, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in table("native")[kind])


class _Process:
    """An interpreter that has imported torch."""

    def __init__(self, environment: Environment, loader: Loader) -> None:
        self.environment, self.loader, self.files = environment, loader, loader.files
        root = root_of(environment.packages["torch"], environment)
        self.spare = [os.path.join(root, "torch", "lib"), *wheel_folders(environment)]
        self.torch = Load(loader.start.loaded)
        paths = matching(root, ("torch/lib/libtorch_global_deps.so", "torch/_C.*so"))
        for library in filter(None, map(self.files.library, paths)):
            load = loader.open(library, self.torch, self.spare)
            self.torch = Load(load.loaded, self.torch.added + load.added, self.torch.missing + load.missing)

    def obstacles(self, packages: Sequence[Companion]) -> Iterator[Obstacle]:
        if "libc10.so" not in self.torch.loaded:  # not a layout that we know
            return
        own = self._of_torch()
        yield from filter(None, [own])
        if not (own and own.fatal):
            yield from filter(None, map(self._of_companion, packages))

    def _of_torch(self) -> Obstacle | None:
        if self.environment.packages["torch"].build.kind != "cuda":
            return None
        for user, name in self.torch.missing:
            if self.loader.understood and _is("cuda", name) and not _is("driver", name):
                return Obstacle(LIBRARY, "torch", "CUDA", user.path, name)
        found = self._too_old("torch", self.torch) or self._cuda_symbols()
        used = {looks.realpath(library.path) for library in self.torch.added}
        for path, owner, intruder in overwritten(self.environment):
            if looks.realpath(path) in used and (not found or found.other in owner):
                return Obstacle(OVERWRITTEN, "torch", intruder, path, owner, fatal=bool(found))
        return found

    def _cuda_symbols(self) -> Obstacle | None:
        user = self.torch.loaded.get("libtorch_cuda.so")
        if not user or not self.loader.understood or any(not _is("driver", name) for _, name in self.torch.missing):
            return None
        names = list(filter(_CUDA_SYMBOL.match, self.files.undefined(user.path)))
        # The user's own string table holds the names, as do those of other users, so only the suppliers are asked.
        suppliers = [one.path for name, one in self.torch.loaded.items() if name.startswith(("libnccl", "libcudnn"))]
        absent = self._absent(names, suppliers)
        other = "nccl" if absent and absent[0].startswith("nccl") else "cudnn"
        if absent and any(os.path.basename(path).startswith(f"lib{other}") for path in suppliers):
            return Obstacle(SYMBOL, "torch", other, user.path, absent[0], len(absent) - 1)
        return None

    def _of_companion(self, package: Companion) -> Obstacle | None:
        libraries = [library for library in map(self.files.library, package.extensions) if library]
        linked = [one for one in libraries if package.listed or any(_is("torch", name) for name in one.needed)]
        first = None
        for library in linked:
            found = self._of_extension(package, library)
            if bool(found) == package.listed:
                # Of a package that we do not know, one file that loads may be the one for this set-up.
                return found
            first = first or found
        return first

    def _of_extension(self, package: Companion, library: Library) -> Obstacle | None:
        own = list(dict.fromkeys(map(os.path.dirname, package.shipped)))
        load = self.loader.open(library, self.torch, [*self.spare, *own])
        for user, name in load.missing:
            if re.fullmatch(r"lib(c10|torch)_(cuda|hip|xpu)\w*\.so", name):
                return Obstacle(BUILD, package.name, "torch", user.path, name)
        unexplained = {name for _, name in self.torch.missing}  # torch has some way to get these
        for user, name in load.missing:
            if self.loader.understood and name not in unexplained and not _is("driver", name):
                return Obstacle(LIBRARY, package.name, "torch", user.path, name)
        return self._too_old(package.name, load) or self._torch_symbols(package, library, load)

    def _torch_symbols(self, package: Companion, library: Library, load: Load) -> Obstacle | None:
        if any(_is("torch", name) for _, name in (*self.torch.missing, *load.missing)):
            return None
        names = list(filter(_TORCH_SYMBOL.match, self.files.undefined(library.path)))
        absent = self._absent(
            names, [one.path for name, one in load.loaded.items() if _is("torch", name) and one is not library]
        )
        # Any other file may define a name too, unless it has the name only because it needs it as well.
        for path in dict.fromkeys([*package.shipped, *(one.path for one in load.loaded.values())]):
            if absent and path != library.path and looks.isfile(path):
                open_names = {*self.files.lacking(path, absent), *self.files.undefined(path)}
                absent = [name for name in absent if name in open_names]
        return Obstacle(SYMBOL, package.name, "torch", library.path, absent[0], len(absent) - 1) if absent else None

    def _absent(self, names: Sequence[str], paths: Sequence[str]) -> list[str]:
        for path in paths:
            names = self.files.lacking(path, names)
        return list(names)

    def _too_old(self, package: str, load: Load) -> Obstacle | None:
        if self.loader.understood:
            for user in load.added:
                for name in dict.fromkeys(name for name, _ in user.versions if name in load.loaded):
                    wanted = [
                        version for file, version in user.versions if file == name and _SYSTEM_VERSION.match(version)
                    ]
                    # Which copy the process gets depends on what it happens to import first.
                    copies = [load.loaded[name], self.loader.find(name, [user]), self.loader.find(name, [])]
                    absent = self._absent(wanted, [copy.path for copy in copies if copy])
                    if absent:
                        return Obstacle(SYSTEM, package, load.loaded[name].path, user.path, absent[0])
        return None
