"""One provider's try at a turn: gives it prompts and steers, and watches its retries."""

import logging
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from hostler import protocol as p
from hostler import sdk

from .link import Link, as_provider_error
from .prompts import prompt_of

log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 60
_RETRYING_SECONDS = 120


class Steers:
    """Messages added to the running turn."""

    def __init__(self) -> None:
        self.waiting: deque[list[p.Input]] = deque()
        self.given: list[p.Input] = []
        self.added = trio.lowlevel.ParkingLot()

    def add(self, input: list[p.Input]) -> None:
        self.waiting.append(input)
        self.added.unpark_all()

    def give(self) -> list[p.Input]:
        self.given += self.waiting[0]
        return self.waiting.popleft()


class Attempt:
    def __init__(self, link: Link, steers: Steers) -> None:
        self.link = link
        self.busy = False
        """The provider is at work, so it has to be interrupted if the attempt is abandoned."""
        self._steers = steers
        self._scope = trio.CancelScope()
        self._last_retry: sdk.ProviderError | None = None

    async def run(self, prompt: sdk.Prompt) -> None:
        await self._work(partial(self.link.conversation.run, prompt))

    async def finish_own_work(self, *, only_one: bool = False) -> None:
        while self.link.own_work:
            work = self.link.own_work.popleft()
            for report in work.reports:
                self.link.deliver(report)
            work.taken_up.set()
            await self._work(work.finished)
            if only_one:
                return

    def retrying(self, retry: sdk.Retry) -> None:
        far = retry.delay is not None and retry.delay > _LONGEST_WAIT_SECONDS
        resets_at = time.time() + retry.delay if retry.delay and far else None
        if self._last_retry is None:
            self._scope.deadline = trio.current_time() + _RETRYING_SECONDS
        self._last_retry = sdk.ProviderError(retry.kind, retry.message, resets_at=resets_at)
        if far or retry.kind == "auth":
            self._scope.cancel()

    def progressed(self) -> None:
        if self._last_retry and not self._scope.cancel_called:
            self._last_retry, self._scope.deadline = None, math.inf

    async def interrupt(self, seconds: float) -> None:
        """A provider that cannot be brought to rest is closed, which ends its commands too."""
        if not self.busy:
            return
        with trio.move_on_after(seconds):
            try:
                with self.link.depended_on():
                    await self.link.conversation.interrupt()
                self.busy = False
                return
            except Exception as error:
                log.info("Closing %s, which failed to interrupt: %r", self.link.plan.provider.name, error)
        self.busy = False
        await self.link.close()

    async def _work(self, work: Callable[[], Awaitable[None]]) -> None:
        self.busy, self._last_retry, self._scope = True, None, trio.CancelScope()
        steering = trio.Lock()
        try:
            with self._scope, self.link.depended_on():
                async with sdk.background() as tasks:
                    if self.link.capabilities.steering:
                        tasks.start_soon(self._steer, steering)
                    await work()
                    self.busy = False
                    if steering.locked():
                        await steering.acquire()
                return
        except Exception as error:
            self.busy = False
            if not isinstance(error, sdk.ProviderError) or error.error.kind in ("protocol", "provider_exited"):
                # Nothing is known of its state now.
                await self.link.close()
            raise as_provider_error(error, self.link.plan) from None
        assert self._last_retry
        raise self._last_retry

    async def _steer(self, steering: trio.Lock) -> None:
        while True:
            while not self._steers.waiting:
                await self._steers.added.park()
            async with steering:
                try:
                    prompt = prompt_of(self._steers.waiting[0], self.link.plan)
                except p.HostlerError:
                    return  # The turn says why, once the work in hand is done.
                if not self.busy or not await self.link.conversation.steer(prompt):
                    return
                self._steers.give()
