"""The answering side of JSON-RPC: limits, batches, order and cancellation."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary

import trio

from . import errors
from .codec import TooDeep, count_values, decode, dumps, to_bytes
from .errors import RpcError
from .framing import FrameError
from .jsonrpc import Handler as Handler
from .jsonrpc import Json, Methods, check_request, parse_error
from .peer import Peer
from .wire import Wire

reply_sent: ContextVar[trio.Event] = ContextVar("reply_sent")
"""In a handler: set once its reply has been posted."""

_MAX_IN_FLIGHT = 10_000
# Each value can cause a validation error, which takes a thousand times the value's memory.
_MAX_VALUES = 200_000
_ERROR_BYTES = 256
_LEADING_ID = re.compile(
    rb'[^{]*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[^"\\\0-\x1f]*")\s*,'
)


class _Reply:
    """Collects the responses to one frame, and posts them when the last of its messages is done."""

    def __init__(self, wire: Wire, messages: int, *, is_batch: bool) -> None:
        self.sent = trio.Event()
        self._wire = wire
        self._outstanding = messages
        self._is_batch = is_batch
        self._responses: list[bytes] = []
        self._size = 0

    def add(self, request_id: Any, outcome: Any) -> None:
        """`outcome` is a result or an RpcError."""
        body = _response(request_id, outcome)
        # Each response that is still to come needs room for an error at least.
        room = self._wire.framing.max_bytes - self._size - _ERROR_BYTES * (self._outstanding - 1)
        if len(body) > room:
            body = _response(request_id, _too_large("The result is too large to send. Ask for less."))
        self._responses.append(body)
        self._size += len(body) + len(b"[]")

    def message_done(self) -> None:
        self._outstanding -= 1
        if self._outstanding:
            return
        if self._responses:
            self._wire.post_bytes(b"[%b]" % b",".join(self._responses) if self._is_batch else self._responses[0])
        self.sent.set()


class Dispatcher:
    def __init__(self, wire: Wire, max_nesting: int) -> None:
        self.wire = wire
        self.peer = Peer(wire.post)
        self.gate: Callable[[str], RpcError | None] = lambda method: None
        """Refuses a method, known or not, that comes at the wrong time."""
        self._max_nesting = max_nesting
        self._lane_of: Callable[[str, dict[str, Any]], Hashable | None] = lambda *_: None
        self._lanes = WeakValueDictionary[Hashable, trio.StrictFIFOLock]()
        self._scopes: dict[Any, trio.CancelScope] = {}
        self._in_flight = 0
        self._accepted: deque[tuple[Json, _Reply]] = deque()
        self._reading = trio.CancelScope()

    def stop_reading(self) -> None:
        """Frames that have already arrived are still answered."""
        self._reading.cancel()

    async def serve(
        self,
        handlers: Mapping[str, Handler],
        requests: trio.Nursery,
        lane_of: Callable[[str, dict[str, Any]], Hashable | None] | None = None,
    ) -> None:
        """Reads until the end or `stop_reading`. Requests start in order, and those in one lane run one at a time."""
        self._methods = Methods({"$/cancelRequest": self._cancel, **handlers})
        self._lane_of = lane_of or self._lane_of
        with self._reading:
            while (frame := await self.wire.receive()) is not None:
                self._accept(frame, requests)
                await self._client_keeps_up()
        self.peer.close(RpcError(errors.CANCELLED, "The client has gone."))

    def _accept(self, frame: bytes | FrameError, requests: trio.Nursery) -> None:
        try:
            parsed = self._parse(frame)
        except RpcError as error:
            self.peer.refuse(None if error.code == errors.PARSE_ERROR else _leading_id(frame), error)
            return
        is_batch = isinstance(parsed, list) and bool(parsed)
        messages = parsed if is_batch else [parsed]
        reply = _Reply(self.wire, len(messages), is_batch=is_batch)
        for message in messages:
            if isinstance(message, dict) and self.peer.settle(message):
                reply.message_done()
                continue
            try:
                check_request(message)
            except RpcError as error:
                reply.add(_valid_id(message), error)
                reply.message_done()
                continue
            self._accepted.append((message, reply))
            requests.start_soon(self._answer_oldest)

    def _parse(self, frame: bytes | FrameError) -> Any:
        if isinstance(frame, FrameError):
            raise _too_large(frame.message) if frame.too_large else parse_error(frame.message)
        try:
            parsed = decode(frame, max_nesting=self._max_nesting)
        except TooDeep:
            raise _too_large(f"The JSON is nested more than {self._max_nesting} deep.") from None
        except ValueError as error:
            raise parse_error(f"The message is not valid JSON in UTF-8: {error}") from None
        if isinstance(parsed, list) and len(parsed) > _MAX_IN_FLIGHT:
            raise _too_large(f"A batch may hold {_MAX_IN_FLIGHT} requests.")
        if len(frame) > _MAX_VALUES and count_values(parsed) > _MAX_VALUES:
            raise _too_large(f"A message may hold {_MAX_VALUES} JSON values.")
        return parsed

    async def _answer_oldest(self) -> None:
        """trio starts new tasks in any order, so each takes the oldest request instead of being given one."""
        await self._client_keeps_up()
        message, reply = self._accepted.popleft()
        self._in_flight += 1
        reply_sent.set(reply.sent)
        try:
            outcome = await self._run(message)
        except RpcError as error:
            outcome = error
        self._in_flight -= 1
        if "id" in message:
            reply.add(message["id"], outcome)
        reply.message_done()

    async def _run(self, message: Json) -> Any:
        if self._in_flight > _MAX_IN_FLIGHT:
            raise RpcError(errors.OVERLOADED, "Too many requests are open. Try again.", {"type": "overloaded"})
        if refusal := self.gate(message["method"]):
            raise refusal
        request_id = message.get("id")
        with trio.CancelScope() as scope:
            self._scopes[request_id] = scope
            try:
                async with self._lane(message):
                    await self._client_keeps_up()
                    return await self._methods.dispatch(message)
            finally:
                if self._scopes.get(request_id) is scope:  # A client may use an id twice.
                    del self._scopes[request_id]
        raise RpcError(errors.CANCELLED, "The request was cancelled.")

    async def _client_keeps_up(self) -> None:
        """No request is read or started while a client leaves its replies unread, so they cannot fill the memory."""
        await self.wire.drain(down_to=self.wire.framing.max_bytes)

    def _lane(self, message: Json) -> AbstractAsyncContextManager[None]:
        params = message.get("params")
        lane = self._lane_of(message["method"], params) if isinstance(params, dict) else None
        return nullcontext() if lane is None else self._lanes.setdefault(lane, trio.StrictFIFOLock())

    async def _cancel(self, params: Json) -> None:
        if isinstance(request_id := params.get("id"), str | int | float) and request_id in self._scopes:
            self._scopes[request_id].cancel()


def _too_large(message: str) -> RpcError:
    return RpcError(errors.TOO_LARGE, message, {"type": "too_large"})


def _response(request_id: Any, outcome: Any) -> bytes:
    if isinstance(outcome, RpcError):
        return to_bytes(dumps(outcome.response(request_id)))
    return to_bytes(f'{{"jsonrpc":"2.0","id":{dumps(request_id)},"result":{dumps(outcome)}}}')


def _valid_id(message: Any) -> Any:
    request_id = message.get("id") if isinstance(message, dict) else None
    return request_id if type(request_id) in (str, int, float) else None


def _leading_id(frame: bytes | FrameError) -> Any:
    """The id of a frame that is too large to parse, if the id comes before the params."""
    found = _LEADING_ID.match(frame.head if isinstance(frame, FrameError) else frame[:1024])
    return decode(found[1], errors="replace") if found else None
