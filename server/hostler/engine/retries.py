"""How long a turn waits for a CLI that is trying again by itself."""

import math
import time

from hostler import sdk

from .fallbacks import FALLBACK_KINDS

_LONGEST_DELAY_SECONDS = 300
_SECONDS_BEFORE_FALLBACK = 60


class RetryWatch:
    def __init__(self) -> None:
        self._last: sdk.Retry | None = None
        self._since = math.inf

    def retrying(self, retry: sdk.Retry, now: float) -> None:
        self._last, self._since = retry, min(self._since, now)

    def answering(self) -> None:
        self._last, self._since = None, math.inf

    def deadline(self, *, has_fallback: bool) -> float:
        """When to stop waiting. It is infinite for as long as the CLI alone could still finish the turn."""
        if self._last is None:
            return math.inf
        delay = self._last.delay or 0
        if self._last.futile or delay > _LONGEST_DELAY_SECONDS:
            return self._since
        if has_fallback and self._last.kind in FALLBACK_KINDS:
            return self._since if delay > _SECONDS_BEFORE_FALLBACK else self._since + _SECONDS_BEFORE_FALLBACK
        return math.inf

    def failure(self) -> sdk.ProviderError:
        assert self._last
        delay = self._last.delay or 0
        resets_at = time.time() + delay if delay > _SECONDS_BEFORE_FALLBACK else None
        return sdk.ProviderError(self._last.kind, self._last.message, resets_at=resets_at)
