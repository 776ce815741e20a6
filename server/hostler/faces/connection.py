"""One client, from its first request to a clean exit."""

from collections.abc import Callable
from typing import Any

import trio

from hostler import protocol as p
from hostler.api import Api, Host
from hostler.rpc import Peer, RawJson, Wire, dumps
from hostler.rpc.dispatch import Dispatcher, Service
from hostler.rpc.tasks import background

_BACKLOG_BYTES = 256 * 1024
_GRACE_SECONDS = 0.5
_LAST_REQUESTS_SECONDS = 60
_STALLED_SECONDS = 3


class Connection:
    def __init__(self, wire: Wire, host: Host, tasks: trio.Nursery) -> None:
        self.home = host.home
        self.peer = Peer(wire.post)
        self.tasks = tasks
        self.client_left = False
        self.turns_ended = trio.Event()
        """Set during the exit. A request that still waits for a turn must stop waiting."""
        self._wire = wire
        self._host = host
        self._apis: list[Api] = []
        self._reading = trio.CancelScope()

    def open_api(self, notify: Callable[[str, Any], None]) -> Api:
        """Its subscriptions go to `notify`, as fast as the client reads."""
        api = self._host.connect(notify, self.has_room)
        self._apis.append(api)
        return api

    def notify(self, method: str, params: Any) -> None:
        self._wire.post(RawJson(f'{{"jsonrpc":"2.0","method":"{method}","params":{dumps(params)}}}'))

    async def has_room(self) -> None:
        await self._wire.drain(down_to=_BACKLOG_BYTES)

    def exit(self) -> None:
        """Requests that have already arrived are still answered."""
        self._reading.cancel()

    async def serve(self, face: Service) -> None:
        """Returns when the client has left, its requests are answered and this server's turns have ended."""
        self.tasks.start_soon(self._write)
        dispatcher = Dispatcher(self._wire, self.peer, face, p.MAX_NESTING)
        async with background() as requests:
            with self._reading:
                await dispatcher.read(requests)
            self.client_left = True
            # What was received takes effect first, but a slow request does not keep providers running.
            with trio.move_on_after(_GRACE_SECONDS):
                await dispatcher.all_answered()
            await self._host.end_turns()
            self.turns_ended.set()
            requests.start_soon(self._cancel_when_stalled, requests.cancel_scope)
            with trio.move_on_after(_LAST_REQUESTS_SECONDS):
                await dispatcher.all_answered()
            for api in self._apis:
                await api.feeds.catch_up()
            await self._wire.drain()

    async def _write(self) -> None:
        await self._wire.write_posted()
        self.exit()

    async def _cancel_when_stalled(self, scope: trio.CancelScope) -> None:
        await self._wire.stalled_for(_STALLED_SECONDS)
        scope.cancel()
