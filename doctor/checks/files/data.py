"""Local data: whether its files are there, and whether it has a column that the trainer can use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from ...core import looks
from ...core.model import Finding, Unchecked
from ...core.names import matches
from ...knowledge.tables import table
from ...run.artifacts.data import BUILDERS, MAX_FILES, MEDIA_BUILDERS, columns, files_in, matching, stated_files
from ...run.artifacts.headers import Damaged, TooLarge
from .opening import Opening

_RESHAPING = ("map", "rename_column", "rename_columns", "add_column", "with_transform", "set_transform", "flatten")
_OWN_PREPARATION = ("formatting_func", "data_collator", "dataset_text_field", "dataset_kwargs")
_PLAIN_OPTIONS = frozenset(["cache_dir", "data_files", "name", "num_proc", "split", "streaming", "trust_remote_code"])


class Given(NamedTuple):
    trainer: str
    file: str
    columns: list[str]
    certain: bool


def _files(opening: Opening) -> tuple[list[str], list[str]]:
    """Returns the files that are here, and the paths and patterns that match none."""
    if opening.use.path not in (*BUILDERS, *MEDIA_BUILDERS):
        if opening.is_hub_id or opening.may_be_set("data_files", "data_dir"):
            return [], []
        if not looks.exists(opening.path):
            return [], [opening.path]
        return (files_in(opening.path) or []) if looks.isdir(opening.path) else [], []
    if opening.may_be_set("data_dir"):
        folders = [opening.here(os.path.expanduser(item)) for item in stated_files(opening.option("data_dir"))]
        return [], [] if opening.may_be_set("data_files") else [folder for folder in folders if not matching(folder)]
    patterns = [opening.here(os.path.expanduser(item)) for item in stated_files(opening.option("data_files"))]
    found = {pattern: matching(pattern) for pattern in patterns[:MAX_FILES]}
    files = [path for paths in found.values() for path in paths] if opening.use.path in BUILDERS else []
    return files, [pattern for pattern in found if not found[pattern]]


def check(opening: Opening) -> Iterator[Finding | Unchecked]:
    files, absent = _files(opening)
    for path in absent[:1]:
        yield from opening.absent("data set", path)
    problems: dict[str, Exception] = {}
    for path in files:
        try:
            columns(path)
        except Damaged as problem:
            problems[path] = problem
        except TooLarge:
            pass
    # An empty file beside others is passed over.
    if len(problems) == len(files) or any("empty" not in str(problem) for problem in problems.values()):
        yield from opening.problems(problems)
    given = given_to_trainer(opening)
    wanted = list(table("files")["columns"][given.trainer]) if given else []
    if given and given.trainer == "SFTTrainer":
        stated = opening.facts.setting("hf.dataset_text_field").value
        seen = "hf" in opening.facts.run.seen
        wanted = [stated, *wanted] if isinstance(stated, str) else ["text", *wanted] if seen else []
    if given and wanted and not {*wanted} & {*given.columns}:
        found = f"{given.file} has the columns {', '.join(given.columns[:10])}"
        yield opening.finding(
            "data-lacks-column", found, certain=given.certain, trainer=given.trainer, column=wanted[0]
        )


def given_to_trainer(opening: Opening) -> Given | None:
    """Returns the columns of the run's only data set, if nothing is seen to change them on the way to trl."""
    run = opening.facts.run
    trainers = [
        call for call in run.code.calls if matches(call.callee, [f"trl.{name}" for name in table("files")["columns"]])
    ]
    if len(trainers) != 1 or sum(use.kind == "data" for use in run.uses) > 1 or not trainers[0].direct:
        return None
    trainer, made = trainers[0], [call.callee for call in run.code.calls]
    if any(name.rpartition(".")[2] in _RESHAPING or name.startswith("datasets.Dataset") for name in made):
        return None
    own = trainer.open or trainer.args[1:] or any(name in trainer.keywords for name in _OWN_PREPARATION)
    options = {name for name, value in opening.use.options.items() if value is not None}
    if own or options - _PLAIN_OPTIONS or opening.facts.setting("hf.dataset_kwargs").value is not None:
        return None
    found: dict[str, list[str]] = {}
    for path in _files(opening)[0]:
        try:
            found[path] = columns(path) or []
        except (Damaged, TooLarge):
            return None
    if not found or not all(found.values()):
        return None
    names = list(dict.fromkeys(name for names in found.values() for name in names))
    certain = trainer.certain and (run.code.complete or run.launch.program == "trl")
    return Given(trainer.callee.rpartition(".")[2], next(iter(found)), names, certain)
