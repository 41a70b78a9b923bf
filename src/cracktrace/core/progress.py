"""How long jobs tell a caller where they stand."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[int, int, str], None]
"""Called with the items done, the items in all, and a word on the latest one."""


def silent(done: int, total: int, note: str) -> None:
    """Show no progress."""
