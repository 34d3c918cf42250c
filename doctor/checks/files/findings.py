"""Hands each file that the run opens to the check of its kind."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...core import looks
from ...core.model import Finding, Unchecked
from ..facts import Facts
from ..interface import Check
from . import checkpoints, data, folders, models
from .opening import Opening

_ASKED = ("model", "config", "tokenizer")


class Files(Check):
    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterator[Finding | Unchecked]:
        if facts.environment.recorded:  # a report's paths are another machine's
            return
        openings = [Opening(use, facts) for use in facts.run.uses]
        noted = {item.what for item in facts.run.unchecked}
        results: dict[object, Finding | Unchecked] = {}
        for opening in openings:
            for result in self._of(opening, openings):
                results.setdefault(result.cause if isinstance(result, Finding) else result.what, result)
        yield from (result for key, result in results.items() if key not in noted)

    def _of(self, opening: Opening, openings: Sequence[Opening]) -> Iterator[Finding | Unchecked]:
        kind, tree = opening.use.kind, self.context.installed
        if kind not in _ASKED:
            yield from _BY_KIND[kind](opening)
            return
        yield from models.check(opening, tree)
        if kind == "model" and opening.model and sum(other.use.kind == "model" for other in openings) == 1:
            from . import fitting, memory

            yield from fitting.check(opening, opening.model, tree, openings)
            yield from memory.check(opening, opening.model, openings)


def _plain_file(opening: Opening) -> Iterator[Finding | Unchecked]:
    if not looks.exists(opening.path) and not looks.exists(os.path.expanduser(opening.use.path)):
        yield from opening.absent("file")


def _on_hub_or_here(what: str, opening: Opening) -> Iterator[Finding | Unchecked]:
    if not opening.is_hub_id and not looks.exists(opening.path):
        yield from opening.absent(what)


_BY_KIND: dict[str, Callable[[Opening], Iterator[Finding | Unchecked]]] = {
    "archive": checkpoints.check_file,
    "checkpoint": checkpoints.check_file,
    "data": data.check,
    "data source": partial(_on_hub_or_here, "data set"),
    "file": _plain_file,
    "output": folders.check,
    "path": _plain_file,
    "repository": partial(_on_hub_or_here, "model"),
    "resume": checkpoints.check_resume,
    "weights": checkpoints.check_file,
}
