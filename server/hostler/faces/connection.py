"""One client on stdio, from its first byte to a clean exit. Every face runs inside this."""

import signal
from collections.abc import AsyncIterator, Callable, Hashable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p
from hostler.rpc import Framing, RawJson, dumps
from hostler.rpc.dispatch import Dispatcher, Handler
from hostler.rpc.stdio import own_stdio
from hostler.sdk import background
from hostler.sessions import Sessions, open_sessions

from .feeds import Feeds

_BACKLOG_BYTES = 256 * 1024
_GRACE_SECONDS = 0.5
_FAREWELL_SECONDS = 60
_STALLED_SECONDS = 3


class Connection:
    def __init__(self, dispatcher: Dispatcher, sessions: Sessions, tasks: trio.Nursery) -> None:
        self.dispatcher = dispatcher
        self.sessions = sessions
        self.tasks = tasks
        self.client_left = False
        self.turns_ended = trio.Event()
        """Set on the way out. A request that still waits for a turn would wait in vain."""
        self._feeds: list[Feeds] = []

    def notify(self, method: str, params: Any) -> None:
        self.dispatcher.wire.post(RawJson(f'{{"jsonrpc":"2.0","method":"{method}","params":{dumps(params)}}}'))

    def feeds(self, notify: Callable[[str, Any], None]) -> Feeds:
        """Subscriptions that go to `notify`, as fast as the client reads."""
        self._feeds.append(Feeds(self.sessions, self.tasks, notify, self.has_room))
        return self._feeds[-1]

    async def has_room(self) -> None:
        await self.dispatcher.wire.drain(down_to=_BACKLOG_BYTES)

    async def serve(
        self, handlers: Mapping[str, Handler], lane_of: Callable[[str, dict[str, Any]], Hashable | None] | None = None
    ) -> None:
        """Returns when the client has left, its requests are answered and this server's turns have ended."""
        async with trio.open_nursery() as requests:
            await self.dispatcher.serve(handlers, requests, lane_of)
            self.client_left = True
            requests.cancel_scope.relative_deadline = _FAREWELL_SECONDS
            # What was received takes effect first, but a slow request does not keep providers running.
            with trio.move_on_after(_GRACE_SECONDS):
                while requests.child_tasks:
                    await trio.sleep(0.001)
            await self.sessions.supervisor.close()
            self.turns_ended.set()
        async with background() as tasks:
            tasks.start_soon(self._give_up_when_stalled, tasks.cancel_scope)
            for feeds in self._feeds:
                await feeds.catch_up()
            await self.dispatcher.wire.drain()

    async def _give_up_when_stalled(self, scope: trio.CancelScope) -> None:
        written = None
        while written != (written := self.dispatcher.wire.written):
            await trio.sleep(_STALLED_SECONDS)
        scope.cancel()


@asynccontextmanager
async def connect(home: Path, framing: Framing) -> AsyncIterator[Connection]:
    # A client that handles Ctrl-C itself, like nohup, starts the server with that signal ignored.
    heeded = [one for one in (signal.SIGINT, signal.SIGHUP) if signal.getsignal(one) != signal.SIG_IGN]
    with own_stdio(framing) as wire, trio.open_signal_receiver(signal.SIGTERM, *heeded) as signals:
        dispatcher = Dispatcher(wire, p.MAX_NESTING)

        async def write() -> None:
            await wire.write_posted()
            dispatcher.stop_reading()

        async def await_signal() -> None:
            await anext(signals)
            dispatcher.stop_reading()

        async with open_sessions(home) as sessions, background() as tasks:
            tasks.start_soon(write)
            tasks.start_soon(await_signal)
            yield Connection(dispatcher, sessions, tasks)
