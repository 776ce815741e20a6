"""Tokens, context fill and quotas."""

from collections.abc import Iterator
from typing import Any

from hostler import protocol as p

_COUNTS = {"input_tokens": "inputTokens", "cached_input_tokens": "cachedInputTokens", "output_tokens": "outputTokens"}
_WINDOWS = {300: "five_hour", 7 * 24 * 60: "seven_day"}


class Meters:
    def __init__(self) -> None:
        self.exhausted_until: float | None = None
        """When the last of the quotas that are used up resets."""
        self._totals: dict[str, dict[str, int]] = {}
        self._quotas: dict[str, p.Quota] = {}

    def tokens(
        self, thread_id: str, usage: dict[str, Any], *, live: bool, own: bool
    ) -> Iterator[p.Usage | p.LimitsUpdated]:
        """Counts the growth of the thread's total, since Codex repeats `last` after a resume or a usage limit."""
        total, last = (
            {ours: int(usage[part][theirs]) for ours, theirs in _COUNTS.items()} for part in ("total", "last")
        )
        before, self._totals[thread_id] = self._totals.get(thread_id), total
        growth = last if before is None else {name: max(0, total[name] - before[name]) for name in total}
        if live and any(growth.values()):
            yield p.Usage(**growth)
        if own:
            window = usage.get("modelContextWindow")
            yield p.LimitsUpdated(context_used=usage["last"]["totalTokens"], context_window=window)

    def quotas(self, limits: dict[str, Any]) -> Iterator[p.LimitsUpdated]:
        before = dict(self._quotas)
        for rank in ("primary", "secondary"):
            if not (window := limits.get(rank)):
                continue
            name = _WINDOWS.get(window.get("windowDurationMins"), rank)
            if (limit := limits.get("limitName") or limits.get("limitId")) not in (None, "codex"):
                name = f"{limit} {name}"
            resets_at = window.get("resetsAt")
            quota = p.Quota(
                name=name, used_percent=window["usedPercent"], resets_at=resets_at and p.timestamp(resets_at)
            )
            self._quotas[name] = quota
            if resets_at and quota.used_percent >= 100:
                self.exhausted_until = max(resets_at, self.exhausted_until or 0)
        if self._quotas != before:
            yield p.LimitsUpdated(quotas=list(self._quotas.values()))
