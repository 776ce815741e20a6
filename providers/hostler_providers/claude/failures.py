"""What kind of failure a frame tells of."""

from hostler.protocol import FailureKind
from hostler.sdk import ProviderError, Retry, kind_of_status

from .frames import Frame

# By `terminal_reason`, by a result's `subtype`, or by the `error` of an assistant frame or a retry.
_KINDS: dict[str, FailureKind] = {
    "prompt_too_long": "context_window",
    "blocking_limit": "context_window",
    "rapid_refill_breaker": "context_window",
    "error_max_turns": "max_turns",
    "authentication_failed": "auth",
    "oauth_org_not_allowed": "auth",
    "account_on_hold": "auth",
    "verification_required": "auth",
    "cloud_credential_error": "auth",
    "billing_error": "rate_limit",
    "rate_limit": "rate_limit",
    "overloaded": "overloaded",
    "server_error": "overloaded",
}
_LOGIN_ADVICE = "Run `claude auth login`, or check the API key."


def reason_of(result: Frame) -> str:
    return "\n".join(result.texts("errors")) or result.text("result") or "Claude Code failed and gave no reason."


def failure_of(result: Frame, api_error: str, resets_at: float | None) -> ProviderError:
    names = (result.text("terminal_reason"), result.text("subtype"), api_error)
    kind = next((_KINDS[name] for name in names if name in _KINDS), kind_of_status(result.count("api_error_status")))
    message = reason_of(result)
    if kind == "auth":
        message = f"{message.removesuffix(' · Please run /login').rstrip('.')}. {_LOGIN_ADVICE}"
    return ProviderError(kind, message, resets_at=resets_at if kind == "rate_limit" else None)


def retry_of(frame: Frame, api_name: str) -> Retry:
    status, error = frame.count("error_status"), frame.text("error")
    kind = _KINDS.get(error, kind_of_status(status))
    message = f"{api_name} answered {status} ({error})." if status else f"Claude Code cannot connect to {api_name}."
    advice = f" {_LOGIN_ADVICE}" if kind == "auth" else ""
    return Retry(kind, message[0].upper() + message[1:] + advice, frame.number("retry_delay_ms") / 1000)


def is_lost(result: Frame) -> bool:
    """Whether a start failed because the conversation, or the place in it, is not there."""
    unknown = ("No message found with message.uuid", "does not match any session title")
    reason = reason_of(result)
    return result.text("startup_failure_reason") == "resume_target_not_found" or any(part in reason for part in unknown)
