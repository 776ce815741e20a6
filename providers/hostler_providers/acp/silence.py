"""Watches a turn for silence. ACP has no word for a retry, so an agent may wait out a rate limit and say nothing."""

from collections.abc import Callable

import trio
from hostler.sdk import Host, ProviderError, Retry

PATIENCE_SECONDS = 600


class Silence:
    def __init__(self, awaits_model: Callable[[], bool]) -> None:
        self._awaits_model = awaits_model
        self.reset()

    def reset(self) -> None:
        self._since = trio.current_time()

    async def report_as_retry(self, host: Host) -> None:
        """The host then gives notice and goes on waiting, unless a fallback can take over."""
        while True:
            await self._lasts(PATIENCE_SECONDS)
            host.emit(Retry("overloaded", _message(PATIENCE_SECONDS)))

    async def fail_after(self, seconds: float, stderr_tail: Callable[[], str]) -> None:
        await self._lasts(seconds)
        message = f"{_message(seconds)} For a slow model, raise provider_config.silence_seconds."
        raise ProviderError("overloaded", message, stderr_tail=stderr_tail())

    async def _lasts(self, seconds: float) -> None:
        while True:
            await trio.sleep_until(self._since + seconds)
            if trio.current_time() >= self._since + seconds:
                self.reset()
                if self._awaits_model():
                    return


def _message(seconds: float) -> str:
    return f"The agent has said nothing for {seconds:g} s. It may be waiting out a rate limit."
