"""Hydra's own loader of configs, without its search for plug-ins, and telling which files it merges."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from copy import deepcopy
from typing import Any, List

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins import basic_launcher, basic_sweeper  # noqa: F401  # they store their configs
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.core_plugins.importlib_resources_config_source import ImportlibResourcesConfigSource
from hydra._internal.core_plugins.structured_config_source import StructuredConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from ...core import looks
from ...core.documents import parse_yaml
from ...core.errors import InputError
from ...core.files import read_text
from ..configs import MAX_BYTES, MAX_VALUES, read_config
from .hydra_composing import Composed, NotComposed

_FILE = "file://"
_MAX_VISITS = 1000  # of configs, each counted as often as the defaults lists include it


class _Files(FileConfigSource):
    def load_config(self, config_path: str) -> Any:
        path = os.path.join(self.path, self._normalize_file_name(config_path))
        if re.search(r"\$\{[^}]*:", _resolved_early(path)):
            raise NotComposed(f"the defaults of {os.path.relpath(path)} depend on a resolver")
        return super().load_config(config_path)

    def is_config(self, config_path: str) -> bool:
        return looks.isfile(os.path.join(self.path, self._normalize_file_name(config_path)))

    def is_group(self, config_path: str) -> bool:
        looks.stamp(os.path.join(self.path, config_path))  # Hydra may go on to list it
        return super().is_group(config_path)


class _Defaults(List[Any]):
    """A config's defaults list. Hydra reads a file once, but copies this list each time that it includes the config."""

    def __init__(self, items: Iterable[Any], result: Composed) -> None:
        super().__init__(items)
        self.result = result

    def __deepcopy__(self, memo: dict[int, Any]) -> list[Any]:
        self.result.visits += 1
        if self.result.visits > _MAX_VISITS:
            raise NotComposed(f"its defaults lists expand past the limit of {_MAX_VISITS:,} configs")
        return [deepcopy(item, memo) for item in self]


class _Repository(ConfigRepository):
    """Takes an empty config for each that a plug-in would supply, such as `hydra/launcher/submitit`."""

    def __init__(self, search_path: Any, cwd: str, result: Composed) -> None:
        self.cwd, self.result = cwd, result
        super().__init__(search_path)

    def initialize_sources(self, config_search_path: Any) -> None:
        self.sources = [self._source(item.provider, item.path) for item in config_search_path.get_path()]

    def _source(self, provider: str, path: str) -> Any:
        if provider in ("hydra", "schema"):
            return (ImportlibResourcesConfigSource if provider == "hydra" else StructuredConfigSource)(provider, path)
        if not path.startswith(_FILE):
            raise NotComposed(f"it searches {path}, which would have to be imported")
        folder = os.path.abspath(os.path.join(self.cwd, path[len(_FILE) :]))
        if not looks.isdir(folder):
            raise NotComposed(f"it searches {path}, which is not here")
        return _Files(provider, _FILE + folder)

    def config_exists(self, config_path: str) -> bool:
        return super().config_exists(config_path) or config_path.startswith("hydra/")

    def load_config(self, config_path: str) -> Any:
        found = super().load_config(config_path)
        if found is None and config_path.startswith("hydra/"):
            return ConfigResult("", "", OmegaConf.create({}), {"package": None}, [])
        if found is not None:
            found.defaults_list = _Defaults(found.defaults_list or (), self.result)
        return found


class Loader(ConfigLoaderImpl):
    def __init__(self, folders: list[str], cwd: str, result: Composed) -> None:
        self.result, self.config_search_path = result, ConfigSearchPathImpl()
        self.config_search_path.append("hydra", "pkg://hydra.conf")
        for provider, folder in zip(("main", "command-line"), folders):
            self.config_search_path.append(provider, _FILE + os.path.abspath(folder))
        self.config_search_path.append("schema", "structured://")
        self.repository = _Repository(self.config_search_path, cwd, result)

    def _load_single_config(self, default: Any, repo: Any) -> Any:
        found = super()._load_single_config(default, repo)
        if found.path.startswith(_FILE) and not default.config_path.startswith("hydra/"):
            path = os.path.join(found.path[len(_FILE) :], _Files._normalize_file_name(default.config_path))
            prefix = f"{default.package}." if default.package else ""
            self.result.files[os.path.normpath(path)] = {prefix + key: line for key, line in _lines(path).items()}
        return found


def _resolved_early(path: str) -> str:
    """Returns the parts of a file that Hydra resolves while composing. Raises InputError for a file past our limits."""
    data = parse_yaml(read_text(path, MAX_BYTES), path, MAX_VALUES)
    if not isinstance(data, dict):
        return ""
    own = data.get("hydra")
    return str([data.get("defaults"), own.get("searchpath") if isinstance(own, dict) else None])


def _lines(path: str) -> dict[str, int | None]:
    try:
        return {key: item.location.line for key, item in read_config(path).settings.items() if item.location}
    except InputError:
        return {}
