"""A migration waits for the turns that older workers run, and they begin no more until it is done.

Different releases meet here, so the query, the lock's name and the rules must stay as they are.
"""

import logging
import sqlite3
from pathlib import Path
from typing import BinaryIO

import trio

from hostler.platform.locks import FileLock
from hostler.protocol import HostlerError
from hostler.text import session_label

from .worker_files import WorkerFiles

log = logging.getLogger(__name__)

IN_A_TURN = """
    SELECT session_id, title, status FROM sessions
    WHERE status = 'waiting' OR status != 'stopped' AND key IN (SELECT session FROM turns WHERE state = 'running')
"""


class UpgradeWaits(HostlerError):
    """The store cannot be used until an older worker has ended its turn."""


class Upgrade:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = FileLock(home / "upgrade.lock")
        self._held: BinaryIO | None = None
        self.began_to_wait = trio.Event()

    def reason_to_wait(self, in_a_turn: list[sqlite3.Row]) -> str | None:
        """For the newer release, with the rows of `IN_A_TURN`."""
        turns = [
            f"{session_label(title)} {'waits for an answer' if status == 'waiting' else 'is working'} in process {pid}."
            for session_id, title, status in in_a_turn
            if (pid := WorkerFiles(self._home, session_id).process_id())
        ]
        if not turns:
            return None
        reason = (
            f"The upgrade of {self._home} waits for the detached turns that an older hostler runs. {' '.join(turns)} "
            "Try again when they have ended. Only the older hostler can answer them; `kill PROCESS` interrupts one."
        )
        self._held = self._held or self._lock.try_acquire()
        if not self.began_to_wait.is_set():
            log.warning("%s", reason)
            self.began_to_wait.set()
        return reason

    def stop_waiting(self) -> None:
        if self._held:
            self._held.close()
        if self.began_to_wait.is_set():
            self.began_to_wait = trio.Event()
        self._held = None

    def is_waiting(self) -> bool:
        """For the older release: whether a newer one waits to migrate the store."""
        return self._lock.is_held()

    async def over(self) -> None:
        """Returns when the store is migrated, or the newer release has exited."""
        await self._lock.released()
