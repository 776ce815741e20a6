"""Whether a turn has passed one of its limits."""

import math

from hostler import protocol as p


class LimitWatch:
    def __init__(self, limits: p.TurnLimits | None) -> None:
        self._limits = limits or p.TurnLimits.model_construct()
        self._deadline = math.inf
        self._paused_at: float | None = None
        self._tool_calls: set[str] = set()

    def start(self, now: float) -> None:
        self._deadline = now + (self._limits.seconds or math.inf)

    @property
    def deadline(self) -> float:
        return self._deadline if self._paused_at is None else math.inf

    def set_waiting(self, is_waiting: bool, now: float) -> None:
        """The clock stands still while a person is asked."""
        if is_waiting and self._paused_at is None:
            self._paused_at = now
        elif not is_waiting and self._paused_at is not None:
            self._deadline += now - self._paused_at
            self._paused_at = None

    def count_tool_call(self, item_id: str) -> None:
        """A call is counted once, by its request or its start, whichever comes first."""
        if self._limits.tool_calls is not None:
            self._tool_calls.add(item_id)

    def exceeded(self, usage: p.Usage | None, now: float) -> str | None:
        """The limit that is passed, for a message."""
        limits = self._limits
        if now >= self.deadline:
            return f"{limits.seconds:g} s"
        if limits.tool_calls is not None and len(self._tool_calls) > limits.tool_calls:
            return f"{limits.tool_calls} tool calls"
        if limits.tokens and usage and usage.input_tokens + usage.output_tokens > limits.tokens:
            return f"{limits.tokens} tokens"
        if limits.cost_usd and usage and (usage.cost_usd or 0) > limits.cost_usd:
            return f"${limits.cost_usd:g}"
        return None
