"""What an agent's error means. ACP has only one useful error code, so the rest is read from HTTP statuses and words."""

import json
import re
import time
from contextlib import suppress

from hostler.protocol import FailureKind
from hostler.sdk import ProviderError, RpcError, announced_wait, kind_of_failure

from .frames import ApiErrorBody, ErrorData, read

AUTH_REQUIRED = -32000
_NOT_FOUND = -32002

_NAMED_KINDS: dict[str, FailureKind] = {
    "authentication_failed": "auth",
    "billing_error": "rate_limit",
    "rate_limit": "rate_limit",
    "overloaded": "overloaded",
    "server_error": "overloaded",
}
_STATUS = re.compile(r"(?:^|\berror: |\bstatus:? |\bHTTP )([45]\d\d)\b", re.IGNORECASE)
_CONNECTION = re.compile(r"fetch failed|terminated|socket|ECONN|timed? ?out", re.IGNORECASE)
_LOST = re.compile(r"not found|no such|(invalid|unknown|no previous) session|does not exist", re.IGNORECASE)


def classify(message: str, status: int | None = None) -> tuple[FailureKind, str]:
    """The kind of an API's error, and its message without the JSON that may be around it."""
    if status == 500 and not _CONNECTION.search(message):
        status = None  # Gemini gives it to any error with no status, such as an unknown model. A real 500 has a body.
    with suppress(ValueError, RecursionError):
        body = read(ApiErrorBody, json.loads(message))
        message, status = body.message or message, body.status or status
    if status is None and (found := _STATUS.search(message)):
        status = int(found[1])
    return kind_of_failure(status, message), message


def api_failure(message: str, status: int | None = None, kind: FailureKind | None = None) -> ProviderError:
    """`kind` is the cause that the agent named. Out of money outranks it, since that can come as a refused login."""
    found, message = classify(message, status)
    kind = found if kind is None or found == "rate_limit" else kind
    wait = announced_wait(message) if kind == "rate_limit" else None
    return ProviderError(kind, message, resets_at=None if wait is None else time.time() + wait)


def failure(error: RpcError, login_hint: str = "") -> ProviderError:
    message = _message(error) or f"The agent answered with error {error.code}."
    if error.code == AUTH_REQUIRED:
        return api_failure(f"{message.rstrip('.')}. {login_hint}" if login_hint else message, kind="auth")
    status = error.code if error.code in range(400, 600) else None
    return api_failure(message, status, _NAMED_KINDS.get(read(ErrorData, error.data).error_kind))


def says_lost(error: RpcError) -> bool:
    """Whether the answer to loading a session says that there is no such session."""
    return error.code == _NOT_FOUND or (error.code != AUTH_REQUIRED and bool(_LOST.search(_message(error))))


def _message(error: RpcError) -> str:
    details = error.data if isinstance(error.data, str) else read(ErrorData, error.data).details
    return error.message if details in error.message else f"{error.message}: {details}"
