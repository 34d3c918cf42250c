"""LLaMA-Factory, axolotl, ms-swift and verl: their job's model and settings, for the rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.model import Setting
from .interface import Framework

if TYPE_CHECKING:
    from ..collect import Collector

# By the program, or the top package of the module that is run: its flag, key or override for the model.
_MODEL = {
    "axolotl": "base_model",
    "llamafactory": "model_name_or_path",
    "llamafactory-cli": "model_name_or_path",
    "swift": "model",
    "verl": "actor_rollout_ref.model.path",
}


def _collect(collector: Collector) -> None:
    launch = collector.launch
    framework = launch.program or (launch.module or "").partition(".")[0]
    if framework not in _MODEL:
        return
    # A parser that only takes the config's path does not show what is in it.
    for config in collector.configs:
        if config.kind == "hf" and "hf" not in collector.entries:
            collector.add_config("hf", config, handed=None)
    for setting in list(_stated(_MODEL[framework], collector))[-1:]:
        if isinstance(setting.value, str) and "$" not in setting.value:
            collector.add("model.name", setting)


def _stated(key: str, collector: Collector) -> Iterator[Setting]:
    """Yields the statements in a config and then those on the line, so that the one in force comes last."""
    reading, launch = collector.reading, collector.launch
    yield from (config.top[key] for config in collector.configs if key in config.top)
    for word in launch.arguments:
        if word.startswith(f"{key}="):
            yield Setting(word.partition("=")[2], word, launch.location)
    yield from (flag.guess() for flag in reading.line.flags if flag.name == key)


FRAMEWORK = Framework(collect=_collect)
