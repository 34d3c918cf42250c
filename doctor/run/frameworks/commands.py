"""The commands of `matrix/tables/files.toml`, which use their config further on than their code can be followed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...core.model import Setting
from ...core.model.run import Use
from ...knowledge.tables import table
from .interface import Framework

if TYPE_CHECKING:
    from ..collect import Collector
    from ..reading import Reading


def _collect(collector: Collector) -> None:
    launch, reading = collector.launch, collector.reading
    commands = table("files")["programs"]["commands"].get(launch.program, {})
    command = next((commands[word] for word in launch.words if word in commands), None)
    if command is None or reading.line.open:
        return
    stated = _stated(collector)
    if not stated or stated.keys() & {*command["unless"]}:
        return
    collector.entries.setdefault("hf", "")
    for key, name in command["settings"].items():
        if key in stated:
            collector.add(f"hf.{name}", replace(stated[key], handed=None))
    reading.uses += _data_sets(reading, command["data"], stated)


def _stated(collector: Collector) -> dict[str, Setting]:
    """Returns the keys of the command's config that are set, with its flags over them."""
    keys = collector.configs[0].top if collector.configs else {}
    flags = {flag.name: flag.guess() for flag in collector.reading.line.flags} if keys else {}
    return {key: setting for key, setting in {**keys, **flags}.items() if setting.value is not None}


def _data_sets(reading: Reading, data: Mapping[str, Any], stated: Mapping[str, Setting]) -> Iterator[Use]:
    listed, copy = stated.get(data["key"]), stated.get(data["copy"])
    if listed is None or stated.keys() & {*data["unless"]} or (copy and reading.exists(str(copy.value))):
        return
    for item in listed.value if isinstance(listed.value, list) else ():
        path = item.get("path") if isinstance(item, dict) else None
        if isinstance(path, str) and path and "://" not in path and "\0" not in path:
            yield Use("data source", path, None, replace(listed, value=path, spelling=f"{data['key']}: path: {path!r}"))


FRAMEWORK = Framework(collect=_collect)
