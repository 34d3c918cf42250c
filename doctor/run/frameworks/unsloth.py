"""unsloth: the model that its loaders are given. Their other options are unsloth's own, and not transformers'."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.model import Setting
from ...core.model.shown import spell
from ...core.names import matches
from .interface import Framework

if TYPE_CHECKING:
    from ..collect import Collector


def _collect(collector: Collector) -> None:
    calls = [call for call in collector.code.calls if matches(call.callee, ["unsloth.Fast*Model.from_pretrained"])]
    if len(calls) != 1 or "model" in collector.entries:
        return
    call = calls[0]
    first = [Setting(value, spell("model_name", value), call.location) for value in call.args[:1]]
    setting = call.keywords.get("model_name", *first)
    if setting:
        collector.add("model.name", replace(setting, certain=setting.certain and call.certain))


FRAMEWORK = Framework(collect=_collect)
