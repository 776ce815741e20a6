"""JSON-RPC's error object."""

from typing import Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
OVERLOADED = -32001
TOO_LARGE = -32011
CANCELLED = -32800


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.message, self.data)

    @classmethod
    def from_wire(cls, error: Any) -> "RpcError":
        error = error if isinstance(error, dict) else {"message": error}
        return cls(error.get("code", INTERNAL_ERROR), str(error.get("message", "")), error.get("data"))

    @property
    def type(self) -> str | None:
        """The tag of `data`, which hostler's own errors carry."""
        return self.data.get("type") if isinstance(self.data, dict) else None

    def response(self, request_id: Any) -> dict[str, Any]:
        data = {} if self.data is None else {"data": self.data}
        return {"jsonrpc": "2.0", "id": request_id, "error": {"code": self.code, "message": self.message, **data}}
