"""Helper tasks that end with their owner."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio


@asynccontextmanager
async def background() -> AsyncIterator[trio.Nursery]:
    """A nursery that is cancelled when the block ends, and raises its first failure bare, not as a group."""
    failure: BaseException
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
        return
    except BaseExceptionGroup as group:
        failure = group.split(trio.Cancelled)[1] or group
        while isinstance(failure, BaseExceptionGroup):
            failure = failure.exceptions[0]
    raise failure
