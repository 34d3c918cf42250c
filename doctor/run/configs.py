"""Config files: DeepSpeed's JSON, accelerate's and LightningCLI's YAML, and TrainingArguments in either."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core import looks
from ..core.documents import parse_json, parse_yaml
from ..core.errors import InputError
from ..core.files import MIB, read_paste, read_text
from ..core.model import UNKNOWN, Location, Setting, Unchecked
from ..core.model.shown import show
from ..languages.python.interpreter.native import bounded
from .flags import typed
from .namespaces import namespace

SUFFIXES = (".json", ".yaml", ".yml")
MAX_BYTES = MIB
MAX_VALUES = 20_000
MAX_NAME = 1000  # a key with those above it, which every key below repeats

_KEY = re.compile(r"""["']?(?<![\w.-])([\w.-]+)["']?[ \t]*:""")


@dataclass(frozen=True)
class Config:
    path: str
    settings: Mapping[str, Setting]  # every key at every depth, by its dotted name

    @property
    def top(self) -> dict[str, Setting]:
        return {name: setting for name, setting in self.settings.items() if "." not in name}

    def below(self, prefix: str) -> dict[str, Setting]:
        """Returns the keys that start so, without that start. jsonargparse keeps a class's arguments in init_args."""
        found = ((name, setting) for name, setting in self.settings.items() if name.startswith(prefix))
        return {name[len(prefix) :].replace(".init_args.", "."): setting for name, setting in found}

    @property
    def kind(self) -> str | None:
        """The namespace that it configures, judged by its keys."""
        top = self.top
        if any(isinstance(top[name].value, dict) for name in ("fp16", "bf16") if name in top):
            return "ds"
        if any(name[8:] in namespace("lightning").names for name in self.settings if name.startswith("trainer.")):
            return "lightning"
        found = next((name for name in ("accelerate", "hf", "ds") if namespace(name).signs & top.keys()), None)
        return found or ("hf" if "output_dir" in top and len(namespace("hf").names & top.keys()) > 1 else None)


def read_config(path: str, hjson: bool = True, lenient: bool = False, unique: bool = False) -> Config:
    """Reads YAML or JSON, by the file's suffix. Turn `hjson` off where the run reads the file with `json`.

    `lenient` is for a file that is given to envdoctor itself, which may be in any encoding. `unique` refuses a repeated
    key, as DeepSpeed's own reader does.
    """
    text = read_paste(path, MAX_BYTES) if lenient else read_text(path, MAX_BYTES)
    if path.lower().endswith((".yaml", ".yml")):
        data = parse_yaml(text, path, MAX_VALUES)
    elif hjson:
        data = _parse_hjson(text, path)
        if unique:
            _refuse_repeats(text, path)
    else:
        data = parse_json(text, path, MAX_VALUES)
    if not isinstance(data, dict):
        raise InputError(f"{path}: not a config: expected keys and values at the top")
    return Config(path, dict(_flatten(_plain(data), "", path, Lines(text))))


def meant_by(word: str, loaded: Iterable[str]) -> str:
    """Returns the config that a program loaded for a short name, as ms-swift does for `zero3`. Else the word itself."""
    named = (path for path in loaded if path.endswith(SUFFIXES) and word in (Path(path).stem, Path(path).name))
    return next(map(os.path.abspath, named), word)


def read_named_config(
    path: object, folder: str, unchecked: list[Unchecked], hjson: bool = True, unique: bool = False
) -> Config | None:
    """A config that the run names. One that is not here may be written by the job, or live on another machine."""
    if not isinstance(path, str) or not path:
        return None
    full = os.path.normpath(os.path.join(folder, os.path.expanduser(path)))
    if looks.exists(full):
        return read_config(full, hjson, unique=unique)
    unchecked.append(Unchecked(full, "the run names this config, but it is not here; check from the run's folder"))
    return None


def _parse_hjson(text: str, path: str) -> object:
    """DeepSpeed itself reads Hjson, which allows comments and needs neither quotes nor commas."""
    try:
        return parse_json(text, path, MAX_VALUES)
    except InputError as not_json:
        import hjson

        try:
            as_json = json.dumps(hjson.loads(text))
        except hjson.HjsonDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: not valid JSON or Hjson: {error.msg}") from None
        except (ArithmeticError, IndexError, RecursionError, ValueError):
            raise not_json from None
        return parse_json(as_json, path, MAX_VALUES)  # for its limits on size and depth


def _refuse_repeats(text: str, path: str) -> None:
    import hjson

    def check(pairs: list[tuple[str, object]]) -> None:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise InputError(f"{path}: the key {key!r} is repeated, which DeepSpeed refuses")

    hjson.loads(text, object_pairs_hook=check)


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    value = bounded(value)
    if isinstance(value, str):
        return UNKNOWN if "${" in value or value == "???" else typed(value)  # OmegaConf fills these in
    return value if value is None or isinstance(value, (int, float)) else UNKNOWN


class Lines:
    """Finds the line of each key. The parsers keep the file's order, so the next match is the right one."""

    def __init__(self, text: str) -> None:
        self.places: dict[str, list[tuple[int, int]]] = {}
        for number, line in reversed(list(enumerate(text.split("\n"), 1))):
            if not line.lstrip().startswith(("#", "//")):
                for found in reversed(list(_KEY.finditer(line))):
                    self.places.setdefault(found[1], []).append((number, found.start()))
        self.position = (0, 0)

    def next(self, key: str) -> int | None:
        places = self.places.get(key, [])
        while places and places[-1] < self.position:
            places.pop()
        if not places:
            return None
        self.position = places.pop()
        return self.position[0]


def _flatten(data: object, prefix: str, path: str, lines: Lines) -> Iterator[tuple[str, Setting]]:
    if isinstance(data, dict):
        for key, value in data.items():
            if len(prefix) + len(key) > MAX_NAME:
                raise InputError(f"{path}: a key is longer than the limit of {MAX_NAME:,} characters")
            yield prefix + key, Setting(value, f"{prefix}{key}: {show(value)}", Location(path, lines.next(key)))
            yield from _flatten(value, f"{prefix}{key}.", path, lines)
