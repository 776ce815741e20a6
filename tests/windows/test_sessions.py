"""Servers that are killed, that share a home, and that leave their sessions to workers."""

import json
import sys

import pytest
from hostler import sdk
from hostler.testing import Server, Session, eventually
from hostler.testing.processes import expect_gone, is_alive

from tests.store.homes import FORMATS, unpack
from tests.support.detached import end_workers, worker_of
from tests.support.puppet import ask_to_run, given, play, plug_in, say


@pytest.fixture
def windows(start_server, tmp_path, user_home):
    """Starts servers that have the puppet."""
    env = plug_in(tmp_path / "plug-ins")
    yield lambda: start_server(env)
    end_workers(user_home / ".hostler")


@pytest.fixture
def left(workspace):
    return {"workspace": str(workspace), "provider": "left"}


def follow(server, session):
    other = Session(server, session.info)
    other.resume()
    return other


async def run_a_child(agent):
    code = "import time; print('up', flush=True); time.sleep(600)"
    async with agent.launch.spawn([sys.executable, "-c", code], env=agent.launch.env, cwd=agent.workspace) as child:
        agent.say((await child.receive_line()).decode())
        await child.wait()


def test_two_windows_share_a_session_and_one_takes_over_from_a_killed_other(windows, left):
    first, second = windows(), windows()
    session = first.spawn(left)
    turn = session.start(play(ask_to_run))
    request = turn.wait("approval_requested")
    there = follow(second, session)
    there.respond(request, "allow")
    turn.wait("approval_resolved")
    assert turn.finish().text == "allow"

    running = there.start(play(run_a_child))
    queued = there.start(play(say, "after"))
    running.wait("message_completed")
    assert first.provider_processes() and not second.provider_processes()
    first.kill()  # It fails if any process is left.
    running.finish(status="interrupted")
    assert queued.finish().text == "after"


def test_a_detached_turn_outlives_its_server_and_its_worker_ends_at_a_stop(windows, left):
    first = windows()
    session = first.spawn(left, detached=True)
    turn = session.start(play(ask_to_run))
    request = turn.wait("approval_requested")
    worker = worker_of(session)
    first.kill()
    assert is_alive(worker)

    there = follow(windows(), session)
    there.respond(request, "allow")
    there.wait("turn_completed", status="completed")
    there.start(play(run_a_child)).wait("message_completed")
    tree = [worker_of(there), *worker_of(there).children(recursive=True)]
    there.call("session/delete")
    expect_gone(tree)
    eventually(lambda: not (first.home / "sessions" / session.id).exists(), "the session's folder to go")


def test_a_killed_worker_takes_its_provider_with_it_and_is_replaced(windows, left):
    session = windows().spawn(left, detached=True)
    turn = session.start(play(run_a_child))
    turn.wait("message_completed")
    worker = worker_of(session)
    tree = worker.children(recursive=True)
    worker.kill()
    expect_gone(tree)
    turn.finish(status="interrupted")
    assert session.run(play(say, "again")).text == "again"


def test_an_agents_variables_have_no_letter_case(start_server, tmp_path, left):
    def show(agent):
        env = agent.launch.env
        agent.say(json.dumps([env.get("REPLACED"), env.get("REMOVED"), str(sdk.home_in(env))]))

    server = start_server(plug_in(tmp_path / "plug-ins") | {"Replaced": "old", "Removed": "old"})
    session = server.spawn(left | {"env": {"replaced": "new", "UserProfile": r"C:\other"}, "unset_env": ["removed"]})
    assert json.loads(session.run(play(show)).text) == ["new", None, r"C:\other"]


def test_isolation_is_refused_with_the_way_to_linux(server, mock_config):
    message = server.error("session/spawn", config=mock_config() | {"isolation": {"type": "bubblewrap"}})["message"]
    assert "WSL" in message and "ssh" in message


def test_a_schema_that_takes_for_ever_costs_only_its_answer(windows, left):
    session = windows().spawn(left)
    schema = {"type": "object", "properties": {"a": {"type": "string", "pattern": "^(a+)+$"}}}
    slow = json.dumps({"a": "a" * 60 + "b"})
    assert "took too long" in session.start(play(say, slow), output_schema=schema).finish().text
    assert session.start(play(say, '{"a": "aa"}'), output_schema=schema).finish().end["output"] == {"a": "aa"}


def test_a_home_of_the_first_format_opens_and_goes_on(tmp_path):
    root = tmp_path / "root"
    unpack(FORMATS / "1.zip", root)
    facts = json.loads((root / "facts.json").read_text(encoding="utf-8"))
    with Server(root / "home", plug_in(tmp_path / "plug-ins")) as server:
        crashed, switched = Session(server, facts["crashed"]), Session(server, facts["switched"])
        assert [each["seq"] for each in crashed.journal()[: len(facts["seen"])]] == [
            each["seq"] for each in facts["seen"]
        ]
        crashed.resume()
        assert crashed.turn(facts["running_turn"]).finish(status="interrupted").text == "half"
        assert given(crashed.turn(facts["queued_turn"]).finish())["text"] == "queued"
        assert given(switched.run("more"))["text"] == "more"
