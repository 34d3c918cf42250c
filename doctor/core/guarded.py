"""Keeps a fault of envdoctor's own from costing more than the part in which it happened."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from . import looks
from .errors import InputError
from .model import Unchecked


@contextmanager
def guarded(what: str, unchecked: list[Unchecked]) -> Iterator[None]:
    """Lists `what` as unchecked if the block raises anything but an InputError. ENVDOCTOR_DEBUG lets it through."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if os.environ.get("ENVDOCTOR_DEBUG"):
            raise
        looks.this_moment()  # it may have been a passing lack of memory
        why = f"envdoctor failed with {type(error).__name__}; please report it (ENVDOCTOR_DEBUG=1 shows where)"
        unchecked.append(Unchecked(what, why))
