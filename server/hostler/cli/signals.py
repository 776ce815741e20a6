"""What Ctrl-C and SIGTERM do to a command that runs turns.

SIGHUP is left to end the command at once: the terminal is gone, and a detached session must not hear of it.
"""

import signal
from collections.abc import Awaitable, Callable

import trio

INTERRUPTED = 128 + signal.SIGINT
LEAVE_SECONDS = 10
"""How long a command that is leaving waits for its turns to be interrupted."""


async def until_signal(work: Callable[[], Awaitable[None]], interrupt: Callable[[], Awaitable[bool]]) -> int | None:
    """The exit code, if a signal ended `work`. Leaving this way restores the terminal.

    SIGINT first goes to `interrupt`, which says whether it has dealt with it.
    """
    code: int | None = None

    async def watch() -> None:
        nonlocal code
        async for number in signals:
            if number == signal.SIGINT and await interrupt():
                continue
            code = 128 + number
            tasks.cancel_scope.cancel()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with trio.open_nursery() as tasks:
            tasks.start_soon(watch)
            await work()
            tasks.cancel_scope.cancel()
    return code
