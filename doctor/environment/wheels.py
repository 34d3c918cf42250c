"""Downloads pure-Python wheels for `--fetch`, through the user's own installer. Nothing in them is built or run."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from packaging.version import Version

from ..core.model import Environment, Package, Unchecked
from ..core.versions import parse_version
from ..knowledge.history.library import history_of, newest
from ..knowledge.libraries import listed
from .archives import archive_link, unpack_archive
from .remote import NotFetched, check_size

MAX_MIB = 200  # of one wheel, unpacked
MAX_DOWNLOADS = 100  # for one command
_SECONDS = 300
_CHECKOUT = "it was built from a checkout, and is on no index"


class Wheels:
    """Keeps each release unpacked in a folder of its own. Without a cache folder they last as long as this object."""

    def __init__(self, cache: str | None, environment: Environment, show: Callable[[str], None]) -> None:
        self._temporary = None if cache else tempfile.TemporaryDirectory(prefix="envdoctor-")
        self.folder = Path(self._temporary.name if self._temporary else str(cache), "wheels")
        self.environment, self.show = environment, show
        self._failures: dict[tuple[str, str], str] = {}
        self._checkouts: dict[Package, tuple[str, str] | None] = {}  # those that were asked for, with their neighbours
        self._downloads = 0

    def unpacked(self, package: Package) -> str | None:
        """Returns the folder with the files of exactly that release, or None if it cannot be had."""
        version = parse_version(package.version)
        if (
            not version
            or _is_left_to_history(package.name, version)
            or (package.approximate and len(version.release) < 3)
        ):
            return None
        if version.local or version.is_devrelease or package.editable:
            self._checkouts[package] = _neighbours(package.name, version)
            return None
        return self._folder_of(package.name, version)

    def _folder_of(self, name: str, version: Version) -> str | None:
        key, target = (name, str(version)), self.folder / f"{name}-{version}"
        if not target.is_dir() and key not in self._failures:
            try:
                self._fetch(name, version, target)
            except (NotFetched, OSError, zipfile.BadZipFile, subprocess.TimeoutExpired) as error:
                self._failures[key] = str(error)
        return None if key in self._failures else str(target)

    def as_text(self, package: Package) -> str | None:
        """Like `unpacked`, but also gives the Python of a release that would have to be built."""
        version = parse_version(package.version)
        if version and package.name in listed("read_as_text"):
            return self._folder_of(package.name, version)
        return self.unpacked(package)

    def neighbours(self, environment: Environment) -> dict[str, tuple[str, str]]:
        """Returns the releases before and after each checkout that was asked for, where both can be had."""
        return {
            package.name: around
            for package, around in self._checkouts.items()
            if around
            and package in environment.packages.values()
            and all(self.unpacked(Package(package.name, version)) for version in around)
        }

    def beside(self, side: int, package: Package) -> str | None:
        """Like `unpacked`, but for a checkout gives the release before it (0) or after it (1)."""
        folder, around = self.unpacked(package), self._checkouts.get(package)
        return self.unpacked(Package(package.name, around[side])) if around else folder

    def unchecked(self, environment: Environment) -> list[Unchecked]:
        """Names the libraries of the stack that could not be had. Others may well have no pure wheel."""
        found, neighbours = [], self.neighbours(environment)
        for name, package in environment.packages.items():
            version = parse_version(package.version)
            why = _CHECKOUT if package in self._checkouts else self._failures.get((name, str(version)))
            if why and name in listed("stack"):
                instead = ", so only its history was used" if name in newest()["versions"] else ""
                if name in neighbours:
                    instead = f", so only what {' and '.join(neighbours[name])} have in common was checked"
                found.append(Unchecked(f"the source of {name} {version}", f"not fetched{instead}: {why}"))
        return found

    def _fetch(self, name: str, version: Version, target: Path) -> None:
        self._downloads += 1
        if self._downloads > MAX_DOWNLOADS:
            raise NotFetched(f"one command fetches at most {MAX_DOWNLOADS} wheels")
        pin, limit = f"{name}=={version}", MAX_MIB << 20
        self.show(f"fetching {pin}")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            files = Path(scratch, "files")
            if _ask([*self._installer(files), "--quiet"], pin, scratch).returncode:
                # An installer would run a setup.py or download all of a large wheel, so pip only says where it lies.
                pip = self._pip() if name in listed("stack") else []
                log = _ask([*pip, "-vv"], pin, scratch).stdout.decode(errors="replace") if pip else ""
                link = archive_link(log, name, version)
                if not link:
                    raise NotFetched("the index has no pure-Python wheel of it, or cannot be reached")
                unpack_archive(link, name, files, limit)
            for wheel in Path(scratch).glob("*.whl"):
                with zipfile.ZipFile(wheel) as archive:
                    check_size(sum(item.file_size for item in archive.infolist()), limit)
                    archive.extractall(files)
            check_size(sum(path.stat().st_size for path in files.rglob("*")), limit)
            with contextlib.suppress(OSError):  # another process was first
                files.rename(target)

    def _installer(self, files: Path) -> list[str]:
        """pip leaves a wheel beside `files`, and uv unpacks it there."""
        pip, uv = self._pip(), shutil.which("uv")
        if uv and (self.environment.installer == "uv" or not pip):
            # uv cannot ask for any platform, but next to nothing is compiled for this one.
            place = ["--python", sys.executable, "--python-platform", "wasm32-pyodide2024", "--link-mode=copy"]
            return [uv, "pip", "install", "--target", str(files), *place, *self._for_python()]
        if not pip:
            raise NotFetched("neither pip nor uv was found")
        return pip

    def _pip(self) -> list[str]:
        """Returns the command that downloads, or nothing where there is no pip."""
        own = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else []
        pip = own or list(filter(None, [shutil.which("pip")]))
        options = ["download", "--platform=any", "--ignore-requires-python", "--retries=1", *self._for_python()]
        return [*pip, *options] if pip else []

    def _for_python(self) -> list[str]:
        python = ".".join((self.environment.python or "").split(".")[:2])
        return ["--python-version", python] if "." in python else []


def _is_left_to_history(name: str, version: Version) -> bool:
    """A compiled package is, unless its Python can be read out of the index's own build."""
    return name in listed("compiled") and (name not in listed("read_in_part") or bool(version.local))


def _neighbours(name: str, version: Version) -> tuple[str, str] | None:
    """Returns the releases between which a checkout lies. Development of a minor version goes on from the last one."""
    history = history_of(name)
    known = list(map(Version, history.versions)) if history else []
    own = Version(version.public)
    before, after = [item for item in known if item <= own], [item for item in known if item > own]
    if not before or not after:
        return None
    if before[-1].release[:2] != own.release[:2]:
        before = [item for item in before if item.release[:2] == before[-1].release[:2]][:1]
    return str(before[-1]), str(after[0])


def _ask(installer: list[str], pin: str, scratch: str) -> subprocess.CompletedProcess[bytes]:
    """Runs it outside the project's folder, where a pip.py or a uv.toml would have a say."""
    return subprocess.run(
        [*installer, "--no-deps", "--only-binary=:all:", pin],
        cwd=scratch,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
    )
