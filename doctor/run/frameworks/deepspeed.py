"""DeepSpeed: finds the run's config, and reads it as whoever opens it will."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.model import Run
from ..configs import meant_by, read_named_config
from ..namespaces import namespace
from .interface import Framework, Prelude, launcher_preludes

if TYPE_CHECKING:
    from ..collect import Collector

_LAUNCH = "from deepspeed.launcher.runner import main\nmain()"
# The engine holds the section against its own schema, which drops each "auto" first.
_READ_ZERO = """\
import json, sys
from deepspeed.runtime.zero.config import get_zero_config
get_zero_config(json.load(open(sys.argv[1])))
"""


def _collect(collector: Collector) -> None:
    reading, calls, settings = collector.reading, collector.code.calls, collector.settings
    sources = [settings[name][0] for name in namespace("ds").listed("sources") if name in settings]
    read_as_json = [item for item in sources if item.certain and item.handed]  # only DeepSpeed itself reads Hjson
    for callee, names in namespace("ds").raw["arguments"].items():
        for call in (call for call in calls if call.callee == callee):
            if call.certain:
                collector.entries.setdefault("ds", callee)
            sources += [replace(call.keywords[name], certain=call.certain) for name in names if name in call.keywords]
    options = ["deepspeed_config"] if reading.parsed else ["deepspeed_config", "deepspeed"]
    edited = any(call.callee in ("json.load", "json.loads") for call in calls)  # the script may, at least
    sources += [replace(flag.guess(), certain=not edited) for flag in reading.line.flags if flag.name in options]
    strategies = [str(collector.value(f"{space}.strategy")).lower() for space in ("lightning", "fabric")]
    if collector.value("accelerate.distributed_type") == "DEEPSPEED" or any("deepspeed" in name for name in strategies):
        collector.entries.setdefault("ds", "")
    source = next((item for item in sources if isinstance(item.value, (str, dict)) and item.value), None)
    if source is None or "ds" in collector.seen:
        return
    collector.entries.setdefault("ds", "")
    hjson = source not in read_as_json
    path = meant_by(str(source.value), reading.taken)
    own_reader = hjson and source.certain and bool(collector.entries["ds"])
    if isinstance(source.value, dict):
        collector.add("ds", source)
    elif config := read_named_config(path, reading.folder, reading.unchecked, hjson, unique=own_reader):
        for name, setting in config.settings.items():
            collector.add(f"ds.{name}", replace(setting, certain=source.certain), nested=False)
    else:
        if not hjson:
            reading.require_config(source)
        return
    collector.seen.add("ds")


def _preludes(run: Run) -> Iterator[Prelude]:
    yield from launcher_preludes({"deepspeed": _LAUNCH})(run)
    for section in run.settings.get("ds.zero_optimization", ())[:1]:
        if section.certain and section.handed and section.location and section.location.file.endswith(".json"):
            yield Prelude("DeepSpeed", _READ_ZERO, [os.path.abspath(section.location.file)])


FRAMEWORK = Framework(collect_named=_collect, preludes=_preludes)
