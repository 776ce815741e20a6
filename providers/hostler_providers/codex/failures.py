"""Classifies Codex's errors."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from hostler import protocol as p
from hostler.sdk import ContinuationLost, ProviderError, Retry, RpcError, kind_of_status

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


class ModelProviderChanged(ProviderError):
    """Codex resumes a thread only on the model provider that it began with."""


def turn_failure(error: Any, quota_resets_at: float | None) -> ProviderError:
    kind, message = _classified(error)
    resets_at = (quota_resets_at or _time_in(message)) if kind == "rate_limit" else None
    return ProviderError(kind, message, resets_at=resets_at)


def retry(error: Any, endpoint: str | None) -> Retry:
    kind, message = _classified(error)
    is_unreachable = endpoint and message.startswith("Connection failed")
    return Retry(kind, f"Codex cannot connect to the endpoint {endpoint}. {message}" if is_unreachable else message)


def refusal(error: RpcError) -> ProviderError:
    """For a request that Codex refused."""
    if re.search("no rollout found|invalid (session|thread) id|turn not found", error.message):
        return ContinuationLost(f"Codex no longer has this thread: {error.message}")
    if re.search("model provider .* no longer configured|Cannot change this thread's model provider", error.message):
        return ModelProviderChanged("other", f"Codex: {error.message}")
    if "already has an active writer" in error.message:
        message = "Another process has this Codex thread open, such as `codex resume` in a terminal. Close it first."
        return ProviderError("other", message)
    return ProviderError("other", f"Codex: {error.message}")


def _classified(error: Any) -> tuple[p.FailureKind, str]:
    error = error if isinstance(error, dict) else {}
    message = str(error.get("message") or "Codex gave no reason for the failure.")
    with suppress(ValueError, LookupError, TypeError):
        message = str(json.loads(message)["error"]["message"])  # a 400 arrives as the API's raw body
    if details := error.get("additionalDetails"):
        message = f"{details} ({message})"

    info = error.get("codexErrorInfo")
    if isinstance(info, dict):
        statuses = (fields.get("httpStatusCode") for fields in info.values() if isinstance(fields, dict))
        return kind_of_status(next((status for status in statuses if isinstance(status, int)), None)), message
    return "auth" if "Missing environment variable" in message else _KINDS.get(str(info), "other"), message


def _time_in(message: str) -> float | None:
    """Without quota headers the reset is only in the prose: in local time, to the minute, and with no date if today."""
    if found := _TRY_AGAIN.search(message):
        month, day, year, hour, minute, half = found.groups()
        with suppress(ValueError, OverflowError):
            date = datetime(int(year), _MONTHS.index(month) + 1, int(day)) if year else datetime.now()
            hours = int(hour) % 12 + (12 if half.upper() == "P" else 0)
            return date.replace(hour=hours, minute=int(minute), second=59, microsecond=0).timestamp()
    return None
