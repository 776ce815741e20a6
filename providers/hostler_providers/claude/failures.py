"""What kind of failure a frame tells of."""

from hostler.protocol import FailureKind
from hostler.sdk import ProviderError, Retry, is_used_up, kind_of_failure, kind_of_status

from .frames import ApiRetry, Result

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
# After a 401 Claude rereads the stored login, renews it or runs the key helper. It gives a subscription two such tries,
# but goes on with a key for three minutes.
_LOGIN_CURES = 2
_LOST = ("No conversation found with session ID", "No message found with message.uuid", "does not match any session")


class Retries:
    """Claude's retries since the model last answered."""

    def __init__(self, api_name: str) -> None:
        self.pending = False
        self._api_name = api_name
        self._refusals = 0

    def add(self, frame: ApiRetry) -> Retry:
        status = frame.error_status
        kind = _KINDS.get(frame.error, kind_of_status(status))
        self.pending = True
        self._refusals = self._refusals + 1 if kind == "auth" else 0
        futile = self._refusals > _LOGIN_CURES
        if status:
            message = f"Claude Code got {status} ({frame.error}) from {self._api_name}."
        else:
            message = f"Claude Code cannot connect to {self._api_name}."
        return Retry(kind, f"{message} {_LOGIN_ADVICE}" if futile else message, frame.retry_delay_ms / 1000, futile)

    def reset(self) -> None:
        self.pending, self._refusals = False, 0


def reason_of(result: Result) -> str:
    return "\n".join(result.errors) or result.result or "Claude Code failed and gave no reason."


def failure_of(result: Result, api_error: str, resets_at: float | None) -> ProviderError:
    message = reason_of(result)
    kind = _kind_of(result, api_error, message)
    if kind == "auth":
        message = f"{message.removesuffix(' · Please run /login').rstrip('.')}. {_LOGIN_ADVICE}"
    return ProviderError(kind, message, resets_at=resets_at if kind == "rate_limit" else None)


def is_lost(result: Result) -> bool:
    """Whether a start failed because the conversation, or the place in it, is not there."""
    reason = reason_of(result)
    return result.startup_failure_reason == "resume_target_not_found" or any(words in reason for words in _LOST)


def _kind_of(result: Result, api_error: str, message: str) -> FailureKind:
    if is_used_up(result.api_error_status, message):  # Claude takes any 403 for a refused login.
        return "rate_limit"
    for name in (result.terminal_reason, result.subtype, api_error):
        if name in _KINDS:
            return _KINDS[name]
    return kind_of_failure(result.api_error_status, message) if result.api_error_status else "other"
