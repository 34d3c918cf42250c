"""ms-swift: `--external_plugins` and `--custom_register_path` name files that may register or replace anything."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...languages.python.interpreter.library import STANDARD
from ...languages.python.interpreter.values import Arguments, Value
from .interface import Framework

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter


def _extend_path(name: str, it: Interpreter, given: Arguments) -> Value:
    """Every release does this just before it imports such a file. That is not read, so nothing later is certain."""
    it.may_have_ended |= it.frame.module.name.startswith("swift.")
    return STANDARD[name](it, given)


FRAMEWORK = Framework()
FRAMEWORK.with_source.update({name: partial(_extend_path, name) for name in ("sys.path.append", "sys.path.insert")})
