"""The answering side of JSON-RPC."""

import inspect
import logging
import re
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import trio

from . import errors
from .codec import TooDeep, count_values, decode, dumps, to_bytes
from .errors import RpcError
from .framing import FrameError
from .jsonrpc import (
    NOCONTEXT,
    NODATA,
    NOID,
    Error,
    Request,
    Success,
    dispatch_request,
    to_response,
    to_serializable_one,
)
from .peer import Peer
from .wire import Wire

log = logging.getLogger(__name__)

Handler = Callable[[dict[str, Any]], Awaitable[Any]]
"""Takes the params and returns the result, which may be RawJson. It refuses with RpcError."""

reply_sent: ContextVar[trio.Event] = ContextVar("reply_sent")
"""In a handler: set once its reply has been posted."""

_MAX_IN_FLIGHT = 10_000
# Each can be a validation error, which takes a thousand times its bytes.
_MAX_VALUES = 200_000
_CANCELLED = Error(errors.CANCELLED, "The request was cancelled.")
_LEADING_ID = re.compile(
    rb'[^{]*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[^"\\\0-\x1f]*")\s*,'
)


@dataclass
class _Reply:
    """What one frame is answered with: a response, or a batch of them."""

    batch: bool
    outstanding: int
    responses: list[bytes] = field(default_factory=list)
    size: int = 0
    sent: trio.Event = field(default_factory=trio.Event)


class Dispatcher:
    def __init__(self, wire: Wire, max_nesting: int) -> None:
        self.wire = wire
        self.peer = Peer(wire.post)
        self.gate: Callable[[str], RpcError | None] = lambda method: None
        """Refuses a method, known or not, that comes at the wrong time."""
        self._max_nesting = max_nesting
        self._methods: dict[str, Any] = {"$/cancelRequest": _adapted(self._cancel)}
        self._lane_of: Callable[[str, dict[str, Any]], Hashable | None] = lambda *_: None
        self._lanes: dict[Hashable, trio.Event] = {}
        self._scopes: dict[Any, trio.CancelScope] = {}
        self._in_flight = 0
        self._accepted: deque[tuple[dict[str, Any], _Reply]] = deque()
        self._stopped = False
        self._ended = trio.Event()
        self._reading = trio.CancelScope()

    def stop_reading(self) -> None:
        self._stopped = True
        self._reading.cancel()

    async def serve(
        self,
        handlers: Mapping[str, Handler],
        requests: trio.Nursery,
        lane_of: Callable[[str, dict[str, Any]], Hashable | None] | None = None,
    ) -> None:
        """Reads until the end or `stop_reading`. Requests start in order, and those in one lane run one at a time."""
        self._methods |= {name: _adapted(handler) for name, handler in handlers.items()}
        self._lane_of = lane_of or self._lane_of
        requests.start_soon(self._next, requests)
        await self._ended.wait()
        self.peer.close(RpcError(errors.CANCELLED, "The client has gone."))

    async def _next(self, requests: trio.Nursery) -> None:
        """Reads up to a request and runs it, while a new task reads on. So requests start at once, and in order."""
        with trio.CancelScope() as self._reading:
            if self._stopped:
                self._reading.cancel()  # Frames that have already arrived are still taken.
            while not self._accepted:
                await self.wire.drain(down_to=self.wire.framing.max_bytes)
                if (frame := await self.wire.receive()) is None:
                    break
                self._take(frame)
        if self._accepted:
            requests.start_soon(self._next, requests)
            await self._run(*self._accepted.popleft())
        else:
            self._ended.set()

    def _take(self, frame: bytes | FrameError) -> None:
        try:
            message = self._parse(frame)
        except RpcError as error:
            found = _LEADING_ID.match(frame.head if isinstance(frame, FrameError) else frame[:1024])
            known = found and error.code != errors.PARSE_ERROR
            self.peer.refuse(decode(found[1], errors="replace") if found and known else None, error)
            return
        messages = message if (batch := isinstance(message, list) and bool(message)) else [message]
        reply = _Reply(batch, len(messages))
        for message in messages:
            if isinstance(message, dict) and self.peer.settle(message):
                self._answer(reply, None, None)
            elif refusal := self._refusal(message):
                request_id = message.get("id") if isinstance(message, dict) else None
                request_id = request_id if type(request_id) in (str, int, float) else None
                silent = isinstance(message, dict) and "id" not in message and refusal.code != errors.INVALID_REQUEST
                self._answer(reply, request_id, None if silent else dumps(refusal.response(request_id)))
            else:
                self._in_flight += 1
                self._accepted.append((message, reply))

    def _parse(self, frame: bytes | FrameError) -> Any:
        if isinstance(frame, FrameError):
            raise _too_large(frame.message) if frame.too_large else RpcError(errors.PARSE_ERROR, frame.message)
        try:
            message = decode(frame, max_nesting=self._max_nesting)
        except TooDeep:
            raise _too_large(f"The JSON is nested more than {self._max_nesting} deep.") from None
        except ValueError as error:
            raise RpcError(errors.PARSE_ERROR, f"The message is not valid JSON in UTF-8: {error}") from None
        if isinstance(message, list) and len(message) > _MAX_IN_FLIGHT:
            raise _too_large(f"A batch may hold {_MAX_IN_FLIGHT} requests.")
        if len(frame) > _MAX_VALUES and count_values(message) > _MAX_VALUES:
            raise _too_large(f"A message may hold {_MAX_VALUES} JSON values.")
        return message

    def _refusal(self, message: Any) -> RpcError | None:
        if not isinstance(message, dict):
            return RpcError(errors.INVALID_REQUEST, "A request must be an object.")
        if message.get("jsonrpc", "2.0") != "2.0":
            return RpcError(errors.INVALID_REQUEST, 'jsonrpc must be "2.0".')
        if not isinstance(message.get("method"), str):
            return RpcError(errors.INVALID_REQUEST, "method must be a string.")
        if isinstance(message.get("id"), bool | dict | list):
            return RpcError(errors.INVALID_REQUEST, "id must be a string or a number.")
        if not isinstance(message.get("params"), dict | list | None):
            return RpcError(errors.INVALID_REQUEST, "params must be an object.")
        if isinstance(message.get("params"), list) and message["params"] and message["method"] in self._methods:
            return RpcError(errors.INVALID_PARAMS, "params must be an object, not a list.")
        if self._in_flight >= _MAX_IN_FLIGHT:
            return RpcError(errors.OVERLOADED, "Too many requests are open. Try again.", {"type": "overloaded"})
        return None

    async def _run(self, message: dict[str, Any], reply: _Reply) -> None:
        params = message["params"] if isinstance(message.get("params"), dict) else {}
        request = Request(message["method"], [params], message.get("id", NOID))
        lane, done = self._lane_of(request.method, params), trio.Event()
        ahead = self._lanes.get(lane)
        if lane is not None:
            self._lanes[lane] = done
        reply_sent.set(reply.sent)
        result = _CANCELLED
        with trio.CancelScope() as scope:
            self._scopes[request.id] = scope
            if ahead is not None:
                await ahead.wait()
            if refusal := self.gate(request.method):
                result = Error(refusal.code, refusal.message)
            else:
                _, result = await dispatch_request(self._methods, NOCONTEXT, request)
        if self._scopes.get(request.id) is scope:
            del self._scopes[request.id]
        self._answer(reply, request.id, None if request.id is NOID else _response(request, result))
        if ahead is not None and not ahead.is_set():
            await ahead.wait()
        self._in_flight -= 1
        done.set()
        if self._lanes.get(lane) is done:
            del self._lanes[lane]

    def _answer(self, reply: _Reply, request_id: Any, response: str | None) -> None:
        if response is not None:
            body = to_bytes(response)
            if reply.size + len(body) > self.wire.framing.max_bytes - 256 * (reply.outstanding - 1):
                body = to_bytes(
                    dumps(_too_large("The result is too large to send. Ask for less.").response(request_id))
                )
            reply.responses.append(body)
            reply.size += len(body) + 2
        reply.outstanding -= 1
        if not reply.outstanding:
            if reply.responses:
                body = b"[%b]" % b",".join(reply.responses) if reply.batch else reply.responses[0]
                self.wire.post_bytes(body, awaited=True)
            reply.sent.set()

    async def _cancel(self, params: dict[str, Any]) -> None:
        if isinstance(request_id := params.get("id"), str | int | float) and request_id in self._scopes:
            self._scopes[request_id].cancel()


def _too_large(message: str) -> RpcError:
    return RpcError(errors.TOO_LARGE, message, {"type": "too_large"})


def _adapted(handler: Handler) -> Callable[[dict[str, Any]], Awaitable[Any]]:
    async def method(params: dict[str, Any]) -> Any:
        try:
            return Success(await handler(params))
        except RpcError as error:
            return Error(error.code, error.message, NODATA if error.data is None else error.data)
        except Exception:
            # jsonrpcserver would send the exception's text, which may hold a secret.
            log.exception("A request failed.")
            return Error(errors.INTERNAL_ERROR, "Internal error. The server's log has the details.")

    # jsonrpcserver inspects the signature on every call.
    method.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    return method


def _response(request: Request, result: Any) -> str:
    response: Any = to_serializable_one(to_response(request, result))
    if "result" in response:
        return f'{{"jsonrpc":"2.0","id":{dumps(request.id)},"result":{dumps(response["result"])}}}'
    if response["error"]["code"] == errors.METHOD_NOT_FOUND:
        response["error"] = {"code": errors.METHOD_NOT_FOUND, "message": f"Unknown method: {request.method:.200}"}
    return dumps(response)
