"""Erases all that a home still holds of a deleted session, or of one that was never completed."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.context import remove_from_archive, unowned_transcripts
from hostler.platform.files import remove_tree
from hostler.store import MAX_SEQ, Orphan, Store, session_folder, state_folder

log = logging.getLogger(__name__)

_RETRY_SECONDS = 30


class Purger:
    def __init__(self, home: Path, store: Store, purge_workspaces: Callable[[str], Awaitable[None]]) -> None:
        self._home = home
        self._store = store
        self._purge_workspaces = purge_workspaces

    async def purge(self, orphan: Orphan) -> None:
        """The caller holds the orphan's lock. The orphan stays listed until every step is done."""
        await self._purge_workspaces(orphan.session_id)
        with_state = not self._store.sessions.uses_state(orphan.state_id)
        try:
            transcripts = await self._last_transcripts(orphan)
            await trio.to_thread.run_sync(self._remove_files, orphan, transcripts, with_state)
        except OSError as error:
            raise p.HostlerError.unwritable("Cannot remove the session's files", error) from None
        await self._store.erase(orphan.key)
        await self._store.database.compact()
        async with self._store.transaction():
            self._store.sessions.forget_orphan(orphan.key)

    async def run(self) -> None:
        """Finishes each purge that a crash or a storage error cut short."""
        unlocked = self._store.mailbox.next_unlock()
        while True:
            await unlocked.wait()
            unlocked = self._store.mailbox.next_unlock()
            try:
                await self._purge_unlocked()
            except p.HostlerError as error:
                log.info("Cannot erase deleted sessions yet: %s", error)
                await trio.sleep(_RETRY_SECONDS)

    async def _purge_unlocked(self) -> None:
        for orphan in self._store.sessions.orphans():
            if self._store.mailbox.lock(orphan.key):
                try:
                    # A fork may have been completed before the lock was ours.
                    if orphan in self._store.sessions.orphans():
                        await self.purge(orphan)
                finally:
                    self._store.mailbox.unlock(orphan.key)

    async def _last_transcripts(self, orphan: Orphan) -> set[Path]:
        """The unowned transcripts that its journal names, and no session's does. A fork has its source's notices."""
        found = await trio.to_thread.run_sync(unowned_transcripts, self._home / "agents" / orphan.agent_id)
        files = self._named_in(orphan.key, found)
        for session in self._store.sessions.newest(agent_id=orphan.agent_id) if files else ():
            files -= self._named_in(session.key, files)
            await trio.lowlevel.checkpoint()
        return files

    def _named_in(self, journal: int, files: set[Path]) -> set[Path]:
        entries = self._store.mailbox.entries(journal, 1, MAX_SEQ, ["notice"]) if files else ()
        notices = (entry.event_as(p.Notice) for entry in entries)
        messages = [notice.message for notice in notices if notice.code == "context_rotated"]
        # By the name alone, since the home may have been moved.
        return {file for file in files for message in messages if f"/conversations/{file.name}. " in message}

    def _remove_files(self, orphan: Orphan, transcripts: set[Path], with_state: bool) -> None:
        for file in transcripts:
            file.unlink(missing_ok=True)
        remove_from_archive(self._home / "agents" / orphan.agent_id, orphan.session_id)
        remove_tree(session_folder(self._home, orphan.session_id))
        if with_state:
            remove_tree(state_folder(self._home, orphan.state_id))
