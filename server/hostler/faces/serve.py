"""`hostler serve`: hostler's own methods on the wire, with the handshake, checked params and errors as codes."""

from functools import partial
from typing import Any

from pydantic import ValidationError

from hostler import __version__
from hostler import protocol as p
from hostler.rpc import RawJson
from hostler.rpc.dispatch import Lane, Request, Service

from .connection import Connection
from .errors import invalid_params_from, rpc_error_from

_SLOW_READS = {"turn/diff", "turn/file", "file/read", "session/diff", "session/file", "session/check"}
_QUICK_READS = {"session/read", "events/read", "events/subscribe", "events/unsubscribe"}
_QUICK_READ_PATIENCE_SECONDS = 0.2


class NativeFace(Service):
    def __init__(self, connection: Connection, prefix: str = "") -> None:
        """`prefix` goes before the name of each method and notification."""
        self.handlers = {prefix + name: partial(self._handle, method) for name, method in p.METHODS.items()}
        self._prefix = prefix
        self._connection = connection
        self._api = connection.open_api(lambda method, params: connection.notify(prefix + method, params))
        self._use_cases = self._api.handlers()
        self._use_cases["initialize"] = self._initialize
        self._use_cases["shutdown"] = self._shutdown
        self._initialized = False

    def admit(self, method: str) -> None:
        if not self._initialized and method != "initialize" and method in self.handlers:
            raise rpc_error_from(p.HostlerError("not_initialized", "Call initialize first."))

    def lane_of(self, method: str, params: dict[str, Any]) -> Lane | None:
        """Commands to one session take effect in the order received. A read waits for them, unless they are stuck."""
        session_id, method = params.get("session_id"), method.removeprefix(self._prefix)
        if not isinstance(session_id, str) or method in _SLOW_READS:
            return None
        return Lane(session_id, _QUICK_READ_PATIENCE_SECONDS) if method in _QUICK_READS else Lane(session_id)

    async def _handle(self, method: p.Method[Any, Any, Any], request: Request) -> RawJson:
        try:
            params = method.params.model_validate(request.params, extra="forbid", strict=True)
        except ValidationError as error:
            raise invalid_params_from(error, request.params) from None
        if lane := self.lane_of(method.name, request.params):
            self._reply_before_events(request, lane.name)
        try:
            result = await self._use_cases[method.name](params)
        except p.HostlerError as error:
            raise rpc_error_from(error) from None
        if isinstance(result, p.SessionResult):  # A spawn or a fork has just subscribed to this new session.
            self._reply_before_events(request, result.session.session_id)
        return RawJson(result.to_json())

    def _reply_before_events(self, request: Request, session_id: str) -> None:
        request.until_replied.enter_context(self._api.feeds.paused(session_id))

    async def _initialize(self, params: p.InitializeParams) -> p.InitializeResult:
        if self._initialized:
            raise p.HostlerError("already_initialized", "initialize was already called on this connection.")
        if params.watch:
            self._api.feeds.watch()
        self._initialized = True
        return p.InitializeResult(
            server_info=p.ServerInfo(name="hostler", version=__version__),
            protocol_version=p.PROTOCOL_VERSION,
            home=str(self._connection.home),
            client_id=self._api.client_id,
            limits=p.Limits(
                max_message_bytes=p.MAX_MESSAGE_BYTES,
                max_nesting=p.MAX_NESTING,
                max_queued_turns=p.MAX_QUEUED_TURNS,
                max_tool_output_bytes=p.MAX_TOOL_OUTPUT_BYTES,
            ),
            methods=list(p.METHODS),
        )

    async def _shutdown(self, params: p.Empty) -> p.Empty:
        self._connection.exit()
        return p.Empty()
