"""ms-swift: `--external_plugins` and `--custom_register_path` name files that may register or replace anything."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...core.model import Unchecked
from ...languages.python.interpreter.library import STANDARD
from ...languages.python.interpreter.values import Arguments, Value
from .interface import Framework

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter
    from ..collect import Collector


def _extend_path(name: str, it: Interpreter, given: Arguments) -> Value:
    """Every release does this just before it imports such a file. That is not read, so nothing later is certain."""
    it.may_have_ended |= it.frame.module.name.startswith("swift.")
    return STANDARD[name](it, given)


def _list_plugins(collector: Collector) -> None:
    for flag in collector.reading.line.flags:
        if flag.name in ("external_plugins", "custom_register_path"):
            why = "it may register or replace anything, so what ms-swift does after loading it was not checked"
            collector.reading.unchecked.append(Unchecked(f"the plug-in of {flag.option}", why))


FRAMEWORK = Framework(collect=_list_plugins)
FRAMEWORK.with_source.update({name: partial(_extend_path, name) for name in ("sys.path.append", "sys.path.insert")})
