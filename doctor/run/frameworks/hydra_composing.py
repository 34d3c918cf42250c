"""Has the real Hydra compose a config from files alone, importing no plug-in, package or resolver of the project."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ...core import looks

_ALIKE = ("1.2", "1.3")  # series that compose in the same way


class NotComposed(Exception):
    """What Hydra would do is unknown. The message says why."""


class Refused(Exception):
    """Hydra ends the run. `word` is what it did not find among `choices`."""

    def __init__(self, message: str, word: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.word, self.choices = word, choices


@dataclass
class Composed:
    data: Any = None  # with its interpolations as they are written
    files: dict[str, Any] = field(default_factory=dict)  # in the order of merging, with the line of each dotted key
    visits: int = 0  # how often a config was included

    def __deepcopy__(self, _memo: object) -> Composed:
        """Hydra copies its sources, which must all go on writing here."""
        return self

    def origin(self, path: tuple[str, ...]) -> tuple[str | None, int | None]:
        """Returns the last file that sets a key, and the line."""
        dotted = ".".join(path)
        return next(
            ((file, keys[dotted]) for file, keys in reversed(self.files.items()) if dotted in keys), (None, None)
        )


def compose(
    home: str,
    cwd: str,
    folder: str | None,
    name: str | None,
    base: str | None,
    words: tuple[str, ...],
    examined: str | None,
) -> Composed:
    """`home` is the folder of the script, `cwd` that of the launch, and `examined` the run's release of Hydra."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _require_same_behaviour(examined)
            options = _parsed(words)
            folders = [os.path.join(home, options.config_path or folder or "")]
            folders += [os.path.join(cwd, options.config_dir)] if options.config_dir else []
            if not looks.isdir(folders[0]):
                raise NotComposed(f"its folder {os.path.normpath(folders[0])} is not here")
            return _composed(folders, cwd, options.config_name or name, base, options.overrides)
    except (NotComposed, Refused):
        raise
    except Exception as error:  # Hydra's inner parts may change with any release, and a damaged install raises anything
        raise NotComposed(f"Hydra could not compose it here: {str(error).partition(chr(10))[0][:200]}") from None


def _require_same_behaviour(examined: str | None) -> None:
    import hydra

    ours, theirs = (".".join(str(version).split(".")[:2]) for version in (hydra.__version__, examined))
    if ours not in _ALIKE or theirs not in _ALIKE:
        raise NotComposed(
            f"envdoctor composes as Hydra {' and '.join(_ALIKE)} do, and the run has {examined or 'another'}"
        )


@lru_cache(maxsize=16)
def _parsed(words: tuple[str, ...]) -> Any:
    from hydra._internal.utils import get_args_parser

    def refuse(message: str) -> None:
        raise Refused(message)

    parser = get_args_parser()
    parser.error = refuse  # type: ignore[method-assign,assignment]
    if "--version" in words:
        raise NotComposed("the launch only prints a version")
    options = parser.parse_args(words)
    others = ("help", "hydra_help", "cfg", "info", "multirun", "shell_completion", "experimental_rerun")
    if any(getattr(options, name, None) for name in others) or any("hydra.mode" in word for word in words):
        raise NotComposed("it is a sweep, or starts no run")
    return options


def _composed(folders: list[str], cwd: str, name: str | None, base: str | None, overrides: list[str]) -> Composed:
    from hydra import version
    from hydra.errors import HydraException, MissingConfigException
    from hydra.types import RunMode
    from omegaconf import OmegaConf

    from .hydra_loader import Loader

    result = Composed()
    loader = Loader(folders, cwd, result)
    own = [word for word in overrides if not re.match(r"[+~]*hydra[./](?!searchpath)", word)]
    before = version.VersionBase.instance().version_base
    version.setbase(base)
    try:
        config = loader.load_configuration(name, own, RunMode.RUN)
    except MissingConfigException as error:
        missing = error.missing_cfg_file or ""
        if not error.options and not any(looks.isdir(os.path.join(item, os.path.dirname(missing))) for item in folders):
            raise NotComposed(f"{missing} is in none of its folders, but a library may supply it") from None
        raise Refused(_said(error), missing.rpartition("/")[2], error.options or ()) from None
    except HydraException as error:
        if not str(error) or re.search(r"'hydra\b|interpolation|Ambiguous value", str(error)):
            raise
        key = re.search(r"Could not override '([\w.]+)'", str(error))
        raise Refused(_said(error), *(_siblings(key[1], result) if key else ())) from None
    finally:
        version.VersionBase.instance().version_base = before  # a caller of `envdoctor.check` may use Hydra itself
    result.data = OmegaConf.to_container(config, resolve=False)
    if str(result.data.pop("hydra").get("mode")).endswith("MULTIRUN"):
        raise NotComposed("it is a sweep")
    return result


def _said(error: Exception) -> str:
    return str(error).partition("Config search path")[0].partition("See https")[0]


def _siblings(dotted: str, result: Composed) -> tuple[str, list[str]]:
    return dotted, [key for keys in result.files.values() for key in keys]
