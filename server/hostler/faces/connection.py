"""One client on stdio, from its first byte to a clean exit. Every face runs inside this."""

from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p
from hostler.api import Api, Host
from hostler.platform.signals import exit_signals, ignore_job_control
from hostler.platform.stdio import own_stdio
from hostler.rpc import Framing, RawJson, Wire, dumps
from hostler.rpc.dispatch import Dispatcher, Handler
from hostler.rpc.tasks import background

_BACKLOG_BYTES = 256 * 1024
_GRACE_SECONDS = 0.5
_FAREWELL_SECONDS = 60
_STALLED_SECONDS = 3


class Connection:
    def __init__(self, dispatcher: Dispatcher, home: Path, tasks: trio.Nursery, at_exit: ExitStack) -> None:
        self.dispatcher = dispatcher
        self.home = home
        self.tasks = tasks
        self.client_left = False
        self.turns_ended = trio.Event()
        """Set on the way out. A request that still waits for a turn would wait in vain."""
        self.last_words: list[Callable[[], Awaitable[None]]] = []
        """Each sends what it has left, once the turns have ended."""
        self.host = Host(home, tasks)
        at_exit.callback(self.host.close)

    def api(self, notify: Callable[[str, Any], None]) -> Api:
        api = self.host.connect(notify, self.has_room)
        self.last_words.append(api.feeds.catch_up)
        return api

    def notify(self, method: str, params: Any) -> None:
        self.dispatcher.wire.post(RawJson(f'{{"jsonrpc":"2.0","method":"{method}","params":{dumps(params)}}}'))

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
            await self.host.end_turns()
            self.turns_ended.set()
        async with background() as tasks:
            tasks.start_soon(self._give_up_when_stalled, tasks.cancel_scope)
            for send in self.last_words:
                await send()
            await self.dispatcher.wire.drain()

    async def _give_up_when_stalled(self, scope: trio.CancelScope) -> None:
        written = None
        while written != (written := self.dispatcher.wire.written):
            await trio.sleep(_STALLED_SECONDS)
        scope.cancel()


@asynccontextmanager
async def connect(home: Path, framing: Framing) -> AsyncIterator[Connection]:
    ignore_job_control()
    with own_stdio() as (incoming, outgoing), exit_signals() as signals:
        wire = Wire(incoming, outgoing, framing)
        dispatcher = Dispatcher(wire, p.MAX_NESTING)

        async def write() -> None:
            await wire.write_posted()
            dispatcher.stop_reading()

        async def await_signal() -> None:
            await anext(signals)
            dispatcher.stop_reading()

        with ExitStack() as at_exit:
            async with background() as tasks:
                tasks.start_soon(write)
                tasks.start_soon(await_signal)
                yield Connection(dispatcher, home, tasks, at_exit)
