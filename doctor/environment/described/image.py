"""The packages of a container image, as its base's tag states them and as each install command changes them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from packaging.requirements import InvalidRequirement, Requirement

from ...core.model import Location, Machine, Package, Unchecked
from ...knowledge.hardware.builds import SAME_BUILD
from ...knowledge.history.library import history_of, newest
from ...knowledge.libraries import listed, relevant
from ...languages.shell.words import known, shown
from .packages import canonical, package
from .requirements import Asked, gather, is_requirement
from .statement import Statement, Trust
from .text import Text

_WITH_VALUE = re.compile(
    r"-[ifrcet]|--(\S*-url|find-links|requirement|constraint|editable|target|python|no-binary|only-binary|\S*-dir"
    r"|trusted-host|timeout|retries|index-strategy|torch-backend|upgrade-strategy|config-settings)"
)
_OTHER_INSTALLS = re.compile(
    r"((micro)?mamba|conda) (env )?(install|create|update)|(uv|poetry|pdm|pixi) (sync|install|add)|.*setup\.py"
)


@dataclass
class Image:
    python: str | None = None
    machine: Machine = field(default_factory=lambda: Machine(os="linux"))
    packages: dict[str, Package] = field(default_factory=dict)
    unchecked: list[Unchecked] = field(default_factory=list)

    def statement(self, name: str) -> Statement:
        loose = sorted(relevant() & {item.name for item in self.packages.values() if not item.version})
        why = f"{name} has no exact pin that holds to the end; pass the image's `pip freeze`"
        unchecked = (*self.unchecked, *([Unchecked(f"the version of {', '.join(loose)}", why)] if loose else []))
        packages = tuple(self.packages.values())
        return Statement(Trust.PINNED, packages, python=self.python, machine=self.machine, unchecked=unchecked)

    def forget(self, reason: Unchecked) -> None:
        """Something that was not read may have replaced any package."""
        self.packages = {name: package(name, None) for name in self.packages}
        self.unchecked.append(reason)

    def run(
        self, words: Sequence[str], certain: bool, place: Location, outside: Callable[[str], str | None], index: str
    ) -> None:
        """Applies one command of a RUN. `outside` finds a file of the image here."""
        line = " ".join(words)
        if re.search(r"cuda-(toolkit|nvcc)", line):
            self.machine = replace(self.machine, has_nvcc=None)
        if re.search(r"python3\.\d+|python=3", line):
            self.python = None
        pip = re.match(r"(?:\S*python[\d.]* -m |\S*uv )?\S*pip[\d.]* (?:-\S+ )*(install|uninstall) ", line)
        if pip and pip[1] == "uninstall":
            self.packages = {name: item for name, item in self.packages.items() if name not in map(canonical, words)}
        elif pip:
            self._install(list(words[len(pip[0].split()) :]), certain, place, outside, index)
        elif _OTHER_INSTALLS.match(line) or (words[0] in ("bash", "sh") and "install" in line):
            self.forget(
                Unchecked(f"what {place} installs", "only pip's installs are read; pass the image's `pip freeze`")
            )

    def _install(
        self, words: list[str], certain: bool, place: Location, outside: Callable[[str], str | None], index: str
    ) -> None:
        rows, switches = [], set()
        while words:
            option, equals, value = (word := words.pop(0)).partition("=")
            if not word.startswith("-"):
                rows.append(word)
            elif not _WITH_VALUE.fullmatch(option):
                switches.add(option)
            elif value := value if equals else words.pop(0) if words else "":
                if option in ("-i", "--index-url"):
                    index = value
                elif option in ("-r", "--requirement", "-c", "--constraint"):
                    rows.append(f'-{option.lstrip("-")[0]} "{(known(value) and outside(value)) or shown(value)}"')
                elif option in ("-e", "--editable"):
                    rows.append(value)
        readable = [
            row for row in rows if known(row) and is_requirement(row) and not re.match(r"[./]|git\+|https?:", row)
        ]
        asked = gather(Text("\n".join(readable), place.file).lines, str(place), "")
        if (len(readable) < len(rows) or asked.unchecked) and "--no-deps" not in switches:
            self.forget(
                Unchecked(f"some of what {place} installs", "it is not known here; pass the image's `pip freeze`")
            )
        self._apply(asked, certain, switches, index)

    def _apply(self, asked: Asked, certain: bool, switches: set[str], index: str) -> None:
        upgrades = bool(switches & {"-U", "--upgrade", "--force-reinstall"})
        variant = re.search(r"/whl/(cu\d+|cpu|rocm[\d.]+|xpu)/?$", index)
        named = {item.name: item if certain and not marker else package(item.name, None) for item, marker in asked.pins}
        for item, _ in asked.loose:
            kept = self.packages.get(item.name)
            if item.name not in named and (not kept or upgrades or asked.replaces(kept)):
                named[item.name] = item
        for name, item in named.items():
            kept = self.packages.get(name)
            if item.version and kept and not upgrades and (kept.version or "").partition("+")[0] == item.version:
                continue  # pip leaves the installed build of that release
            tagged = variant and name in SAME_BUILD and item.version and "+" not in item.version
            self.packages[name] = package(name, f"{item.version}+{variant[1]}") if variant and tagged else item
        for item in named.values() if "--no-deps" not in switches else ():
            for name in self._replaced_for(item) - named.keys():
                self.packages[name] = package(name, None)

    def _replaced_for(self, item: Package) -> set[str]:
        """Returns the installed packages that pip may replace to meet a new one's requirements."""
        history = history_of(item.name)
        release = item if item.version else replace(item, version=newest()["versions"].get(item.name))
        at = history.position(release) if history else 0
        if not history or not at:
            return self.packages.keys() & listed("stack") - {item.name} if item.name in listed("stack") else set()
        replaced = set()
        for line in history.holding("requires", at):
            try:
                wanted = Requirement(line)
            except InvalidRequirement:
                continue
            version = getattr(self.packages.get(canonical(wanted.name)), "version", None)
            if (
                version
                and "extra" not in str(wanted.marker)
                and not wanted.specifier.contains(version, prereleases=True)
            ):
                replaced.add(canonical(wanted.name))
        return replaced


def base_image(reference: str) -> Image:
    """Returns what the tag of a well-known image states."""
    image = Image()
    name, _, tag = reference.partition("@")[0].rpartition(":")
    name = re.sub(r"^docker\.io/(library/)?|^nvcr\.io/", "", name)
    torch = re.match(r"(\d+\.\d+\.\d+)-cuda(\d+)\.(\d+)", tag)
    if name == "python" and (version := re.match(r"3\.\d+(\.\d+)?(?![\w.])", tag)):
        image.python = version[0]
    elif name == "pytorch/pytorch" and torch:
        image.packages["torch"] = package("torch", f"{torch[1]}+cu{torch[2]}{torch[3]}")
        image.machine = _with_toolkit(f"{torch[2]}.{torch[3]}", tag)
    elif name == "nvidia/cuda" and (version := re.match(r"\d+\.\d+", tag)):
        image.machine = _with_toolkit(version[0], tag)
    elif name == "vllm/vllm-openai" and (version := re.fullmatch(r"v(\d[\w.]*)", tag)):
        image.packages["vllm"] = package("vllm", version[1])
    elif name not in ("ubuntu", "debian", "python"):
        why = "its tag does not say; pass the image's `pip freeze`"
        image.unchecked.append(Unchecked(f"the packages of {shown(reference)}", why))
    return image


def _with_toolkit(cuda: str, tag: str) -> Machine:
    return Machine(os="linux", nvcc=cuda if "devel" in tag else None, has_nvcc="devel" in tag)
