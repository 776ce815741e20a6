"""Waiting for what no event announces."""

import time
from collections.abc import Callable
from typing import TypeVar

PATIENCE_SECONDS = 90.0
"""How long any wait in a test lasts before it fails."""

T = TypeVar("T")


def eventually(check: Callable[[], T | None], what: str = "the condition", seconds: float = PATIENCE_SECONDS) -> T:
    """Poll `check` until it returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found
