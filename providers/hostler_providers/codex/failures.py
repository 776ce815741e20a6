"""Classifies Codex's errors."""

import re
from contextlib import suppress
from datetime import datetime

from hostler import protocol as p
from hostler.sdk import ContinuationLost, Frame, ProviderError, Retry, RpcError, kind_of_failure
from pydantic import ValidationError

from .frames import Error

_KINDS: dict[str, p.FailureKind] = {
    "contextWindowExceeded": "context_window",
    "usageLimitExceeded": "rate_limit",
    "rateLimitExceeded": "rate_limit",
    "apiKeySpendLimitExceeded": "rate_limit",
    "projectSpendLimitExceeded": "rate_limit",
    "organizationSpendLimitExceeded": "rate_limit",
    "serverOverloaded": "overloaded",
    "internalServerError": "overloaded",
    "flexUnavailable": "overloaded",
    "policyCapacityUnavailable": "overloaded",
    "unauthorized": "auth",
}
_TRY_AGAIN = re.compile(r"try again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+):(\d\d) ([AP])M", re.IGNORECASE)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class _ApiError(Frame):
    message: str


class _ApiErrorBody(Frame):
    error: _ApiError


class ModelProviderChanged(ProviderError):
    """Codex resumes a thread only on the model provider that it began with."""


def turn_failure(error: Error, quota_resets_at: float | None) -> ProviderError:
    kind, message = _classified(error)
    resets_at = (quota_resets_at or _time_in(message)) if kind == "rate_limit" else None
    return ProviderError(kind, message, resets_at=resets_at)


def retry(error: Error, endpoint: str | None) -> Retry:
    """None is futile: Codex renews a login unseen, and gives up by itself on one that stays refused."""
    kind, message = _classified(error)
    if endpoint and message.startswith("Connection failed"):
        message = f"Codex cannot connect to the endpoint {endpoint}. {message}"
    if kind == "auth" and re.search("url: wss?://", message):
        kind = "other"  # A proxy may refuse only the WebSocket, and Codex then goes on over HTTPS.
    return Retry(kind, message)  # Codex does not say how long it will wait.


def refusal(error: RpcError) -> ProviderError:
    """For a request that Codex refused."""
    if re.search("no rollout found|invalid (session|thread) id|turn not found", error.message):
        return ContinuationLost("Codex no longer has the conversation.", error.message)
    if re.search("model provider .* no longer configured|Cannot change this thread's model provider", error.message):
        return ModelProviderChanged("other", f"Codex: {error.message}")
    if "already has an active writer" in error.message:
        message = "Another process has this Codex thread open, such as `codex resume` in a terminal. Close it first."
        return ProviderError("other", message)
    return ProviderError("other", f"Codex: {error.message}")


def _classified(error: Error) -> tuple[p.FailureKind, str]:
    message, info = error.message or "Codex gave no reason for the failure.", error.codex_error_info
    with suppress(ValidationError):
        message = _ApiErrorBody.model_validate_json(message).error.message  # A 400 arrives as the API's raw body.
    if error.additional_details:
        message = f"{error.additional_details} ({message})"

    if not isinstance(info, str):
        status = next((each.http_status_code for each in info.values()), None)
        return kind_of_failure(status, message), message
    if "Missing environment variable" in message:
        return "auth", message
    return _KINDS.get(info) or kind_of_failure(None, message), message


def _time_in(message: str) -> float | None:
    """Without quota headers the reset is only in the prose: in local time, to the minute, and with no date if today."""
    if found := _TRY_AGAIN.search(message):
        month, day, year, hour, minute, half = found.groups()
        with suppress(ValueError, OverflowError):
            date = datetime(int(year), _MONTHS.index(month) + 1, int(day)) if year else datetime.now()
            hours = int(hour) % 12 + (12 if half.upper() == "P" else 0)
            return date.replace(hour=hours, minute=int(minute), second=59, microsecond=0).timestamp()
    return None
