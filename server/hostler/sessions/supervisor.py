"""Decides which sessions this server runs, and takes over from servers that have gone."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from hostler import protocol as p
from hostler.store import Command, SessionRecord

from .exchanges import archive_turn
from .home import Home
from .intake import interrupt
from .recovery import Failure, recover
from .runner import Runner

log = logging.getLogger(__name__)

_PATROL_SECONDS = 0.25
_STOP_SECONDS = 30
_BEGIN_SECONDS = 10


class Supervisor:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._store = home.store
        self._claims: set[str] = set()
        """The sessions that this server resumed or prompted, which it runs whenever no other does."""
        self._runners: dict[str, Runner] = {}
        self._failures: dict[str, Failure] = {}
        """Those that the store has not yet been able to take."""
        self._runner_ended = trio.lowlevel.ParkingLot()
        self._closed = False

    def want(self, session: SessionRecord) -> None:
        """Sees to it that the session has a runner, here or in another server."""
        if not session.wanted:
            self._store.sessions.update(session, wanted=True)
        self._run_if_free(session.session_id)
        self._claims.add(session.session_id)

    def reap(self, session: SessionRecord | None = None) -> None:
        """Recovers that session, or every one, whose runner has died."""
        live = self._store.sessions.live() if session is None else [(session.key, session.session_id)]
        for key, session_id in live:
            if self._store.mailbox.lock(key):
                try:
                    self._recover(session_id)
                finally:
                    self._store.mailbox.unlock(key)

    def current(self, session_id: str) -> SessionRecord:
        """The session's record, never one that a dead runner left as running."""
        session = self._store.sessions.get(session_id)
        if session.status == "stopped" or session_id in self._runners:
            return session
        self.reap(session)
        return self._store.sessions.get(session_id)

    async def let_turn_begin(self, session_id: str) -> None:
        """Waits for a turn that is about to start, which to its sender is already the running one."""
        with trio.move_on_after(_BEGIN_SECONDS):
            while (session := self.current(session_id)).status != "stopped":
                bell = self._store.mailbox.journal_bell(session.key)
                if {turn.state for turn in self._store.turns.unfinished(session)} != {"queued"}:
                    return
                await bell.wait()

    async def patrol(self) -> None:
        while True:
            await trio.sleep(_PATROL_SECONDS)
            # Requests report a failing store. This only has to try again, and to let no session hold up the others.
            for session_id in list(self._failures):
                self._write_failure(session_id)
            for session_id in self._claims - self._runners.keys():
                with suppress(Exception):
                    self._run_if_free(session_id)
            if self._store.database.is_open:
                with suppress(Exception):
                    self.reap()

    @asynccontextmanager
    async def stopped(self, session_id: str) -> AsyncIterator[SessionRecord]:
        """Stops the session, whichever server runs it, and keeps it stopped during the block."""
        session = self._store.sessions.get(session_id)
        self._claims.discard(session_id)
        with trio.move_on_after(_STOP_SECONDS) as patience:
            self._ask_to_stop(session)
            while not self._store.mailbox.lock(session.key):
                with trio.move_on_after(0.02):
                    await self._store.mailbox.journal_bell(session.key).wait()
                if (session := self._store.sessions.get(session_id)).wanted:
                    self._ask_to_stop(session)
        if patience.cancelled_caught:
            raise p.HostlerError("conflict", "Another hostler server runs this session and does not respond. End it.")
        try:
            self._recover(session_id)
            yield self._store.sessions.get(session_id)
        finally:
            self._store.mailbox.unlock(session.key)

    async def close(self) -> None:
        self._closed = True
        for runner in self._runners.values():
            runner.stop(exiting=True)
        while self._runners:
            await self._runner_ended.park()

    def _recover(self, session_id: str) -> None:
        cut_short = recover(self._store, session_id, self._failures.get(session_id))
        self._failures.pop(session_id, None)
        if cut_short:
            session = self._store.sessions.get(session_id)
            archive_turn(self._store, session, cut_short, self._home.agents.read(session.agent_id))

    def _write_failure(self, session_id: str) -> None:
        with suppress(Exception):
            if session := self._store.sessions.find(session_id):
                self.reap(session)
            else:
                del self._failures[session_id]

    def _ask_to_stop(self, session: SessionRecord) -> None:
        with self._store.atomic():
            interrupt(self._store, session)
            if session.wanted:
                self._store.sessions.update(session, wanted=False)
            self._store.mailbox.post(session.key, Command("stop"))

    def _run_if_free(self, session_id: str) -> None:
        if self._closed or session_id in self._runners:
            return
        if (session := self._store.sessions.find(session_id)) is None or not session.wanted:
            self._claims.discard(session_id)
        elif self._store.mailbox.lock(session.key):
            try:
                self._recover(session_id)
                with self._store.atomic():
                    self._store.mailbox.take_commands(session.key)
                    # It is read again because another server may have stopped it before the lock was ours.
                    if (session := self._store.sessions.get(session_id)).wanted:
                        self._store.sessions.update(session, status="starting")
                if session.wanted:
                    runner = self._runners[session_id] = Runner(self._home, session)
                    self._home.tasks.start_soon(self._run, runner)
            finally:
                if session_id not in self._runners:
                    self._store.mailbox.unlock(session.key)

    async def _run(self, runner: Runner) -> None:
        """A runner that fails leaves its session stopped, until the next prompt or resume."""
        session = runner.session
        try:
            await runner.run()
        except Exception as error:
            foreseen = isinstance(error, p.HostlerError)
            log.error("The runner of session %s failed: %s", session.session_id, error, exc_info=not foreseen)
            message = str(error) if foreseen else "Internal error. The server's log has the details."
            self._failures[session.session_id] = Failure(p.timestamp(time.time()), message)
            self._claims.discard(session.session_id)
        finally:
            del self._runners[session.session_id]
            self._store.mailbox.unlock(session.key)
            self._runner_ended.unpark_all()
        if session.session_id in self._failures:
            self._store.reserve.release()
            self._write_failure(session.session_id)
