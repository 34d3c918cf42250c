"""A folder that `from_pretrained` reads: its config, the headers of its weights, and its tokenizer."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from ...core import looks
from ...core.files import MIB
from ...core.model.run import Use
from ...knowledge.tables import table
from . import hub
from .headers import Damaged, Tensor, TooLarge, opened, pickled_names, safetensors

MAX_JSON = 32 * MIB
MAX_SHARDS = 2000
MAX_TENSORS = 500_000


def read_json(path: str) -> dict[str, Any]:
    with opened(path) as stream:
        data = stream.read(MAX_JSON + 1)
    if len(data) > MAX_JSON:
        raise TooLarge(f"is past the limit of {MAX_JSON // MIB} MiB")
    try:
        found = json.loads(data)
    except (ValueError, RecursionError):
        raise Damaged("is not valid JSON") from None
    if not isinstance(found, dict):
        raise Damaged("holds no keys and values")
    return found


def find_model(use: Use, folder: str, variable: hub.Variables) -> ModelFolder | None:
    """`folder` is the launch's."""
    subfolder, revision = use.options.get("subfolder"), use.options.get("revision")
    subfolder, revision = "" if subfolder is None else subfolder, "main" if revision in (None, "") else revision
    top: str | None = os.path.join(folder, use.path)
    if hub.is_id(use.path, folder):
        caches = (os.path.join(folder, cache) for cache in hub.cache_folders(variable, use.options.get("cache_dir")))
        top = hub.cached(use.path, revision, caches) if isinstance(revision, str) else None
    known = top and looks.isdir(top) and isinstance(subfolder, str)
    return ModelFolder(os.path.normpath(os.path.join(str(top), str(subfolder)))) if known else None


def has_any(folder: str, patterns: str) -> bool:
    try:
        return any(fnmatchcase(entry.name, pattern) for entry in looks.entries(folder) for pattern in patterns.split())
    except OSError:
        return True  # it may


@dataclass
class Weights:
    files: list[str] = field(default_factory=list)  # empty if the folder has none
    tensors: dict[str, Tensor] = field(default_factory=dict)
    problems: dict[str, Exception] = field(default_factory=dict)  # by path, each Damaged or TooLarge

    @property
    def whole(self) -> bool:
        """Whether `tensors` has all of the model's."""
        return bool(self.tensors) and not self.problems


class ModelFolder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.problems: dict[str, Exception] = {}  # of the JSON files that were asked for

    def has(self, name: str) -> bool:
        return looks.lexists(os.path.join(self.path, name))

    def _json(self, name: str) -> dict[str, Any]:
        path = os.path.join(self.path, name)
        try:
            return read_json(path) if self.has(name) else {}
        except (Damaged, TooLarge) as problem:
            self.problems[path] = problem
            return {}

    @cached_property
    def config(self) -> dict[str, Any]:
        return self._json("config.json")

    @cached_property
    def tokenizer_config(self) -> dict[str, Any]:
        return self._json("tokenizer_config.json")

    @property
    def has_weights(self) -> bool:
        return any(map(self.has, table("files")["model"]["weights"]))

    @property
    def has_tokenizer(self) -> bool:
        return has_any(self.path, table("files")["model"]["tokenizer"])

    @property
    def has_chat_template(self) -> bool:
        return bool(self.tokenizer_config.get("chat_template")) or has_any(self.path, "*chat_template*")

    def model_types(self) -> Iterator[str]:
        """Yields its own, then those of its parts."""
        for part in (self.config, *self.config.values()):
            if isinstance(part, dict) and isinstance(part.get("model_type"), str):
                yield part["model_type"]

    @cached_property
    def weights(self) -> Weights:
        """Reads the first kind that is there, as transformers does."""
        name = next(filter(self.has, table("files")["model"]["weights"]), None)
        shards = self._json(name).get("weight_map") if name and name.endswith(".json") else {"": name}
        names = sorted({item for item in shards.values() if isinstance(item, str)}) if isinstance(shards, dict) else []
        weights = Weights([os.path.join(self.path, item) for item in names or filter(None, [name])])
        for path in weights.files if names else ():
            try:
                if len(names) > MAX_SHARDS or len(weights.tensors) > MAX_TENSORS:
                    raise TooLarge(f"is past the limit of {MAX_SHARDS:,} shards or {MAX_TENSORS:,} tensors")
                weights.tensors.update(safetensors(path) if path.endswith(".safetensors") else {})
                if not path.endswith(".safetensors"):
                    pickled_names(path, limit=0)
            except (Damaged, TooLarge) as problem:
                weights.problems[path] = problem
        return weights
