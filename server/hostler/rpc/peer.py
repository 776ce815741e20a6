"""The asking side of JSON-RPC: numbers requests and matches their replies."""

from collections.abc import Callable
from itertools import count
from typing import Any

import trio

from .errors import RpcError


class Peer:
    """Whoever reads the wire passes each message to `settle`."""

    def __init__(self, post: Callable[[Any], None]) -> None:
        self._post = post
        self._ids = count(1)
        self._waiting: dict[int, trio.MemorySendChannel[dict[str, Any]]] = {}
        self._closed: Exception | None = None

    async def request(self, method: str, params: Any = None, *, on_cancel: Callable[[int], None] | None = None) -> Any:
        """Posts before it first yields. Raises RpcError for an error reply. `on_cancel` is given the request's id."""
        if self._closed:
            raise self._closed
        request_id = next(self._ids)
        self._waiting[request_id], replies = trio.open_memory_channel[dict[str, Any]](1)
        try:
            self._post({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}})
            reply = await replies.receive()
        except trio.EndOfChannel:
            assert self._closed
            raise self._closed from None
        except trio.Cancelled:
            if on_cancel:
                on_cancel(request_id)
            raise
        finally:
            self._waiting.pop(request_id, None)
        if (error := reply.get("error")) is not None:
            raise RpcError.from_wire(error)
        return reply.get("result")

    def notify(self, method: str, params: Any = None) -> None:
        self._post({"jsonrpc": "2.0", "method": method, "params": params or {}})

    def respond(self, request_id: Any, result: Any) -> None:
        self._post({"jsonrpc": "2.0", "id": request_id, "result": result})

    def refuse(self, request_id: Any, error: RpcError) -> None:
        self._post(error.response(request_id))

    def settle(self, message: dict[str, Any]) -> bool:
        """True if `message` is a reply. The requester wakes later, so the reader may see further messages first."""
        if "method" in message or not ("result" in message or "error" in message):
            return False
        if isinstance(request_id := message.get("id"), int) and (waiter := self._waiting.pop(request_id, None)):
            waiter.send_nowait(message)
        return True

    def close(self, reason: Exception) -> None:
        """Open and later requests raise `reason`."""
        self._closed = reason
        while self._waiting:
            self._waiting.popitem()[1].close()
