"""One request, dispatched by jsonrpcserver.

Its public `async_dispatch` runs requests with `asyncio.gather`, which fails under trio. So this module calls the
steps of that function itself, and pyproject.toml pins the version.
"""

import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from jsonrpcserver import Error, Result, Success
from jsonrpcserver.async_dispatcher import dispatch_request
from jsonrpcserver.dispatcher import create_request, to_response
from jsonrpcserver.response import ErrorResponse, InvalidRequestResponse, ParseErrorResponse, to_serializable_one

from .errors import INTERNAL_ERROR, RpcError

log = logging.getLogger(__name__)

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    params: Json
    until_replied: ExitStack
    """Is closed when the reply has been posted, for whatever must reach the client after it."""


Handler = Callable[[Request], Awaitable[Any]]
"""Returns the result, which may be RawJson. It refuses with RpcError."""


class Methods:
    def __init__(self, handlers: Mapping[str, Handler]) -> None:
        self._methods: dict[str, Any] = {name: _as_method(handler) for name, handler in handlers.items()}

    async def dispatch(self, message: Json, until_replied: ExitStack) -> Any:
        """Returns the result of a valid request, or raises its RpcError."""
        # A notification is given an id too, because jsonrpcserver makes no response without one.
        request = create_request({"id": None} | message)
        _, result = await dispatch_request(self._methods, until_replied, request)
        response: Any = to_serializable_one(to_response(request, result))
        if "error" in response:
            raise _as_rpc_error(**response["error"])
        return response["result"]


def parse_error(cause: str) -> RpcError:
    return _from_response(ParseErrorResponse(cause))


def check_request(message: Any) -> None:
    """jsonrpcserver's own validator names no cause, and refuses null params and a missing `jsonrpc`."""
    if not isinstance(message, dict):
        cause = "A request must be an object."
    elif message.get("jsonrpc", "2.0") != "2.0":
        cause = 'jsonrpc must be "2.0".'
    elif not isinstance(message.get("method"), str):
        cause = "method must be a string."
    elif isinstance(message.get("id"), bool | dict | list):
        cause = "id must be a string or a number."
    elif not isinstance(message.get("params"), dict | list | None):
        cause = "params must be an object."
    else:
        return
    raise _from_response(InvalidRequestResponse(cause))


def _as_method(handler: Handler) -> Callable[..., Awaitable[Result]]:
    async def method(until_replied: ExitStack, /, **params: Any) -> Result:
        try:
            return Success(await handler(Request(params, until_replied)))
        except RpcError as error:
            return Error(error.code, error.message, error.data)
        except Exception:
            # jsonrpcserver would send the exception's text, which may hold a secret.
            log.exception("A request failed.")
            return Error(INTERNAL_ERROR, "Internal error. The server's log has the details.")

    return method


def _from_response(response: ErrorResponse) -> RpcError:
    return _as_rpc_error(response.code, response.message, response.data)


def _as_rpc_error(code: int, message: str, data: Any = None) -> RpcError:
    """jsonrpcserver gives an error's cause as a string in `data`, where hostler's clients expect a tagged object."""
    return RpcError(code, f"{message}: {data:.200}") if isinstance(data, str) else RpcError(code, message, data)
