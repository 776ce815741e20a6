"""`client.spawn` and its sessions, on a real server."""

import threading

import anyio
import pytest
from hostler import protocol as p
from hostler import sdk
from hostler.client import Answer, TurnFailed

from tests.client.support import kill_server, on_both_loops
from tests.support.detached import end_workers
from tests.support.puppet import ask_to_run, fail, play, say, stall


async def statuses(client, session):
    events = (await client.events_read(session_id=session.id, after_seq=0)).events
    return [entry.event.status for entry in events if entry.event.type == "turn_completed"]


@on_both_loops
async def test_a_result_has_the_last_message_the_usage_and_the_changes(open_client, workspace, monkeypatch):
    def work(agent):
        agent.emit(p.MessageCompleted(item_id="1", text="Looking."), p.Usage(input_tokens=7, output_tokens=3))
        (agent.workspace / "a").write_text("1")
        agent.say("Done.")

    monkeypatch.chdir(workspace)
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=".", model="large")
        result = await session.run(play(work))
    assert (session.info.workspace, session.info.model) == (str(workspace), "large")
    assert (result.text, result.output, result.changed_paths) == ("Done.", None, ["a"])
    assert (result.session_id, result.usage.input_tokens, result.usage.output_tokens) == (session.id, 7, 3)


@on_both_loops
async def test_each_session_has_its_own_stream(open_client, workspace):
    texts = {}

    async def stream(session, word):
        events = [event async for event in session.stream(f"{word} {word}")]
        assert (events[0].type, events[-1].type) == ("user_message", "turn_completed")
        texts[word] = "".join(event.text for event in events if event.type == "message_delta")

    async with open_client() as client:
        first, second = [await client.spawn(provider="mock", workspace=workspace) for _ in range(2)]
        async with anyio.create_task_group() as tasks:
            for session, word in [(first, "a"), (first, "b"), (second, "c")]:
                tasks.start_soon(stream, session, word)
        assert texts == {word: f"echo: {word} {word}" for word in "abc"}

        # Nobody reads `notifications` in such a program, so nothing may collect there.
        other = (await client.session_spawn(agent_id=first.info.agent_id)).session
        assert (await anext(client.notifications)).session_id == other.session_id


@on_both_loops
async def test_a_failed_turn_raises_and_the_session_goes_on(open_client, workspace):
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace)
        with pytest.raises(TurnFailed, match="Out of credit") as failed:
            await session.run(play(fail, "rate_limit", "Out of credit"))
        assert failed.value.kind == "rate_limit"
        with pytest.raises(TurnFailed, match="interrupted") as failed:
            async for event in session.stream(play(stall)):
                if event.type == "message_completed":
                    await session.interrupt()
        assert (failed.value.kind, failed.value.result.text, event.type) == ("interrupted", "stalled", "turn_completed")
        assert (await session.run(play(say, "again"))).text == "again"


@on_both_loops
async def test_cancelling_a_run_interrupts_its_turn(open_client, workspace):
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(session.run, play(stall))
            async for entry in session.events():
                if entry.event.type == "message_completed":
                    break
            tasks.cancel_scope.cancel()
        await session.run(play(say, "next"))
        assert await statuses(client, session) == ["interrupted", "completed"]


@on_both_loops
async def test_approvals(open_client, workspace, caplog):
    async def ask_why(agent):
        answer = await agent.host.ask(sdk.Ask("command", "Run?"))
        agent.say(f"{answer.decision}: {answer.message}")

    async def allow(request):
        return request.command == "ls"

    def off_the_loop(request):
        return "deny" if threading.current_thread() is threading.main_thread() else "allow"

    async with open_client() as client:

        async def outcome(on_approval, prompt=None):
            async with await client.spawn(provider="left", workspace=workspace, on_approval=on_approval) as session:
                return (await session.run(prompt or play(ask_to_run, "ls"))).text

        assert await outcome(allow) == await outcome(off_the_loop) == "allow"
        assert await outcome(lambda request: Answer("deny", "Not today."), play(ask_why)) == "deny: Not today."
        assert await outcome(lambda request: 1 / 0) == await outcome(lambda request: "yes") == "deny"
        assert "ZeroDivisionError" in caplog.text and "not 'yes'" in caplog.text
        assert await outcome(lambda request: Answer("yes")) == "deny"
        assert await outcome(lambda request: Answer("allow", answers={"colour": ["Bay"]})) == "deny"
        assert "There is no question colour" in caplog.text
        assert (await outcome(None, play(ask_why))).startswith("deny: Nobody can be asked.")


async def test_a_limit_that_is_no_number_is_refused_and_removes_none(open_client, workspace):
    async with open_client() as client:
        with pytest.raises(ValueError, match="Out of range float"):
            await client.spawn(provider="left", workspace=workspace, limits={"seconds": float("nan")})
        session = await client.spawn(provider="left", workspace=workspace, limits={"seconds": 60})
        with pytest.raises(ValueError, match="Out of range float"):
            await client.session_update(session_id=session.id, patch={"limits": {"seconds": float("nan")}})
        assert (await client.session_read(session_id=session.id)).session.limits.seconds == 60


async def test_an_answer_can_add_the_suggested_rules(open_client, workspace):
    asked = []

    def always(request):
        asked.append(request.command)
        return Answer("allow", add_rules="session")

    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace, on_approval=always)
        for command in "touch a", "touch a b":
            assert (await session.run(play(ask_to_run, command))).text == "allow"
    assert asked == ["touch a"]


@on_both_loops
async def test_another_windows_approval_is_left_to_it_unless_there_is_a_handler(open_client, mock_config):
    async with open_client() as window, open_client() as client:
        session_id = (await window.session_spawn(config=mock_config(scenario="approval"))).session.session_id
        session = await client.resume(session_id)
        await window.turn_start(session_id=session_id, input=[p.TextInput(text="go")])
        async for entry in session.events():
            if entry.event.type == "approval_requested":
                break
        assert (await client.session_read(session_id=session_id)).pending_approvals == [entry.event]
        session = await client.resume(session_id, on_approval=lambda request: True)
        async for entry in session.events():
            if entry.event.type == "message_completed":
                break
        assert entry.event.text == "allowed"


async def test_closing_spares_a_session_that_another_window_has_detached(open_client, workspace, user_home, request):
    async def wait(agent):
        agent.say("waiting")
        await agent.wait_for_file("go")

    request.addfinalizer(lambda: end_workers(user_home / ".hostler"))
    async with open_client() as window, open_client() as client:
        async with await client.spawn(provider="left", workspace=workspace) as session:
            await window.session_update(session_id=session.id, patch={"detached": True})
            async for event in session.stream(play(wait)):
                if event.type == "message_completed":
                    break
        (workspace / "go").touch()
        async for entry in (await window.resume(session.id)).events():
            if entry.event.type == "turn_completed":
                break
    assert entry.event.status == "completed"


@on_both_loops
async def test_a_session_outlives_its_server(open_client, workspace):
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace)
        events = session.events()
        seen = [await anext(events)]
        with pytest.raises(TurnFailed, match="interrupted"):
            async for event in session.stream(play(stall)):
                if event.type == "message_completed":
                    kill_server()
        kill_server()
        last = await session.run(play(say, "back"))
        while not (seen[-1].turn_id == last.turn_id and seen[-1].event.type == "turn_completed"):
            seen.append(await anext(events))
        assert [entry.seq for entry in seen] == list(range(1, len(seen) + 1))
        assert await statuses(client, session) == ["interrupted", "completed"]


@on_both_loops
async def test_a_closed_or_deleted_session_ends_its_streams(open_client, workspace):
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace)
        with pytest.raises((p.HostlerError, TurnFailed)):
            async for event in session.stream(play(stall)):
                if event.type == "message_completed":
                    await client.session_delete(session_id=session.id)
        async with await client.spawn(provider="left", workspace=workspace) as session:
            await session.run(play(say, "hi"))
        assert (await client.session_read(session_id=session.id)).session.status == "stopped"
        with pytest.raises(p.HostlerError, match="The session is closed"):
            await session.run("more")
        assert (await (await client.resume(session.id)).run(play(say, "more"))).text == "more"


@on_both_loops
async def test_a_wrong_option_is_named(open_client, workspace):
    async with open_client() as client:
        with pytest.raises(p.HostlerError, match="/modle"):
            await client.spawn(provider="mock", workspace=workspace, modle="x")
