"""Deadlines of minutes, in one process and on trio's mock clock."""

from contextlib import asynccontextmanager

import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.sdk import background
from hostler.sessions import intake
from hostler.sessions.changes import ChangeTracker
from hostler.sessions.service import Sessions
from hostler.sessions.timeouts import Timeouts

from tests.support.puppet import play, plug_in, write


@pytest.fixture
def spawn(monkeypatch, tmp_path, left):
    plug_in(tmp_path / "plug-ins")
    monkeypatch.syspath_prepend(tmp_path / "plug-ins")

    async def no_snapshot(*_):
        """git is a real child, and would need the real clock."""

    monkeypatch.setattr(ChangeTracker, "snapshot", no_snapshot)

    @asynccontextmanager
    async def spawn(**options):
        async with background() as tasks:
            sessions = Sessions(tmp_path / "home", tasks, Timeouts())
            store, session = sessions.home.store, sessions.spawn(p.SessionSpawnParams(config=left(**options)))

            async def run(text):
                """The turn's end, and the seconds that it took."""
                started = trio.current_time()
                turn_id = intake.queue(store, session, [p.TextInput(text=text)])
                sessions.supervisor.want(session)
                while not (end_seq := store.turns.get(session, turn_id).end_seq):
                    await trio.sleep(0.1)
                return store.entry(session, end_seq).event, round(trio.current_time() - started)

            yield run
            await sessions.supervisor.close()
        store.database.close()

    return spawn


async def test_a_handshake_may_take_30_seconds(autojump_clock, spawn):
    async with spawn(opening=play(lambda agent: trio.sleep_forever())) as run:
        end, seconds = await run("hi")
    assert (end.error.kind, seconds) == ("protocol", 30)


async def test_retries_end_after_two_minutes(autojump_clock, spawn):
    async def retry_forever(agent):
        while True:
            agent.emit(sdk.Retry("overloaded", "Busy.", 7))
            await trio.sleep(7)

    async with spawn() as run:
        end, seconds = await run(play(retry_forever))
    assert (end.error.kind, seconds) == ("overloaded", 120)


async def test_a_retry_that_succeeds_leaves_no_deadline(autojump_clock, spawn):
    async def recover(agent):
        agent.emit(sdk.Retry("overloaded", "Busy.", 7))
        agent.say("on")
        await trio.sleep(200)

    async with spawn() as run:
        end, seconds = await run(play(recover))
    assert (end.status, seconds) == ("completed", 200)


async def test_an_idle_provider_stops_after_ten_minutes(autojump_clock, spawn, workspace):
    async def mark_the_stop(agent):
        try:
            await trio.sleep_forever()
        finally:
            (agent.workspace / "stopped").touch()

    opening = play(lambda agent: agent.tasks.start_soon(mark_the_stop, agent))
    async with spawn(opening=opening) as run:
        await run("hi")
        await trio.sleep(599)
        assert not (workspace / "stopped").exists()
        await trio.sleep(2)
        assert (workspace / "stopped").exists()


async def test_a_question_after_a_retry_may_wait_for_its_answer(autojump_clock, spawn):
    async def retry_and_ask(agent):
        agent.emit(sdk.Retry("overloaded", "Busy.", 7))
        with trio.move_on_after(200):
            await agent.host.ask(sdk.Ask("question", "Which?"))

    async with spawn() as run:
        end, seconds = await run(play(retry_and_ask))
    assert (end.status, seconds) == ("completed", 200)


async def test_a_provider_that_dies_as_it_begins_work_is_sent_no_prompt(autojump_clock, spawn, monkeypatch, workspace):
    async def slow_snapshot(*_):
        await trio.sleep(2)

    async def begin_and_die(agent):
        await trio.sleep(5)
        agent.host.begin_turn(trio.sleep_forever)
        await trio.sleep(1)
        raise sdk.ProviderError("provider_exited", "Gone.")

    monkeypatch.setattr(ChangeTracker, "snapshot", slow_snapshot)
    async with spawn(script=play(write, {"prompted": ""})) as run:
        await run(play(lambda agent: agent.tasks.start_soon(begin_and_die, agent)))
        await trio.sleep(20)
    assert not (workspace / "prompted").exists()
