"""The answering side of JSON-RPC: limits, batches, order and cancellation."""

import math
import re
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import trio

from . import errors
from .codec import TooDeep, count_values, decode, dumps, to_bytes
from .errors import RpcError
from .framing import FrameError
from .jsonrpc import Handler, Json, Methods, Request, check_request, parse_error
from .peer import Peer
from .wire import Wire

__all__ = ["Dispatcher", "Handler", "Lane", "Request", "Service"]

_MAX_IN_FLIGHT = 10_000
# Each value can cause a validation error, which takes a thousand times the value's memory.
_MAX_VALUES = 200_000
_ERROR_BYTES = 256
_LEADING_ID = re.compile(
    rb'[^{]*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[^"\\\0-\x1f]*")\s*,'
)


class Lane(NamedTuple):
    """Requests in the same lane run one at a time, in the order received."""

    name: str
    patience: float = math.inf
    """After this many seconds the request stops waiting for those ahead of it."""


class Service:
    """What a dispatcher serves."""

    handlers: Mapping[str, Handler]

    def admit(self, method: str) -> None:
        """Raises RpcError for a method, known or not, that comes at the wrong time."""

    def lane_of(self, method: str, params: Json) -> Lane | None:
        return None


class _Reply:
    """Collects the responses to one frame, and posts them when the last of its messages is done."""

    def __init__(self, wire: Wire, messages: int, *, is_batch: bool) -> None:
        self.until_replied = ExitStack()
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
        self.until_replied.close()


class Dispatcher:
    """Starts requests in the order received, each in a task of its own. Replies to our own requests go to `peer`."""

    def __init__(self, wire: Wire, peer: Peer, service: Service, max_nesting: int) -> None:
        self._wire = wire
        self._peer = peer
        self._service = service
        self._max_nesting = max_nesting
        cancels = {  # LSP's spelling, and ACP's.
            "$/cancelRequest": partial(self._cancel, "id"),
            "$/cancel_request": partial(self._cancel, "requestId"),
        }
        self._methods = Methods({**cancels, **service.handlers})
        self._accepted: deque[tuple[Json, _Reply]] = deque()
        self._in_flight = 0
        self._answered = trio.lowlevel.ParkingLot()
        self._lanes = WeakValueDictionary[str, trio.StrictFIFOLock]()
        self._scopes: dict[Any, trio.CancelScope] = {}

    async def read(self, requests: trio.Nursery) -> None:
        """Reads to the end of the input. If cancelled, it still accepts the frames that have already arrived."""
        try:
            while (frame := await self._wire.receive()) is not None:
                self._accept(frame, requests)
                await self._client_keeps_up()
        finally:
            self._peer.close(RpcError(errors.CANCELLED, "The client has gone."))

    async def all_answered(self) -> None:
        while self._accepted or self._in_flight:
            await self._answered.park()

    def _accept(self, frame: bytes | FrameError, requests: trio.Nursery) -> None:
        try:
            parsed = self._parse(frame)
        except RpcError as error:
            self._peer.refuse(None if error.code == errors.PARSE_ERROR else _leading_id(frame), error)
            return
        is_batch = isinstance(parsed, list) and bool(parsed)
        messages = parsed if is_batch else [parsed]
        reply = _Reply(self._wire, len(messages), is_batch=is_batch)
        for message in messages:
            if isinstance(message, dict) and self._peer.settle(message):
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
        try:
            outcome = await self._run(message, reply.until_replied)
        except RpcError as error:
            outcome = error
        self._in_flight -= 1
        if "id" in message:
            reply.add(message["id"], outcome)
        reply.message_done()
        self._answered.unpark_all()

    async def _run(self, message: Json, until_replied: ExitStack) -> Any:
        if self._in_flight > _MAX_IN_FLIGHT:
            raise RpcError(errors.OVERLOADED, "Too many requests are open. Try again.", {"type": "overloaded"})
        self._service.admit(message["method"])
        request_id = message.get("id")
        with trio.CancelScope() as scope:
            self._scopes[request_id] = scope
            try:
                async with self._in_lane(message):
                    await self._client_keeps_up()
                    return await self._methods.dispatch(message, until_replied)
            finally:
                if self._scopes.get(request_id) is scope:  # A client may use an id twice.
                    del self._scopes[request_id]
        raise RpcError(errors.CANCELLED, "The request was cancelled.")

    async def _client_keeps_up(self) -> None:
        """No request is read or started while a client leaves its replies unread, so they cannot fill the memory."""
        await self._wire.drain(down_to=self._wire.framing.max_bytes)

    @asynccontextmanager
    async def _in_lane(self, message: Json) -> AsyncIterator[None]:
        params = message.get("params")
        with ExitStack() as held:
            if isinstance(params, dict) and (lane := self._service.lane_of(message["method"], params)):
                lock = self._lanes.setdefault(lane.name, trio.StrictFIFOLock())
                with trio.move_on_after(lane.patience):
                    await lock.acquire()
                    held.callback(lock.release)
            yield

    async def _cancel(self, field: str, request: Request) -> None:
        request_id = request.params.get(field)
        if isinstance(request_id, str | int | float) and request_id in self._scopes:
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
