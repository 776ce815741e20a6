"""Decides which sessions this process runs, starts workers for the detached ones, and takes over from the dead."""

import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.history.archive import archive_turn
from hostler.store import Command, SessionRecord, Store
from hostler.store.worker_files import WorkerFiles, WorkerLock

from .catch_up import CatchUp
from .commands import interrupt
from .messages import Exit
from .recovery import Failure, recover
from .runner import Runner
from .snapshots import Snapshots
from .workers import Workers

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.25
_READ_SECONDS = 0.25
_CHECK_SECONDS = 3
_STOP_SECONDS = 30
_BEGIN_SECONDS = 10
_EXIT_SECONDS = 20


class Supervisor:
    def __init__(
        self,
        store: Store,
        agents: Agents,
        snapshots: Snapshots,
        tasks: trio.Nursery,
        new_runner: Callable[[SessionRecord], Runner],
    ) -> None:
        self.catch_up = CatchUp(store, agents)
        self._store = store
        self._agents = agents
        self._snapshots = snapshots
        self._tasks = tasks
        self._new_runner = new_runner
        self._claims: set[str] = set()
        """The sessions that this server resumed or prompted, which it runs whenever no other server does."""
        self._runners: dict[str, Runner] = {}
        self._workers = Workers(store, tasks)
        self._failures: dict[str, Failure] = {}
        """Runner failures that are not journalled yet, because the store was unwritable."""
        self._runner_ended = trio.lowlevel.ParkingLot()
        self._closed = False

    async def ensure_running(self, session: SessionRecord) -> None:
        """Sees to it that the session has a runner: here, in another server or in a worker."""
        # The runner would do it too, but only after the request's own prompt has joined the journal.
        await self.catch_up.if_stopped(session.session_id)
        if not self._store.sessions.get(session.session_id).should_run:
            async with self._store.transaction():
                self._store.sessions.update(session, should_run=True)
        self._claims.add(session.session_id)
        try:
            await self._run_if_free(session.session_id, is_asked=True)
        except p.HostlerError:
            self._claims.discard(session.session_id)
            raise
        if session.session_id not in self._runners and not session.detached:
            self._tasks.start_soon(self._check_later, session.session_id)

    async def _check_later(self, session_id: str) -> None:
        """A server that finds the store migrated past its own format gives up its sessions with no wake-up."""
        await trio.sleep(_CHECK_SECONDS)
        with suppress(p.HostlerError):
            await self._run_if_free(session_id)

    async def current(self, session_id: str) -> SessionRecord:
        """The session's record, after recovering it if its runner has died."""
        session = self._store.sessions.get(session_id)
        if session.status == "stopped" or session_id in self._runners:
            return session
        await self.recover_abandoned(session)
        return self._store.sessions.get(session_id)

    async def recover_abandoned(self, session: SessionRecord | None = None) -> None:
        """Recovers that session, or each one, whose runner has died. If the store is locked, `run` does it later."""
        live = self._store.sessions.live() if session is None else [(session.key, session.session_id)]
        with trio.move_on_after(_READ_SECONDS):
            await self._recover_unlocked(live)

    async def let_turn_begin(self, session_id: str) -> None:
        """Waits for a turn that is about to start, which to its sender is already the running one."""
        with trio.move_on_after(_BEGIN_SECONDS):
            while (session := await self.current(session_id)).status != "stopped":
                appended = self._store.mailbox.next_append(session.key)
                if {turn.state for turn in self._store.turns.unfinished(session)} != {"queued"}:
                    return
                await appended.wait()

    async def run(self) -> None:
        """Looks after the sessions each time that one loses its runner, in any server."""
        unlocked, retry_at = self._store.mailbox.next_unlock(), math.inf
        while True:
            with trio.move_on_at(retry_at):
                await unlocked.wait()
            unlocked, retry_at = self._store.mailbox.next_unlock(), math.inf
            if not await self._take_over():
                # Requests report a failing store, so this only has to try again.
                await trio.sleep(_RETRY_SECONDS)
                retry_at = trio.current_time()

    @asynccontextmanager
    async def stopped(self, session_id: str) -> AsyncIterator[SessionRecord]:
        """Stops the session, whichever server runs it, and keeps it stopped during the block."""
        session = self._store.sessions.get(session_id)
        self._claims.discard(session_id)
        await self._ask_to_stop(session)
        with trio.move_on_after(_STOP_SECONDS) as timeout:
            while self._workers.has_one(session.key, session_id) or not self._store.mailbox.lock(session.key):
                await self._store.mailbox.next_unlock().wait()
                session = self._store.sessions.get(session_id)
                if session.should_run:
                    await self._ask_to_stop(session)
        if timeout.cancelled_caught:
            raise p.HostlerError("conflict", "Another hostler process runs this session and does not respond. End it.")
        try:
            await self._recover(session_id)
            yield self._store.sessions.get(session_id)
        finally:
            self._store.mailbox.unlock(session.key)

    async def work(self, session_id: str, lock: WorkerLock) -> None:
        """A worker's life: it runs its session until the runner ends with no prompt left."""
        await self._store.database.open_once_upgraded()
        self._store.database.notifier.hear_only_commands()
        has_run = False
        while True:
            # A prompt is stored either before this transaction, or when its server can start the next worker.
            async with self._store.transaction():
                session = self._store.sessions.find(session_id)
                is_wanted = session and session.detached and session.should_run and not self._closed
                if not (session and is_wanted) or (has_run and not self._store.turns.queued(session)):
                    return lock.release()
                changes = self._store.mailbox.next_unlock(), self._store.mailbox.next_command(session.key)
            if self._store.mailbox.lock(session.key):
                has_run = True
                await self._start_runner(session, lock)
                while self._runners:
                    await self._runner_ended.park()
            else:
                await _first_of(changes)

    async def close(self) -> None:
        """A runner that cannot end in time, as when the store stays locked, is left for the next server to recover."""
        self._closed = True
        for runner in self._runners.values():
            runner.send(Exit())
        with trio.move_on_after(_EXIT_SECONDS):
            while self._runners:
                await self._runner_ended.park()

    async def _take_over(self) -> bool:
        """False if something failed. One session's failure does not hold up the others."""
        failed = False
        for session_id in self._failures.keys() | (self._claims - self._runners.keys()):
            try:
                await self._write_failure(session_id)
                await self._run_if_free(session_id)
            except Exception:
                failed = True
        try:
            await self._recover_unlocked(self._store.sessions.live())
        except Exception:
            return False
        return not failed

    async def _recover_unlocked(self, sessions: list[tuple[int, str]]) -> None:
        for key, session_id in sessions:
            await self._snapshots.let_recovery_end(session_id)
            # A worker that is still starting has not taken the lock, and does the recovery itself.
            if not self._workers.has_one(key, session_id) and self._store.mailbox.lock(key):
                try:
                    await self._recover(session_id)
                finally:
                    self._store.mailbox.unlock(key)

    async def _recover(self, session_id: str) -> None:
        cut_short = await recover(self._store, self._snapshots, session_id, self._failures.get(session_id))
        self._failures.pop(session_id, None)
        if cut_short:
            session = self._store.sessions.get(session_id)
            archive_turn(self._store, session, cut_short, self._agents.read(session.agent_id))

    async def _write_failure(self, session_id: str) -> None:
        if session_id not in self._failures:
            return
        if session := self._store.sessions.find(session_id):
            await self._recover_unlocked([(session.key, session_id)])
        else:
            del self._failures[session_id]

    async def _ask_to_stop(self, session: SessionRecord) -> None:
        async with self._store.transaction():
            interrupt(self._store, session)
            if session.should_run:
                self._store.sessions.update(session, should_run=False)
            self._store.mailbox.post(session.key, Command("stop"))

    async def _run_if_free(self, session_id: str, *, is_asked: bool = False) -> None:
        """Unless a client has just asked, a worker starts only for a prompt. One that was idle stays gone."""
        await self._snapshots.let_recovery_end(session_id)
        if session_id not in self._claims:
            return
        session = self._store.sessions.find(session_id)
        if session is None or not session.should_run:
            self._claims.discard(session_id)
        elif not session.detached:
            if not self._closed and self._store.mailbox.lock(session.key):
                await self._start_runner(session)
        elif is_asked:
            self._workers.forget_restarts(session_id)
            await self._start_worker(session)
        elif (queued := self._store.turns.queued(session)) and not self._workers.has_one(session.key, session_id):
            if reason := self._workers.reason_to_give_up(session_id, queued[0].turn_id):
                log.error("Session %s: %s", session_id, reason)
                self._note_failure(session_id, reason)
                await self._write_failure(session_id)
            else:
                await self._start_worker(session)

    async def _start_worker(self, session: SessionRecord) -> None:
        """If another process still runs the session, the worker waits for its lock."""
        if await self._workers.start(session.key, session.session_id) and self._store.mailbox.lock(session.key):
            try:
                await self._recover(session.session_id)
                async with self._store.transaction():
                    self._store.sessions.update(session, status="starting")
            finally:
                self._store.mailbox.unlock(session.key)

    async def _start_runner(self, session: SessionRecord, worker: WorkerLock | None = None) -> None:
        """The caller has taken the session's lock, which the runner keeps."""
        session_id = session.session_id
        try:
            # The server that starts a worker has recovered the session, and marked it so.
            if not (worker and self._store.sessions.get(session_id).status == "starting") or self._failures:
                await self._recover(session_id)
            async with self._store.transaction():
                self._store.mailbox.take_commands(session.key)
                # Another server may have stopped or moved the session before the lock was ours.
                session = self._store.sessions.get(session_id)
                if self._closed or not session.should_run or session.detached != bool(worker):
                    return
                self._store.sessions.update(session, status="starting")
            if worker:
                worker.sign()
            self._runners[session_id] = self._new_runner(session)
            self._tasks.start_soon(self._run_session, session)
        finally:
            if session_id not in self._runners:
                self._store.mailbox.unlock(session.key)

    def _note_failure(self, session_id: str, message: str) -> None:
        self._failures[session_id] = Failure(p.timestamp(time.time()), message)
        self._claims.discard(session_id)

    async def _run_session(self, session: SessionRecord) -> None:
        """A runner that fails leaves its session stopped, until the next prompt or resume."""
        try:
            await self._runners[session.session_id].run()
        except Exception as error:
            foreseen = isinstance(error, p.HostlerError)
            log.error("The runner of session %s failed: %s", session.session_id, error, exc_info=not foreseen)
            where = WorkerFiles(self._store.home, session.session_id).log if session.detached else "The server's log"
            self._note_failure(
                session.session_id, str(error) if foreseen else f"Internal error. {where} has the details."
            )
            self._store.disk_reserve.release()
            with suppress(Exception):
                await self._recover(session.session_id)
        finally:
            del self._runners[session.session_id]
            self._store.mailbox.unlock(session.key)
            self._runner_ended.unpark_all()


async def _first_of(events: Iterable[trio.Event]) -> None:
    async def wait(event: trio.Event) -> None:
        await event.wait()
        waiters.cancel_scope.cancel()

    async with trio.open_nursery() as waiters:
        for event in events:
            waiters.start_soon(wait, event)
