"""The pace at which a running turn is drawn."""

import trio

from .screen import SPINNER

_SECONDS = 0.08


def spinner() -> str:
    return SPINNER[int(trio.current_time() / _SECONDS) % len(SPINNER)]


async def pause_after_frame(began: float) -> None:
    """A frame that was slow to draw is followed by a long pause, so that most of the time is left for the rest."""
    await trio.sleep(max(_SECONDS, 3 * (trio.current_time() - began)))
