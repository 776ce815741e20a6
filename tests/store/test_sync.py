"""When commits are made to outlast a power cut."""

import os
import sqlite3
import threading
from contextlib import closing

import trio.testing
from hostler import protocol as p
from hostler.api import Host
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
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, trio.current_time()))
    )
    store = Store(tmp_path)
    async with background() as tasks:
        tasks.start_soon(store.database.keep_synced)
        for moment in 0.5, 0.7, 10.5, 20.5:
            await trio.sleep_until(moment)
            async with store.transaction():
                store.revisions.add("agent", "changed")
        await trio.testing.wait_all_tasks_blocked()
    log = (tmp_path / "hostler.db-wal").stat().st_ino
    store.close()
    assert synced == [(log, moment) for moment in (1.5, 11.5, 20.5)]


async def test_a_prompt_is_answered_after_its_sync_and_starts_before_that(tmp_path, workspace, monkeypatch):
    may_sync, synced_types = threading.Event(), []

    def fsync(file):
        with closing(sqlite3.connect(tmp_path / "home/hostler.db")) as database:
            types = {type for (type,) in database.execute("SELECT type FROM events")}
        may_sync.wait()
        synced_types.append(types)

    async def start():
        await api.turns.start(p.TurnStartParams(session_id=session_id, input=[p.TextInput(text="hi")]))
        answered.set()

    answered, seen = trio.Event(), []
    async with background() as tasks:
        host = Host(tmp_path / "home", tasks)
        api = host.connect(lambda method, params: seen.append(params), trio.lowlevel.checkpoint)
        spawn = p.SessionSpawnParams(config={"workspace": str(workspace), "provider": "mock"})
        session_id = (await api.new_sessions.spawn(spawn)).session.session_id
        monkeypatch.setattr(os, "fsync", fsync)
        try:
            tasks.start_soon(start)
            while not any("turn_completed" in event for event in seen):
                await trio.sleep(0.01)
            assert not answered.is_set()
        finally:
            may_sync.set()
        await answered.wait()
        assert any("user_message" in types for types in synced_types)
        await host.end_turns()
    host.close()
