"""A checkpoint to load or to resume from: whether it is there and whole, and whether torch will unpickle it."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace

from ...core import looks
from ...core.model import Finding, Unchecked
from ...core.versions import Match, parse_range
from ...knowledge.tables import table
from ...run.artifacts.headers import Damaged, TooLarge, pickled_names, safetensors
from ...run.artifacts.model import ModelFolder
from ..facts import named
from .opening import Opening


def check_file(opening: Opening) -> Iterator[Finding | Unchecked]:
    path = opening.path
    if not looks.exists(path):
        yield from opening.absent("checkpoint")
        return
    if looks.isdir(path):  # a sharded one
        return
    try:
        names = pickled_names(path) if opening.use.kind != "weights" else safetensors(path) and []
    except (Damaged, TooLarge) as problem:
        yield from opening.problems({path: problem})
        return
    refused = [name for name in names if _is_refused(name)]
    if refused and opening.use.kind == "checkpoint" and _loads_only_weights(opening):
        found = f"it holds {', '.join(refused[:5])}", f"torch {opening.facts.environment.packages['torch'].version}"
        # Another library may allow them when it is imported.
        finding = opening.finding("checkpoint-objects-refused", *found, certain=opening.facts.run.code.complete)
        yield replace(finding, packages=("torch",))


def _is_refused(name: str) -> bool:
    data = table("files")["checkpoint"]
    return name.startswith(tuple(data["refused"])) or not (name.startswith("torch.") or name in data["allowed"].split())


def _loads_only_weights(opening: Opening) -> bool:
    trusts, stated = named("run.trusts_checkpoints", opening.facts), opening.option("weights_only")
    if "torch" not in opening.facts.environment.packages or (trusts and trusts.value):
        return False
    by_default = parse_range(">=2.6.0").match(opening.facts.release("torch")) is Match.YES
    unseen = "*" in opening.use.options or "pickle_module" in opening.use.options
    return stated is True or (stated is None and by_default and not unseen)


def check_resume(opening: Opening) -> Iterator[Finding | Unchecked]:
    if not opening.use.path:
        yield from _latest(opening)
    elif not looks.exists(opening.path):
        yield from opening.absent("checkpoint")
    elif looks.isdir(opening.path):
        patterns = table("files")["model"]["resumable"].split()
        if opening.is_final and not any(
            looks.matching(os.path.join(glob.escape(opening.path), item)) for item in patterns
        ):
            yield opening.finding("model-incomplete", f"{opening.path} has no weights to resume from")
        yield from opening.problems({**ModelFolder(opening.path).weights.problems, **_state_files(opening.path)})


def _state_files(folder: str) -> dict[str, Exception]:
    problems: dict[str, Exception] = {}
    for name in ("adapter_model.safetensors", "optimizer.pt", "scheduler.pt"):
        path = os.path.join(folder, name)
        try:
            if looks.lexists(path):
                safetensors(path) if name.endswith(".safetensors") else pickled_names(path, limit=0)
        except (Damaged, TooLarge) as problem:
            problems[path] = problem
    return problems


def _latest(opening: Opening) -> Iterator[Finding | Unchecked]:
    """`resume_from_checkpoint=True` takes the latest one in the output folder."""
    folder = opening.facts.setting("hf.output_dir").value
    if isinstance(folder, str) and not looks.matching(os.path.join(glob.escape(opening.here(folder)), "checkpoint-*")):
        inside = Opening(replace(opening.use, path=os.path.join(folder, "checkpoint-*")), opening.facts)
        yield from inside.absent("checkpoint")
