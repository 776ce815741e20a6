"""Typed calls and notifications over a wire."""

import logging
import math
from typing import Any, Self, TypeVar, cast

import trio

from hostler import protocol as p
from hostler.rpc import FrameError, Peer, RpcError, Wire, decode, dumps
from hostler.rpc.codec import nested_past, to_bytes

log = logging.getLogger(__name__)
R = TypeVar("R", bound=p.Model)

Notification = p.SessionEvent | p.AgentChanged | p.SessionChanged


class Disconnected(Exception):
    """The server did not start, or has ended. A call that was under way may have taken effect."""


class Notifications:
    """In the server's order, and kept until they are read. After the last one it raises Disconnected."""

    def __init__(self) -> None:
        self._inbox, self._unread = trio.open_memory_channel[Notification](math.inf)
        self._reason: Disconnected | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notification:
        try:
            return await self._unread.receive()
        except trio.EndOfChannel:
            assert self._reason
            raise self._reason from None

    def add(self, notification: Notification) -> None:
        self._inbox.send_nowait(notification)

    def end(self, reason: Disconnected) -> None:
        self._reason = reason
        self._inbox.close()


class Client(p.Methods):
    """Each method of the protocol is a call with keywords: `session/spawn` is `session_spawn(config=...)`.

    A refusal raises HostlerError, and one of JSON-RPC's own errors raises RpcError.
    """

    info: p.InitializeResult

    def __init__(self, wire: Wire) -> None:
        self.notifications = Notifications()
        self._wire = wire
        self._peer = Peer(self._post)

    async def call(self, method: p.Method[Any, Any, R], params: p.Model) -> R:
        try:
            result = await self._peer.request(method.name, params.to_wire(), on_cancel=self._withdraw)
        except RpcError as error:
            if error.type is None:
                raise
            data = p.ErrorData.model_validate(error.data, context=p.AS_CLIENT)
            raise p.HostlerError(data, error.message) from None
        return method.result.model_validate(result, context=p.AS_CLIENT)

    async def read(self) -> None:
        """Returns at the end of the server's output."""
        while (frame := await self._wire.receive()) is not None:
            if isinstance(frame, FrameError):
                raise Disconnected(f"The server broke the protocol. {frame.message}")
            if not frame.startswith(b"{"):
                # A login script on the far side of ssh may print before the server does.
                log.warning("The server command printed: %.200s", frame.decode(errors="replace"))
                continue
            try:
                self._take(decode(frame))
            except ValueError as error:
                raise Disconnected(f"The server sent a broken message: {error}") from None

    def end(self, reason: Disconnected) -> None:
        self._peer.close(reason)
        self.notifications.end(reason)

    def _take(self, message: dict[str, Any]) -> None:
        if not self._peer.settle(message) and (model := p.NOTIFICATIONS.get(message.get("method", ""))):
            notification = model.model_validate(message.get("params"), context=p.AS_CLIENT)
            self.notifications.add(cast(Notification, notification))

    def _withdraw(self, request_id: int) -> None:
        self._peer.notify("$/cancelRequest", {"id": request_id})

    def _post(self, message: Any) -> None:
        if nested_past(message, p.MAX_NESTING):
            raise p.HostlerError("too_large", f"The request is nested more than {p.MAX_NESTING} deep.")
        if len(body := to_bytes(dumps(message))) > p.MAX_MESSAGE_BYTES:
            raise p.HostlerError("too_large", f"The request is larger than the limit of {p.MAX_MESSAGE_BYTES} bytes.")
        self._wire.post_bytes(body)
