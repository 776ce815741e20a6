"""hostler's own methods on the wire: the handshake, checked params, and errors as codes."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from hostler import __version__
from hostler import protocol as p
from hostler.api import Serialized
from hostler.rpc import RawJson
from hostler.rpc.dispatch import Handler

from .connection import Connection
from .refusals import misshapen, refusal

_SLOW_READS = ("turn/diff", "turn/file", "file/read")


def lane_of(method: str, params: dict[str, Any]) -> str | None:
    """Commands to one session take effect in the order received."""
    session_id = params.get("session_id")
    return session_id if isinstance(session_id, str) and not method.endswith(_SLOW_READS) else None


class Methods:
    def __init__(self, connection: Connection, notify: Callable[[str, Any], None], *, greeted: bool = False) -> None:
        """A client that has `greeted` in another protocol need not call `initialize`."""
        self._connection = connection
        self._api = connection.api(notify)
        self._handlers = self._api.handlers() | {"shutdown": self._shutdown}
        self._greeted = greeted
        self._initialized = False

    def handlers(self) -> dict[str, Handler]:
        return {name: self._handler(method) for name, method in p.METHODS.items()}

    async def _shutdown(self, params: p.Empty) -> p.Empty:
        self._connection.dispatcher.stop_reading()
        return p.Empty()

    def _handler(self, method: p.Method[Any, Any, Any]) -> Handler:
        async def handle(raw: dict[str, Any]) -> RawJson:
            try:
                if method.name == "initialize":
                    result: p.Model | Serialized[Any] = self._initialize(_checked(method, raw))
                elif self._initialized or self._greeted:
                    params = _checked(method, raw)
                    if session_id := lane_of(method.name, raw):
                        self._api.feeds.hold(session_id)
                    result = await self._handlers[method.name](params)
                else:
                    raise p.HostlerError("not_initialized", "Call initialize first.")
            except p.HostlerError as error:
                raise refusal(error) from None
            return RawJson(result.to_json())

        return handle

    def _initialize(self, params: p.InitializeParams) -> p.InitializeResult:
        if self._initialized:
            raise p.HostlerError("already_initialized", "initialize was already called on this connection.")
        if params.watch:
            self._api.feeds.watch()
        self._initialized = True
        return p.InitializeResult(
            server_info=p.ServerInfo(name="hostler", version=__version__),
            protocol_version=p.PROTOCOL_VERSION,
            home=str(self._connection.home),
            limits=p.Limits(
                max_message_bytes=p.MAX_MESSAGE_BYTES,
                max_nesting=p.MAX_NESTING,
                max_queued_turns=p.MAX_QUEUED_TURNS,
                max_tool_output_bytes=p.MAX_TOOL_OUTPUT_BYTES,
            ),
            methods=list(p.METHODS),
        )


def _checked(method: p.Method[Any, Any, Any], raw: dict[str, Any]) -> Any:
    try:
        return method.params.model_validate(raw, extra="forbid", strict=True)
    except ValidationError as error:
        raise misshapen(error, raw) from None
