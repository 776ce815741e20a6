"""Starts the processes that run detached sessions, and notices their end."""

import sys
from contextlib import suppress

import trio

from hostler import protocol as p
from hostler.platform.daemon import open_log, start_daemon
from hostler.store import Store
from hostler.store.worker_files import WorkerFiles

_MAX_RESTARTS = 2
_MAX_LOG_BYTES = 1024 * 1024
_LAST_LINE_BYTES = 500


class Workers:
    """Sessions are named by their store key and their id."""

    def __init__(self, store: Store, tasks: trio.Nursery) -> None:
        self._store = store
        self._tasks = tasks
        self._watched: set[str] = set()
        self._restarts: dict[str, tuple[str, int]] = {}
        """For each session, the turn that was next at the last restart, and the restarts that it has seen."""

    def has_one(self, key: int, session_id: str) -> bool:
        """If the session has a worker, the end of that worker sets `mailbox.next_unlock`."""
        try:
            is_alive = WorkerFiles(self._store.home, session_id).lock.is_held()
        except OSError as error:
            raise p.HostlerError.unwritable("Cannot look for the session's worker", error) from None
        if is_alive and session_id not in self._watched:
            self._watched.add(session_id)
            self._tasks.start_soon(self._watch, key, session_id)
        return is_alive

    async def start(self, key: int, session_id: str) -> bool:
        """False if the session has a worker already. It does not wait for the new one to be ready."""
        if self.has_one(key, session_id):
            return False
        files = WorkerFiles(self._store.home, session_id)
        try:
            files.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = files.lock.try_acquire()
            self.has_one(key, session_id)
            if lock is None:
                return False
            with lock, open_log(files.log) as log:
                lock.truncate()
                if log.tell() > _MAX_LOG_BYTES:
                    log.seek(0)
                    log.truncate()
                # -P keeps a module in the current folder from standing in for one of hostler's.
                argv = [sys.executable, "-P", "-m", "hostler.worker", str(self._store.home.absolute()), session_id]
                await start_daemon(argv, output=log.fileno(), inherit=lock.fileno())
        except OSError as error:
            raise p.HostlerError("storage", f"Cannot start the session's worker: {error}.") from None
        return True

    def reason_to_give_up(self, session_id: str, next_turn_id: str) -> str | None:
        """Counts one more worker that has ended and left this turn queued."""
        turn_id, restarts = self._restarts.get(session_id, (None, 0))
        restarts = restarts + 1 if turn_id == next_turn_id else 1
        self._restarts[session_id] = next_turn_id, restarts
        if restarts <= _MAX_RESTARTS:
            return None
        log, last_line = WorkerFiles(self._store.home, session_id).log, ""
        with suppress(OSError), log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _LAST_LINE_BYTES))
            last_line = file.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"The session's worker keeps ending before it begins the turn. Its log is {log}. {last_line}".strip()

    def forget_restarts(self, session_id: str) -> None:
        self._restarts.pop(session_id, None)

    async def _watch(self, key: int, session_id: str) -> None:
        lock = WorkerFiles(self._store.home, session_id).lock
        with suppress(OSError):
            while lock.is_held():
                await lock.released()
        self._watched.remove(session_id)
        # If the session's lock is taken, its holder wakes everyone in the same way when it lets go.
        with suppress(p.HostlerError):
            if self._store.mailbox.lock(key):
                self._store.mailbox.unlock(key)
