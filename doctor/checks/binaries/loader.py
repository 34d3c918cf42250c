"""Follows ld.so(8) through the libraries that a process would load, without loading any."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...core import looks
from ...core.optional_files import read_optional
from .elf import Files, Library

SYSTEM_CACHE = "/etc/ld.so.cache"
_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


@dataclass
class Load:
    """What opening one file brings in."""

    loaded: dict[str, Library]  # all that the process then holds, by the names that it answers to
    added: list[Library] = field(default_factory=list)
    missing: list[tuple[Library, str]] = field(default_factory=list)


class Loader:
    def __init__(self, files: Files, executable: str, library_path: str, preload: str) -> None:
        self.files = files
        self.program = files.library(looks.realpath(executable))
        self._path = [folder or "." for folder in re.split("[:;]", library_path)] if library_path else []
        self._system: dict[str, list[str]] = {}
        # Every format of the cache ends in a table of the libraries' paths.
        for path in map(os.fsdecode, re.findall(rb"/[^\0]*\.so[^\0]*", read_optional(SYSTEM_CACHE))):
            self._system.setdefault(os.path.basename(path), []).append(path)
        self.start = Load({})
        preloaded = [self.find(name, []) for name in preload.replace(":", " ").split()]
        for library in filter(None, [*preloaded, self.program]):
            self.start = self.open(library, self.start)

    @property
    def understood(self) -> bool:
        """Whether the interpreter uses the system's glibc. Nix, musl and clusters' own loaders search elsewhere."""
        ordinary = self.program and (self.program.loader or "").startswith("/lib")
        return bool(ordinary and self._system and "libc.so.6" in self.start.loaded and not self.start.missing)

    def open(self, library: Library, before: Load, spare: Sequence[str] = ()) -> Load:
        """`spare` are folders from which Python code may load a library beforehand, so that it need not be found."""
        load = Load({**before.loaded, library.soname or library.path: library})
        queue = [[library]]
        for chain in queue:
            load.added.append(chain[0])
            for name in chain[0].needed:
                if name in load.loaded:
                    continue
                found = self.find(name, chain, spare)
                if found:
                    load.loaded.update({found.soname or name: found, name: found})
                    queue.append([found, *chain])
                else:
                    load.missing.append((chain[0], name))
        return load

    def find(self, name: str, chain: Sequence[Library], spare: Sequence[str] = ()) -> Library | None:
        """`chain` is the file that needs the library, then the one that needed that, and so on."""
        chain = [*chain, *filter(None, [self.program])]
        if not chain:
            return None
        for path in self._candidates(name, chain, spare):
            found = self.files.library(path)
            if found and found.target == chain[0].target:
                return found
            if not found and looks.isfile(path):  # there, though we cannot read it: it may supply anything
                return Library(path, chain[0].target, None, None, (), (), (), ())
        return None

    def _candidates(self, name: str, chain: Sequence[Library], spare: Sequence[str]) -> Iterator[str]:
        if "/" in name:
            yield from _expanded([name], chain[0])
            return
        inherited = [] if chain[0].runpath else [library for library in chain if not library.runpath]
        folders = [folder for library in inherited for folder in _expanded(library.rpath, library)]
        folders += [*self._path, *_expanded(chain[0].runpath, chain[0]), *spare]
        yield from (os.path.join(folder, name) for folder in folders)
        yield from self._system.get(name, ())
        multiarch = map(os.path.dirname, self._system.get("libc.so.6", ()))
        yield from (os.path.join(folder, name) for folder in (*multiarch, *_DEFAULT_FOLDERS))


def _expanded(folders: Sequence[str], library: Library) -> Iterator[str]:
    """torch resolves links before it opens a file, and Python does not, so $ORIGIN may be either folder."""
    for origin in dict.fromkeys(map(os.path.dirname, (library.path, looks.realpath(library.path)))):
        for folder in folders:
            yield folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
