"""Classifies a model API's error by its HTTP status and its message."""

import re

from hostler.protocol import FailureKind, Notice

# The APIs send these with 400, 402, 403 or 429, so the words decide.
_OUT_OF_MONEY = re.compile(
    r"credit balance|API usage limits?|spend(ing)?.(cap|limit)|insufficient.(quota|credits?|balance|funds)"
    r"|payment required|billing.hard.limit|out of credits|more credits",
    re.IGNORECASE,
)
_QUOTA = re.compile(r"usage.limit|current quota|daily quota|per.?day", re.IGNORECASE)
_PER_MINUTE = re.compile(r"per.?min|\b[RT]PM\b", re.IGNORECASE)
_SHORT_WAIT_SECONDS = 300
_WAIT = re.compile(r"(?:retry|resets?|again) (?:after|in) ((?:\d{1,7}(?:\.\d+)? ?[a-z]+ ?){1,4})", re.IGNORECASE)
_WAIT_PART = re.compile(r"([\d.]+) ?(ms|d|h|m|s)(?:ays?|ours?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}

# In order: the first that matches wins.
_WORDS: dict[FailureKind, str] = {
    "context_window": r"context.?(window|length|overflow)|prompt is too long|token count.{0,40}exceeds",
    "auth": r"unauthori[sz]ed|unauthenticated|authentication|(invalid|incorrect|missing) (x-)?api.?key"
    r"|api.?key (is )?(not valid|invalid|missing)|(key|token) (has )?expired|\b401\b",
    "rate_limit": r"rate.?limit|quota|usage.limit|too.many.requests|\b(402|429)\b",
    "overloaded": r"overloaded|service unavailable|\b(503|529)\b",
}
_VAGUE_STATUSES = (None, 400, 413, 500)


def kind_of_status(http_status: int | None) -> FailureKind:
    if http_status in (401, 403):
        return "auth"
    if http_status in (402, 429):
        return "rate_limit"
    return "overloaded" if http_status and 500 <= http_status < 600 else "other"


def kind_of_failure(http_status: int | None, message: str) -> FailureKind:
    """Running out of money is `rate_limit`. The message decides where the status is unknown or says little."""
    if _OUT_OF_MONEY.search(message):
        return "rate_limit"
    if http_status in _VAGUE_STATUSES:
        for kind, words in _WORDS.items():
            if re.search(words, message, re.IGNORECASE):
                return kind
    return kind_of_status(http_status)


def is_used_up(http_status: int | None, message: str) -> bool:
    """Whether money or a long-term quota has run out, as opposed to a limit that lifts within minutes."""
    wait = announced_wait(message)
    if _PER_MINUTE.search(message) or (wait is not None and wait <= _SHORT_WAIT_SECONDS):
        return False  # Google words its per-minute limit as "You exceeded your current quota".
    return http_status == 402 or bool(_OUT_OF_MONEY.search(message) or _QUOTA.search(message))


def announced_wait(message: str) -> float | None:
    """The seconds in words such as "retry in 2.1s", "reset after 1h30m" or "try again in 20 seconds"."""
    found = _WAIT.search(message)
    parts = _WAIT_PART.findall(found[1].lower()) if found else []
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts) if parts else None


def mcp_failed(server: str, detail: str | None = None) -> Notice:
    """The notice for an MCP server that the CLI cannot use. `detail` is what the CLI said."""
    if status := re.search(r"\b(?:HTTP|status(?: code)?)\W{0,3}([45]\d\d)\b", detail or "", re.IGNORECASE):
        advice = "Check its key or login." if status[1] in ("401", "403") else "Check its URL, and that it is running."
        message = f"The MCP server {server} answered HTTP {status[1]}, so its tools are missing. {advice}"
    else:
        message = f"The MCP server {server} failed to start or connect, so its tools are missing. Check its settings."
    return Notice(code="mcp_failed", message=message, detail=detail or None)
