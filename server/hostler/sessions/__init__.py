"""Sessions: the queue, turns, approvals, handoffs, fallbacks and recovery."""

from .service import Sessions, open_sessions

__all__ = ["Sessions", "open_sessions"]
