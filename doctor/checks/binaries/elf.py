"""What the dynamic loader reads of an ELF file. A file that is damaged, or is not ELF, tells nothing."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ...core import looks
from ...core.cache import Cache

_STRONG = 1  # STB_GLOBAL; a weak symbol may stay undefined
_WEAK_VERSION = 2  # VER_FLG_WEAK


class Library(NamedTuple):
    path: str
    target: str  # the word size and processor; the loader passes over files for another
    loader: str | None  # a program's PT_INTERP
    soname: str | None
    needed: tuple[str, ...]
    rpath: tuple[str, ...]
    runpath: tuple[str, ...]
    versions: tuple[tuple[str, str], ...]  # ("libc.so.6", "GLIBC_2.34")


class Files:
    """Answers questions about files, and remembers each answer for as long as its file stays the same."""

    def __init__(self, cache: Cache, key: str) -> None:
        self._cache, self._slot = cache, ("binaries", key, None)
        self._saved: dict[object, Any] = cache.load(*self._slot) or {}
        self._used: dict[object, Any] = {}

    def library(self, path: str) -> Library | None:
        fields = self._ask(_header, path)
        return Library(path, *fields) if fields else None

    def undefined(self, path: str) -> tuple[str, ...]:
        """The symbols that other files must supply."""
        return self._ask(_undefined, path) or ()

    def lacking(self, path: str, names: Sequence[str]) -> tuple[str, ...]:
        """Those of the symbols or versions that the file certainly does not define."""
        return (self._ask(_lacking, path, tuple(names)) or ()) if names else ()

    def save(self) -> None:
        if self._used.keys() - self._saved.keys():
            self._cache.save(*self._slot, self._used)
            self._saved = dict(self._used)

    def _ask(self, question: Callable[..., Any], path: str, *arguments: object) -> Any:
        if not looks.isfile(path):
            return None
        try:
            key = (question.__name__, looks.realpath(path), looks.stamp(path), arguments)
            if key not in self._used:
                self._used[key] = self._saved[key] if key in self._saved else _read(question, path, *arguments)
        except OSError:
            return None
        return self._used[key]


def _read(question: Callable[..., Any], path: str, *arguments: object) -> Any:
    from elftools.elf.elffile import ELFFile

    with looks.opened(path) as stream:
        try:
            return question(ELFFile(stream), *arguments)
        except Exception:  # on damaged input pyelftools raises nearly anything, assertions included
            return None


def _entries(elf: Any, layout: Any, table: str) -> Iterator[Any]:
    """Bare headers. pyelftools' own iterators also parse every hash table, which for libtorch takes seconds."""
    for index in range(elf[f"e_{table}num"]):
        elf.stream.seek(elf[f"e_{table}off"] + index * elf[f"e_{table}entsize"])
        yield layout.parse_stream(elf.stream)


def _sections(elf: Any) -> dict[str, int]:
    return {header["sh_type"]: index for index, header in enumerate(_entries(elf, elf.structs.Elf_Shdr, "sh"))}


def _header(elf: Any) -> tuple[object, ...]:
    sections = _sections(elf)
    tags = list(elf.get_section(sections["SHT_DYNAMIC"]).iter_tags())

    def stated(name: str) -> tuple[str, ...]:
        return tuple(getattr(tag, name) for tag in tags if tag["d_tag"] == f"DT_{name.upper()}")

    loader = None
    for segment in _entries(elf, elf.structs.Elf_Phdr, "ph"):
        if segment["p_type"] == "PT_INTERP":
            elf.stream.seek(segment["p_offset"])
            loader = os.fsdecode(elf.stream.read(4096).partition(b"\0")[0])
    wanted = elf.get_section(sections["SHT_GNU_verneed"]).iter_versions() if "SHT_GNU_verneed" in sections else ()
    return (
        f"{elf.elfclass} {elf['e_machine']}",
        loader,
        next(iter(stated("soname")), None),
        stated("needed"),
        *(tuple(folder for text in stated(name) for folder in text.split(":")) for name in ("rpath", "runpath")),
        tuple((file.name, one.name) for file, some in wanted for one in some if not one["vna_flags"] & _WEAK_VERSION),
    )


def _undefined(elf: Any) -> tuple[str, ...]:
    symbols = elf.get_section(_sections(elf)["SHT_DYNSYM"])
    # st_name, st_info and st_shndx. Unpacking them directly is a hundred times faster than `iter_symbols`.
    layout = ("<" if elf.little_endian else ">") + ("IBxH16x" if elf.elfclass == 64 else "I8xBxH")
    return tuple(
        symbols.stringtable.get_string(name)
        for name, info, section in struct.iter_unpack(layout, symbols.data())
        if name and not section and info >> 4 == _STRONG
    )


def _lacking(elf: Any, names: tuple[str, ...]) -> tuple[str, ...]:
    """A name that is not even in the string table is not defined. Linkers may store it as the end of a longer one."""
    strings = elf.get_section(_sections(elf)["SHT_DYNSYM"]).stringtable.data()
    whole = set(strings.split(b"\0"))
    return tuple(name for name in names if name.encode() not in whole and name.encode() + b"\0" not in strings)
