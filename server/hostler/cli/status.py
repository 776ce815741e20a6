"""How a session stands, for the chat's status line and for `/status`."""

from collections.abc import Iterator

from hostler import protocol as p

from .choices import DEFAULT
from .screen import Span, Style, count, one_line, screen
from .transcript import local_time

_MODE_STYLES: dict[str | None, Style] = {"read_only": "cyan", "ask": "cyan", "edit": "green", "full": "red"}
_NEARLY_FULL_PERCENT = 80


def status_items(status: p.SessionStatusResult) -> Iterator[Span]:
    yield "dim", _provider(status)
    if status.modes:
        yield _MODE_STYLES.get(status.mode, "dim"), f"mode {status.mode or DEFAULT}"
    yield "dim", f"model {one_line(status.model or DEFAULT, 40)}"
    if status.efforts:
        yield "dim", f"effort {status.effort or DEFAULT}"
    if status.context_used and status.context_window:
        yield _fill("context", 100 * status.context_used / status.context_window)
    elif status.context_used:
        yield "dim", f"context {count(status.context_used, 'token')}"
    if status.quotas:
        yield _fill("quota", max(quota.used_percent for quota in status.quotas))
    if status.usage and status.usage.cost_usd is not None:
        yield "dim", f"${status.usage.cost_usd:,.2f}"
    elif status.usage and (tokens := status.usage.input_tokens + status.usage.output_tokens):
        yield "dim", count(tokens, "token")


def show_status(session: p.Session, status: p.SessionStatusResult) -> None:
    rows = [
        ("Session", f"{one_line(session.title or 'Untitled', 60)} ({session.session_id})"),
        ("Folder", session.worktree or session.workspace),
        ("Provider", _provider(status)),
        ("Model", status.model or DEFAULT),
        ("Mode", status.mode or "the CLI's own settings"),
        ("Effort", status.effort or DEFAULT),
    ]
    if status.context_used:
        window = f" of {status.context_window:,}" if status.context_window else ""
        rows.append(("Context", f"{status.context_used:,}{window} tokens"))
    for quota in status.quotas:
        resets = f", until {local_time(quota.resets_at)}" if quota.resets_at else ""
        rows.append(("Quota", f"{quota.name}: {quota.used_percent:.0f}% used{resets}"))
    if usage := status.usage:
        cost = "" if usage.cost_usd is None else f", ${usage.cost_usd:,.3f}"
        rows.append(("Used", f"{count(usage.input_tokens, 'token')} in, {usage.output_tokens:,} out{cost}"))
    for name, value in rows:
        screen.out(("dim", f"{name:10}"), value)


def _provider(status: p.SessionStatusResult) -> str:
    return status.provider_title + (" (fallback)" if status.is_fallback else "")


def _fill(name: str, percent: float) -> Span:
    return "red" if percent >= _NEARLY_FULL_PERCENT else "dim", f"{name} {percent:.0f}%"
