"""accelerate: the settings of `accelerate launch`, from its options and its config file."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...core import looks
from ...core.model import UNKNOWN
from ..configs import read_config, read_named_config
from ..flags import typed
from ..namespaces import namespace
from .interface import Framework, launcher_preludes
from .subprocess import start_parsed

if TYPE_CHECKING:
    from ..collect import Collector

_LAUNCH = """\
from accelerate.commands.launch import launch_command, launch_command_parser
launch_command(launch_command_parser().parse_args())
"""


def _collect(collector: Collector) -> None:
    launch, reading, live = collector.launch, collector.reading, collector.inputs.live
    if not launch.words:
        collector.seen.discard("accelerate")  # a launcher that we were not shown may configure it
    if launch.launcher != "accelerate":
        return
    for name, setting in launch.options.items():
        if kind := namespace("accelerate").raw["switches"].get(name):
            collector.add("accelerate.distributed_type", replace(setting, value=kind))
        key = f"fsdp_config.{name}" if name.startswith("fsdp_") else name
        collector.add(f"accelerate.{key}", replace(setting, value=typed(setting.value)))
    whole = "accelerate" in collector.seen or "accelerate" not in collector.entries
    collector.entries.setdefault("accelerate", "")
    config = None
    if "config_file" in launch.options:
        config = read_named_config(launch.options["config_file"].value, launch.folder, reading.unchecked)
        whole &= config is not None
        reading.require_config(launch.options["config_file"], by_launcher=True)
    elif not any(given.kind == "accelerate" for given in collector.inputs.configs):
        default = _default_config(collector)
        config = read_config(default) if live and looks.isfile(default) else None
        whole &= live
    if config:
        collector.add_config("accelerate", config)
    if whole:
        collector.seen.add("accelerate")
    else:
        collector.seen.discard("accelerate")


def _default_config(collector: Collector) -> str:
    def variable(name: str) -> str:
        stated = collector.launch.variables.get(name)
        return str(
            (stated.value if stated and stated.value is not UNKNOWN else collector.inputs.inherited.get(name)) or ""
        )

    home = variable("HF_HOME") or os.path.join(variable("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return os.path.join(os.path.expanduser(home), "accelerate", "default_config.yaml")


FRAMEWORK = Framework(collect=_collect, preludes=launcher_preludes({"accelerate": _LAUNCH}))
FRAMEWORK.in_programs["accelerate.commands.launch.launch_command"] = partial(start_parsed, "accelerate")
