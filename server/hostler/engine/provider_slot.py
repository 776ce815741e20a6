"""A session's place for one live provider: starts and replaces it, and keeps its history in the store."""

from collections.abc import Callable
from functools import partial
from typing import Any

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.history import transitions
from hostler.isolation import GitWatch
from hostler.launch.launcher import Launcher
from hostler.launch.spec import LaunchSpec
from hostler.store import SessionRecord, Store

from .journal_writer import JournalWriter
from .live_provider import LiveProvider, TranscriptRotated
from .messages import Message


class ProviderSlot:
    def __init__(
        self,
        store: Store,
        session: SessionRecord,
        launcher: Launcher,
        journal: JournalWriter,
        record: Callable[[p.Event], None],
        send: Callable[[Message], None],
    ) -> None:
        self.live: LiveProvider | None = None
        self.is_ready = False
        self.keep_alive = False
        self._store = store
        self._session = session
        self._launcher = launcher
        self._journal = journal
        self._record = record
        self._send = send
        self._is_retired = False
        self._is_resuming = False
        self._git: GitWatch | None = None

    @property
    def exposes_git(self) -> bool:
        """Its sandbox can write a repository that is new, which only a new sandbox has read-only."""
        return bool(self._git and self._git.is_outdated)

    @property
    def has_unprompted_work(self) -> bool:
        return bool(self.live and self.live.has_unprompted_work)

    def serves(self, spec: LaunchSpec) -> bool:
        return bool(self.live and self.live.spec == spec and not self.live.is_closing and not self._is_retired)

    def retire(self) -> None:
        """The next prompt gets a new process, which reads the login again. Background work goes on until then."""
        if self.live:
            self._is_retired = True
            self.live.retire_shared_runtimes()

    async def start(self, spec: LaunchSpec, tasks: trio.Nursery) -> None:
        assert self.live is None
        provider, histories = spec.provider, self._store.histories
        async with self._journal.transaction():
            reason = transitions.why_not_resumable(
                histories.get(self._session, provider.name),
                title=provider.title,
                can_resume=bool(provider.capabilities.resume),
                cwd=str(spec.workspace),
            )
            if reason:
                self._drop_continuation(spec, sdk.ContinuationLost(reason))
            histories.apply(self._session, provider.name, transitions.started)
            history = histories.get(self._session, provider.name)
        self._is_resuming = history.state != "new" or bool(history.fork_of)
        self.live = LiveProvider(spec, self._launcher, self._send)
        tasks.start_soon(self.live.run, history)

    def launched(self, launch: sdk.Launch[Any]) -> None:
        if launch.isolated:
            self._git = GitWatch.of(launch)
            self._git.listeners.add(self._send)

    async def check_git(self) -> None:
        if self._git:
            await self._git.look()

    def started(self, event: p.ProviderStarted) -> None:
        assert self.live
        self.is_ready = True
        self._record(event)
        self._journal.add_write(partial(self._store.reports.started, self._session, event, self.live.spec.choice.model))

    def limits_updated(self, event: p.LimitsUpdated) -> None:
        self._record(event)
        if self.live:
            provider = self.live.spec.provider.name
            self._journal.add_write(partial(self._store.reports.limits_updated, self._session, provider, event))

    async def save_continuation(self, continuation: str) -> None:
        assert self.live
        spec, histories = self.live.spec, self._store.histories
        if continuation != histories.get(self._session, spec.provider.name).continuation:
            async with self._journal.transaction():
                cwd = str(spec.workspace)
                histories.apply(self._session, spec.provider.name, transitions.continued, continuation, cwd)

    async def ended(self, failure: sdk.ProviderError | None, tasks: trio.Nursery) -> None:
        """A provider that could not resume its conversation is started again at once, on a new one."""
        assert self.live
        spec, was_resuming = self.live.spec, self._is_resuming and not self.is_ready
        self.live, self.is_ready, self.keep_alive, self._is_retired = None, False, False, False
        if self._git:
            self._git.listeners.discard(self._send)
            self._git = None
        if was_resuming and isinstance(failure, sdk.ContinuationLost):
            await self.lose_continuation(spec, failure)
            await self.start(spec, tasks)

    async def lose_continuation(self, spec: LaunchSpec, lost: sdk.ContinuationLost) -> None:
        async with self._journal.transaction():
            self._drop_continuation(spec, lost)

    def _drop_continuation(self, spec: LaunchSpec, lost: sdk.ContinuationLost) -> None:
        if self._store.histories.get(self._session, spec.provider.name).state == "known":
            code = "context_rotated" if isinstance(lost, TranscriptRotated) else "context_lost"
            message = f"{str(lost).rstrip('.')}. A new {spec.provider.title} conversation goes on from a handoff."
            self._record(p.Notice(code=code, message=message, detail=lost.error.detail))
        self._store.histories.apply(self._session, spec.provider.name, transitions.dropped)
