"""Deadlines of minutes, in one process and on trio's mock clock."""

import sqlite3
from contextlib import asynccontextmanager, closing

import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.api import Host
from hostler.engine.turn_snapshots import TurnSnapshots
from hostler.json_schemas import SchemaChecker

from tests.support.puppet import play, plug_in, write


@pytest.fixture
def spawn(monkeypatch, tmp_path, left):
    plug_in(tmp_path / "plug-ins")
    monkeypatch.syspath_prepend(tmp_path / "plug-ins")

    async def no_snapshot(*_):
        """git is a real child, and would need the real clock."""
        return []

    async def without_a_thread(function, *args, **options):
        return function(*args)

    for step in ("warm", "begin", "end"):
        monkeypatch.setattr(TurnSnapshots, step, no_snapshot)
    for step in ("record_start", "record_end"):
        monkeypatch.setattr(TurnSnapshots, step, lambda *_: None)
    monkeypatch.setattr(trio.to_thread, "run_sync", without_a_thread)

    @asynccontextmanager
    async def spawn(fallbacks=None, limits=None, **options):
        async with sdk.background() as tasks:
            host = Host(tmp_path / "home", tasks)
            api = host.connect(lambda method, params: None, trio.lowlevel.checkpoint)
            config = left(**options) | ({"fallbacks": fallbacks} if fallbacks else {})
            session_id = (
                await api.new_sessions.spawn(p.SessionSpawnParams(config=config, limits=limits))
            ).session.session_id

            async def run(text, **params):
                """The turn's end, and the seconds that it took. `run.notices` has the session's notices."""
                started = trio.current_time()
                input = [p.TextInput(text=text)]
                turn = await api.turns.start(p.TurnStartParams(session_id=session_id, input=input, **params))
                while True:
                    page = await api.events.read(p.EventsReadParams(session_id=session_id))
                    entries = p.EventsReadResult.model_validate_json(page.to_json()).events
                    run.notices = [entry.event for entry in entries if entry.event.type == "notice"]
                    for entry in entries:
                        if (entry.turn_id, entry.event.type) == (turn.turn_id, "turn_completed"):
                            return entry.event, int(trio.current_time() - started)
                    await trio.sleep(0.9)

            yield run
            await host.end_turns()
        host.close()

    return spawn


def start_slowly(seconds):
    async def opening(agent):
        agent.emit(sdk.Starting("the MCP server slow"))
        await trio.sleep(seconds)

    return play(opening)


def retry_for(seconds, kind="overloaded", delay=7):
    async def retry(agent):
        with trio.move_on_after(seconds):
            while True:
                agent.emit(sdk.Retry(kind, "Busy.", delay))
                await trio.sleep(delay)

    return play(retry)


async def test_a_slow_start_is_a_notice(autojump_clock, spawn):
    async with spawn(opening=start_slowly(290)) as run:
        end, _ = await run("hi")
    (notice,) = run.notices
    assert (end.status, notice.code) == ("completed", "provider_starting") and "MCP server slow" in notice.message


@pytest.mark.parametrize("when", ["opening", "script"])
async def test_a_start_fails_after_five_minutes_and_names_the_cause(autojump_clock, spawn, when):
    async with spawn(**{when: start_slowly(1000)}) as run:
        end, seconds = await run("hi")
    assert (end.error.kind, seconds) == ("protocol", 300) and "MCP server slow" in end.error.message


@pytest.mark.parametrize(("kind", "delay"), [("overloaded", 7), ("auth", 7), ("rate_limit", 300)])
async def test_with_no_fallback_the_cli_retries_for_as_long_as_it_likes(autojump_clock, spawn, kind, delay):
    async with spawn(script=retry_for(900, kind, delay)) as run:
        end, seconds = await run("hi")
    assert (end.status, seconds) == ("completed", 900)
    assert {notice.code for notice in run.notices} == {"retrying"}


async def test_an_announced_wait_of_over_five_minutes_ends_the_turn(autojump_clock, spawn):
    async with spawn(script=retry_for(900, "rate_limit", 301)) as run:
        end, seconds = await run("hi")
    assert (end.error.kind, seconds) == ("rate_limit", 0) and end.error.resets_at


@pytest.mark.parametrize(("delay", "expected"), [(7, 60), (61, 0)])
async def test_a_fallback_takes_over_after_a_minute_with_no_sign_of_life(autojump_clock, spawn, delay, expected):
    async with spawn([{"provider": "right"}], script=retry_for(900, delay=delay)) as run:
        end, seconds = await run("hi")
    assert (end.status, seconds, run.notices[-1].code) == ("completed", expected, "provider_switched")


async def test_a_fallback_that_cannot_start_is_no_reason_to_stop_waiting(autojump_clock, spawn):
    missing = {"provider": "acp", "provider_config": {"type": "acp", "command": ["no-such-agent"]}}
    async with spawn([missing], script=retry_for(200)) as run:
        end, seconds = await run("hi")
    assert (end.status, seconds) == ("completed", 200)


async def test_progress_with_nothing_to_show_ends_a_retry(autojump_clock, spawn):
    async def recover(agent):
        agent.emit(sdk.Retry("overloaded", "Busy.", 7), sdk.Progress())
        await trio.sleep(200)

    async with spawn([{"provider": "right"}], script=play(recover)) as run:
        end, seconds = await run("hi")
    assert (end.status, seconds) == ("completed", 200)


async def test_a_retry_that_succeeds_leaves_no_deadline(autojump_clock, spawn):
    async def recover(agent):
        agent.emit(sdk.Retry("overloaded", "Busy.", 7))
        agent.say("on")
        await trio.sleep(200)

    async with spawn([{"provider": "right"}]) as run:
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
        await trio.sleep(598)
        assert not (workspace / "stopped").exists()
        await trio.sleep(3)
        assert (workspace / "stopped").exists()


async def test_a_question_after_a_retry_may_wait_for_its_answer(autojump_clock, spawn):
    async def retry_and_ask(agent):
        agent.emit(sdk.Retry("overloaded", "Busy.", 7))
        with trio.move_on_after(200):
            await agent.host.ask(sdk.Ask("question", "Which?"))

    async with spawn([{"provider": "right"}]) as run:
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

    monkeypatch.setattr(TurnSnapshots, "begin", slow_snapshot)
    async with spawn(script=play(write, {"prompted": ""})) as run:
        await run(play(lambda agent: agent.tasks.start_soon(begin_and_die, agent)))
        await trio.sleep(20)
    assert not (workspace / "prompted").exists()


async def test_a_limit_of_seconds_leaves_out_the_wait_for_a_person(autojump_clock, spawn):
    async def ask_and_work_on(agent):
        await trio.sleep(20)
        with trio.move_on_after(500):
            await agent.host.ask(sdk.Ask("question", "Which?"))
        await trio.sleep_forever()

    async with spawn(limits={"seconds": 50}) as run:
        end, seconds = await run(play(ask_and_work_on))
    assert (end.error.kind, seconds) == ("limit", 550)


async def hold_up_the_runner(agent, database, seconds):
    """Another program locks the store, and the runner waits to commit what the provider has just said."""

    async def lock():
        with closing(sqlite3.connect(database, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await trio.sleep(seconds)

    await trio.sleep(1)
    trio.lowlevel.spawn_system_task(lock)
    await trio.sleep(1)
    agent.emit(p.Notice(code="retrying", message="Held up."))
    await trio.sleep(1)


async def answer_and_exit(agent, database):
    async def exit_soon():
        await trio.sleep(1)
        raise sdk.ProviderError("provider_exited", "Gone.")

    await hold_up_the_runner(agent, database, 10)
    agent.say("done")
    agent.tasks.start_soon(exit_soon)


async def test_a_retry_that_ends_while_the_store_is_locked_brings_no_fallback(autojump_clock, spawn, tmp_path):
    async def recover(agent):
        agent.emit(sdk.Retry("overloaded", "Busy.", 7))
        await hold_up_the_runner(agent, tmp_path / "home/hostler.db", 100)
        agent.say("on")

    async with spawn([{"provider": "right"}], script=play(recover)) as run:
        end, _ = await run("hi")
    assert end.status == "completed" and {notice.code for notice in run.notices} == {"retrying"}


async def test_a_provider_that_exits_after_its_answer_has_completed_the_turn(autojump_clock, spawn, tmp_path):
    async with spawn() as run:
        end, _ = await run(play(answer_and_exit, tmp_path / "home/hostler.db"))
    assert (end.status, run.notices[-1].code) == ("completed", "provider_failed")


async def test_a_conversation_that_is_lost_before_a_correction_is_asked_again(autojump_clock, spawn, tmp_path):
    def opening(agent):
        async def run(prompt):
            if (began := agent.workspace / "began").exists():
                agent.say('"asked again"' if prompt.text == "How late?" else '"told nothing"')
            else:
                began.touch()
                await answer_and_exit(agent, tmp_path / "home/hostler.db")

        if agent.launch.resume:
            raise sdk.ContinuationLost("Unknown.")
        agent.run = run

    async def no_problems(*_):
        return []

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SchemaChecker, "_ask", no_problems)  # Its child would need the real clock.
        async with spawn(opening=play(opening)) as run:
            end, _ = await run("How late?", output_schema={"type": "string"})
    assert end.output == "asked again"
