"""Holds the place of a session that takes a while to make."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hostler import protocol as p
from hostler.store import SessionRecord, Store


@asynccontextmanager
async def reserved(store: Store, draft: SessionRecord) -> AsyncIterator[SessionRecord]:
    """Unless the block adds the session, all that it has stored or written for it is purged, even after a crash."""
    async with store.transaction():
        session = store.sessions.reserve(draft)
        # An orphan that nobody has locked is erased.
        if not store.mailbox.lock(session.key):
            raise p.HostlerError("conflict", "Another hostler server still uses a store that was replaced. End it.")
    try:
        yield session
    finally:
        store.mailbox.unlock(session.key)
