"""OpenCode's failures, as hostler's kinds."""

import re
import time
from contextlib import suppress

from hostler.protocol import FailureKind
from hostler.sdk import ProviderError, kind_of_status

from .user_config import Json

LONG_WAIT_SECONDS = 60
START_TRIES = 4
_DATABASE = re.compile(r"Failed query|database is locked")
_RATE_LIMIT = re.compile(r"rate.?limit|too.many.requests|quota|usage.limit|limit reached|\b429\b", re.IGNORECASE)
_USED_UP = re.compile(r"usage.limit|current quota|insufficient.quota", re.IGNORECASE)
_UNREACHABLE = re.compile(r"cannot connect|unable to connect|ECONNREFUSED", re.IGNORECASE)
_KINDS: dict[str, FailureKind] = {"ProviderAuthError": "auth", "ContextOverflowError": "context_window"}


def failure(error: Json) -> ProviderError:
    """From the `{name, data}` of an event or a response."""
    name, data = str(error.get("name", "Error")), error.get("data") or error
    if name.startswith("Config"):
        # Its own message can quote the whole config, with the keys filled in.
        issues = (f"{'.'.join(map(str, issue['path']))}: {issue['message']}" for issue in data.get("issues") or ())
        message = f"OpenCode cannot use the config in {data.get('path')}: {'; '.join(issues) or name}"
        return ProviderError("other", message)
    message = re.split(r"\n\s+at ", str(data.get("message") or name), maxsplit=1)[0]
    kind = _KINDS.get(name) or kind_of_status(data.get("statusCode"))
    resets_at = None
    if kind == "auth":
        message += " (Log in with `opencode auth login`, or check the key.)"
    elif kind == "rate_limit":
        with suppress(KeyError, ValueError):
            resets_at = time.time() + min(int(data["responseHeaders"]["retry-after"]), 10**8)
    return ProviderError(kind, message, resets_at=resets_at)


def retry_kind(message: str, delay: float = 0) -> FailureKind:
    """A retry comes with no HTTP status. Only a `retry-after` header makes OpenCode wait long."""
    if _RATE_LIMIT.search(message) or delay > LONG_WAIT_SECONDS:
        return "rate_limit"
    return "other" if is_unreachable(message) else "overloaded"


def is_used_up(message: str) -> bool:
    """A limit that no retry will outlast."""
    return bool(_USED_UP.search(message))


def is_unreachable(message: str) -> bool:
    return bool(_UNREACHABLE.search(message))


def lost_database_race(exited: ProviderError) -> bool:
    """Processes that start together, after an install or upgrade, all try to set up the one database."""
    return exited.error.exit_code == 1 and bool(_DATABASE.search(exited.error.stderr_tail or ""))


def unreachable(base_url: str, message: str) -> ProviderError:
    return ProviderError("other", f"Cannot connect to the endpoint {base_url}. Is it running? ({message})")
