"""Gives notice of a CLI that is slow to start, and ends one that never does."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from hostler import protocol as p
from hostler import sdk

_NOTICE_SECONDS = 10


class StartWatch:
    def __init__(self, tasks: trio.Nursery, title: str, seconds: float, notify: Callable[[p.Notice], None]) -> None:
        """After `seconds` the failure is raised in `tasks`."""
        self._tasks = tasks
        self._title = title
        self._seconds = seconds
        self._notify = notify
        self._scope: trio.CancelScope | None = None
        self._waiting_for: str | None = None
        self._last_child: sdk.Child | None = None

    def watching(self, spawn: sdk.Spawn) -> sdk.Spawn:
        """`spawn`, such that a failure can quote the stderr of the last child that it started."""

        @asynccontextmanager
        async def watched(argv: Sequence[str], *, env: Mapping[str, str], cwd: Path) -> AsyncIterator[sdk.Child]:
            async with spawn(argv, env=env, cwd=cwd) as self._last_child:
                yield self._last_child

        return watched

    def starting(self, waiting_for: str | None) -> None:
        self._waiting_for = waiting_for
        if self._scope is None and not self._tasks.cancel_scope.cancel_called:
            self._scope = trio.CancelScope()
            self._tasks.start_soon(self._watch, self._scope)

    def started(self) -> None:
        if self._scope:
            self._scope.cancel()
        self._scope = None

    async def _watch(self, scope: trio.CancelScope) -> None:
        with scope:
            with trio.move_on_after(self._seconds):
                await trio.sleep(_NOTICE_SECONDS)
                message = f"{self._title} is slow to start{self._cause}."
                self._notify(p.Notice(code="provider_starting", message=message))
                await trio.sleep_forever()
            message = f"{self._title} did not answer its handshake in {self._seconds:g} s{self._cause}."
            stderr_tail = self._last_child.stderr_tail if self._last_child else None
            raise sdk.ProviderError("protocol", message, stderr_tail=stderr_tail)

    @property
    def _cause(self) -> str:
        return f": it waits for {self._waiting_for}" if self._waiting_for else ""
