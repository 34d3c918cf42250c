"""Puts together the files that the readings of a run saw it open, and those that its settings name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core import looks
from ...core.model import Run, Setting
from ...core.model.run import Use
from ...knowledge.tables import table
from ..flags import CommandLine

_OUTPUTS = ("hf.output_dir", "lightning.default_root_dir")


def all_uses(run: Run, seen: Iterable[Use], line: CommandLine) -> tuple[Use, ...]:
    """Returns each once, as the most certain reading saw it, with the flag or key that names it."""
    stated = [*(flag.guess() for flag in line.flags), *(item for items in run.settings.values() for item in items)]
    found: dict[tuple[str, str, str], Use] = {}
    for use in sorted([*seen, *_by_settings(run)], key=lambda use: not use.certain):
        origin = use.origin or next((item for item in stated if item.value == use.path and item.spelling), None)
        found.setdefault((use.kind, use.path, str(use.options.get("data_files"))), replace(use, origin=origin))
    return (*found.values(), *_model_folder(run, {use.path for use in found.values()}))


def _model_folder(run: Run, used: set[str]) -> Iterator[Use]:
    """unsloth, ms-swift and verl have their own ways to find and load a model, but all read a folder's config."""
    for setting in run.settings.get("model.name", ())[:1]:
        path = setting.value
        if "model" in run.entries or not isinstance(path, str) or path in used or "\0" in path:
            return
        if looks.isfile(os.path.join(run.launch.folder, path, "config.json")):
            yield Use("config", path, None, setting, False, options={"*": None})


def _by_settings(run: Run) -> Iterator[Use]:
    programs = table("files")["programs"]
    kinds = dict.fromkeys(_OUTPUTS, "output")
    if run.launch.program in programs["names"]:
        kinds.update({f"hf.{key}": kind for key, kind in programs["keys"].items()})
    overridden = {word.lstrip("-").partition("=")[0].replace("-", "_") for word in run.launch.arguments if "=" in word}
    for name, kind in kinds.items():
        setting: Setting | None = next(iter(run.settings.get(name, ())), None)
        if setting and isinstance(setting.value, str) and setting.value and "://" not in setting.value:
            in_force = setting.certain and not (setting.location and name.partition(".")[2] in overridden)
            yield Use(kind, setting.value, None, setting, in_force, options={"*": None})
