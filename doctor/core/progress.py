"""How long work tells its current step."""

from typing import Callable

Show = Callable[[str], None]


def silent(_step: str) -> None:
    """Shows no progress."""
