"""What an agent's error means. ACP has one error code of use, so the rest is read from HTTP statuses and words."""

import json
import re
import time

from hostler.protocol import FailureKind
from hostler.sdk import ProviderError, RpcError, kind_of_status

from .values import count_at, text_at

_AUTH_REQUIRED = -32000
_NOT_FOUND = -32002

_SIGNS: dict[FailureKind, str] = {
    "context_window": r"context.?(window|length|overflow)|prompt is too long|token count.{0,40}exceeds",
    "auth": r"unauthori[sz]ed|unauthenticated|authentication|(invalid|incorrect|missing) (x-)?api.?key"
    r"|api.?key (is )?(not valid|invalid|missing)|(key|token) (has )?expired|\b401\b",
    "rate_limit": r"rate.?limit|quota|usage limit|credit balance|too many requests|\b429\b",
    "overloaded": r"overloaded|service unavailable|\b(503|529)\b",
    # Gemini gives an unknown model the status 500.
    "other": r"not found",
}
_LOST = re.compile(r"not found|no such|(invalid|unknown|no previous) session|does not exist", re.IGNORECASE)
_WAIT = re.compile(r"(?:retry|reset) (?:after|in) (?:(\d{1,4})h)?(?:(\d{1,4})m)?(?:(\d{1,7})(?:\.\d+)?s)?\b")


def classify(message: str, code: object = None) -> tuple[FailureKind, str]:
    """The kind, and the message out of the API's error body if it is one."""
    status = code if isinstance(code, int) and 400 <= code < 600 else None
    try:
        body = json.loads(message)
        message, status = text_at(body, "error", "message") or message, count_at(body, "error", "code") or status
    except (ValueError, RecursionError):
        pass
    if code == _AUTH_REQUIRED:
        return "auth", message
    if status in (None, 400, 500):
        for kind, sign in _SIGNS.items():
            if re.search(sign, message, re.IGNORECASE):
                return kind, message
    return kind_of_status(status), message


def _message(error: RpcError) -> str:
    details = text_at(error.data) or text_at(error.data, "details") or text_at(error.data, "message")
    return f"{error.message}: {details}" if details not in error.message else error.message


def failure(error: RpcError, login_hint: str = "") -> ProviderError:
    kind, message = classify(_message(error), error.code)
    message = message or f"The agent answered with error {error.code}."
    if error.code == _AUTH_REQUIRED and login_hint:
        message = f"{message.rstrip('.')}. {login_hint}"
    resets_at = None
    if kind == "rate_limit" and (wait := _WAIT.search(message)) and any(wait.groups()):
        hours, minutes, seconds = (int(part or 0) for part in wait.groups())
        resets_at = time.time() + hours * 3600 + minutes * 60 + seconds
    return ProviderError(kind, message, resets_at=resets_at)


def says_lost(error: RpcError) -> bool:
    """Whether the answer to loading a session says that there is no such session."""
    return error.code == _NOT_FOUND or (error.code != _AUTH_REQUIRED and bool(_LOST.search(_message(error))))
