"""Tokens, context fill and quotas."""

from collections.abc import Iterator

from hostler import protocol as p

from .frames import RateLimits, Tokens, TokenUsage

_WINDOWS = {300: "five_hour", 7 * 24 * 60: "seven_day"}


class Meters:
    def __init__(self) -> None:
        self.exhausted_until: float | None = None
        """When the last of the quotas that are used up resets."""
        self._totals: dict[str, Tokens] = {}
        self._quotas: dict[str, p.Quota] = {}

    def growth(self, thread_id: str, usage: TokenUsage) -> p.Usage:
        """How the thread's total has grown. `last` is not summed, since Codex repeats it after a usage limit."""
        before = self._totals.get(thread_id)
        self._totals[thread_id] = usage.total
        before, after = (before, usage.total) if before else (Tokens(), usage.last)
        return p.Usage(
            input_tokens=max(0, after.input_tokens - before.input_tokens),
            cached_input_tokens=max(0, after.cached_input_tokens - before.cached_input_tokens),
            output_tokens=max(0, after.output_tokens - before.output_tokens),
        )

    def quotas(self, limits: RateLimits) -> Iterator[p.LimitsUpdated]:
        before = dict(self._quotas)
        limit = limits.limit_name or limits.limit_id
        for rank, window in (("primary", limits.primary), ("secondary", limits.secondary)):
            if not window:
                continue
            name = _WINDOWS.get(window.window_duration_mins or 0, rank)
            if limit not in (None, "codex"):
                name = f"{limit} {name}"
            resets_at = p.timestamp(window.resets_at) if window.resets_at else None
            self._quotas[name] = p.Quota(name=name, used_percent=window.used_percent, resets_at=resets_at)
            if window.resets_at and window.used_percent >= 100:
                self.exhausted_until = max(window.resets_at, self.exhausted_until or 0)
        if self._quotas != before:
            yield p.LimitsUpdated(quotas=list(self._quotas.values()))
