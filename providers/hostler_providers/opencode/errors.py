"""OpenCode's failures and retries, as hostler's kinds."""

import re
import time

from hostler import protocol as p
from hostler.sdk import ProviderError, Retry, announced_wait, kind_of_failure

from .frames import Error, Status

START_TRIES = 4
_LONGEST_BACKOFF_SECONDS = 60
_DATABASE = re.compile(r"Failed query|database is locked")
_UNREACHABLE = re.compile(r"cannot connect|unable to connect|ECONNREFUSED", re.IGNORECASE)
_KINDS: dict[str, p.FailureKind] = {"ProviderAuthError": "auth", "ContextOverflowError": "context_window"}


def failure(error: Error, endpoint: str | None = None) -> ProviderError:
    data = error.data
    if error.name.startswith("Config"):
        # Its own message can quote the whole config, with the keys filled in.
        issues = "; ".join(f"{'.'.join(map(str, issue.path))}: {issue.message}" for issue in data.issues)
        return ProviderError("other", f"OpenCode cannot use the config in {data.path}: {issues or error.name}")
    message = _without_stack(data.message or error.message or error.name)
    kind = _KINDS.get(error.name, "other")
    if error.name == "APIError":
        kind = kind_of_failure(data.status_code, message)
    elif error.name == "UnknownError" and "not found" not in message:
        # An error in the middle of a stream has no status. An unknown model's name could hold any word.
        kind = kind_of_failure(None, message)
    resets_at = None
    if kind == "auth":
        message += " (Log in with `opencode auth login`, or check the key.)"
    elif kind == "rate_limit":
        header = data.response_headers.get("retry-after", "")
        wait = int(header) if re.fullmatch(r"[0-9]{1,8}", header) else announced_wait(message)
        resets_at = None if wait is None else time.time() + wait
    return ProviderError(kind, _naming_endpoint(message, endpoint), resets_at=resets_at)


def retry_of(status: Status, endpoint: str | None) -> Retry:
    delay = max(0, status.next_try_ms / 1000 - time.time())
    return retry(status.message, delay, endpoint)


def retry(message: str, delay: float | None, endpoint: str | None) -> Retry:
    """OpenCode gives no HTTP status with a retry. Only a `retry-after` header makes it wait longer than its backoff."""
    kind: p.FailureKind = "other" if _UNREACHABLE.search(message) else "overloaded"
    if kind_of_failure(None, message) == "rate_limit" or (delay or 0) > _LONGEST_BACKOFF_SECONDS:
        kind = "rate_limit"
    return Retry(kind, _naming_endpoint(message, endpoint), delay)


def warning(error: Error) -> p.Notice:
    """For an error that belongs to no session, such as a plug-in that failed to load."""
    return p.Notice(code="provider_warning", message=f"OpenCode: {failure(error)}")


def lost_database_race(exited: ProviderError) -> bool:
    """Processes that start together, after an install or upgrade, all try to set up the one database."""
    return exited.error.exit_code == 1 and bool(_DATABASE.search(exited.error.stderr_tail or ""))


def _without_stack(message: str) -> str:
    return re.split(r"\n\s+at ", message, maxsplit=1)[0]


def _naming_endpoint(message: str, endpoint: str | None) -> str:
    if endpoint and _UNREACHABLE.search(message):
        return f"Cannot connect to the endpoint {endpoint}. ({message})"
    return message
