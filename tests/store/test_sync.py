"""When commits are made to outlast a power cut."""

import os
from pathlib import Path

import trio.testing
from hostler.sdk import background
from hostler.store import Store


async def test_changes_are_synced_within_a_second_and_at_the_end_but_not_while_idle(
    tmp_path, monkeypatch, autojump_clock
):
    async def inline(function):
        """A thread would need the real clock."""
        function()

    synced = []
    monkeypatch.setattr(trio.to_thread, "run_sync", inline)
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((Path(file.name).name, trio.current_time())))
    store = Store(tmp_path)
    async with background() as tasks:
        tasks.start_soon(store.database.keep_synced)
        for moment in 0.5, 0.7, 10.5, 20.5:
            await trio.sleep_until(moment)
            async with store.transaction():
                store.revisions.add("agent", "changed")
        await trio.testing.wait_all_tasks_blocked()
    store.close()
    assert synced == [("hostler.db-wal", moment) for moment in (1.5, 11.5, 20.5)]
