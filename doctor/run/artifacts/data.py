"""Finds the files of a local data set, and the columns that the first record or the header shows."""

from __future__ import annotations

import csv
import json
import os
from collections.abc import Iterator

from ...core import looks
from ...core.files import MIB
from .headers import opened

BUILDERS = ("arrow", "csv", "json", "parquet", "text")
MEDIA_BUILDERS = ("audiofolder", "imagefolder", "videofolder", "webdataset")  # whose files are only looked for
_SUFFIXES = (".arrow", ".csv", ".json", ".jsonl", ".parquet", ".tsv", ".txt")
MAX_FILES = 20  # that are looked into
MAX_RECORD = MIB


def stated_files(data_files: object) -> Iterator[str]:
    """Yields the local paths and patterns in what `load_dataset` takes as `data_files`."""
    if isinstance(data_files, str):
        yield from [data_files] if not any(mark in data_files for mark in ("://", "::", "\0")) else []
    elif isinstance(data_files, (dict, list, tuple)):
        for item in data_files.values() if isinstance(data_files, dict) else data_files:
            yield from stated_files(item)


def matching(pattern: str) -> list[str]:
    return [pattern] if looks.lexists(pattern) else list(looks.matching(pattern, MAX_FILES))


def files_in(folder: str) -> list[str] | None:
    """Returns the data files of a plain folder, or None if a card or a script may say otherwise what it holds."""
    names = [entry.name for entry in looks.entries(folder, 1000) if not entry.name.startswith(".")]
    if not all(name.endswith(_SUFFIXES) for name in names) or {"state.json", "dataset_info.json"} & {*names}:
        return None
    return [os.path.join(folder, name) for name in sorted(names)[:MAX_FILES]]


def columns(path: str) -> list[str] | None:
    """Returns None for a format whose columns are not read. Raises Damaged as `opened` does."""
    with opened(path) as stream:
        text = stream.read(MAX_RECORD).decode("utf-8-sig", "replace").lstrip()
    if path.endswith(".csv"):
        try:
            return next(csv.reader(text.splitlines()[:1]), None)
        except csv.Error:
            return None
    if not path.endswith((".json", ".jsonl")):
        return None
    try:
        record = json.JSONDecoder().raw_decode(text.lstrip("[ \t\r\n"))[0]
    except (ValueError, RecursionError):
        return None
    return list(record) if isinstance(record, dict) else None
