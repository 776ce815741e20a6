"""hostler's errors as JSON-RPC's."""

from typing import Any

from pydantic import ValidationError

from hostler import protocol as p
from hostler.rpc import RpcError
from hostler.rpc.errors import INVALID_PARAMS


def rpc_error_from(error: p.HostlerError, code: int | None = None) -> RpcError:
    """`code` replaces ours, where ACP or LSP has its own code for this error."""
    return RpcError(code or p.ERROR_CODES[error.data.type], error.message, error.data.to_wire())


def invalid_params(reason: str) -> RpcError:
    return RpcError(INVALID_PARAMS, f"Invalid params. {reason}")


def invalid_params_from(error: ValidationError, raw: Any) -> RpcError:
    return invalid_params(p.describe(p.problems_of(error, raw)))
