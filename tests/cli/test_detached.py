"""`hostler run --detach`, `attach`, `wait` and `stop`."""

import json
import os
import signal

import pytest
from hostler import protocol as p
from hostler.cli import parse
from hostler.cli.progress import Progress
from hostler.testing import eventually

from tests.cli.terminal import CTRL_C, CTRL_D
from tests.support.puppet import fail, play, plug_in

ALLOW = "[n]o:"


@pytest.fixture
def server(start_server, user, tmp_path):
    user.env |= plug_in(tmp_path / "plug-ins")
    return start_server(user.env)


async def held(agent, gate):
    agent.emit(p.MessageCompleted(item_id="first", text="begun"))
    await agent.wait_for_file(gate)
    agent.say("finished")


def ends(server, session_id):
    return [
        entry["event"]["status"] for entry in server.journal(session_id) if entry["event"]["type"] == "turn_completed"
    ]


def only_session(server):
    (session,) = server.call("session/list")["sessions"]
    return session["session_id"]


def test_an_approval_waits_through_every_way_of_leaving(user, server, mock_agent):
    mock_agent(scenario="approval")
    session_id = user.run("run", "--detach", "go").stdout.strip()
    waiting = user.start("wait")
    assert b"It waits for an answer: Run `touch mock.txt`?" in waiting.stderr.readline()

    peek = user.terminal("attach")
    peek.awaits(ALLOW)
    peek.press(CTRL_C)
    assert peek.exit_code() == 0
    assert f"Come back with `hostler attach {session_id[:8]}`" in peek.text
    closed = user.terminal("attach", session_id[:4])
    closed.awaits(ALLOW)
    closed.hang_up()

    chat = user.terminal("attach", session_id)
    chat.sees("> go\n")
    chat.enter("y", at=ALLOW)
    chat.sees("Allowed.\n\nallowed")
    assert waiting.stdout.read() == b"allowed\n" and waiting.wait() == 0

    chat.enter("typed here")
    chat.awaits(ALLOW)
    chat.press(CTRL_C)
    chat.sees("Interrupted.")
    chat.say("/new")
    chat.enter("/exit")
    chat.exit_code()
    assert only_session(server) == session_id
    assert ends(server, session_id) == ["completed", "interrupted"]


@pytest.mark.slow
def test_wait_gives_the_turns_exit_code_and_stop_ends_it(user, server, tmp_path):
    started = json.loads(user.run("run", "-d", "--json", "-p", "left", play(held, tmp_path / "never")).stdout)
    following = user.start("attach")
    assert following.stdout.readline() == b"begun\n"
    assert "is stopped" in user.run("stop", started["session_id"]).stderr
    assert following.wait() == 1
    assert user.json("wait", code=1) == started | {"status": "interrupted", "answer": "begun"}


@pytest.mark.slow
def test_what_signals_do_to_a_detached_turn(user, server, tmp_path):
    def begin(*args):
        process = user.start("run", "--no-stdin", "--resume", session_id, *args)
        assert process.stdout.readline() == b"begun\n"
        return process

    session_id = user.run("run", "-d", "-p", "left", play(fail, "auth")).stdout.strip()
    assert "The turn failed (auth)" in user.fails("wait")

    for number in signal.SIGINT, signal.SIGTERM:
        process = begin(play(held, tmp_path / "never"))
        os.killpg(process.pid, number)
        assert process.wait() == 128 + number
    eventually(lambda: ends(server, session_id) == ["failed", "interrupted", "interrupted"])

    process = begin(play(held, gate := tmp_path / "gate"))
    os.killpg(process.pid, signal.SIGHUP)
    assert process.wait() == -signal.SIGHUP
    for number in signal.SIGINT, signal.SIGTERM:
        following = user.start("attach")
        assert following.stdout.readline() == b"begun\n"
        os.killpg(following.pid, number)
        following.wait()
    gate.touch()
    assert user.run("wait").stdout == "finished\n"


@pytest.mark.slow
def test_a_detached_chat_is_left_in_mid_turn_and_looked_at_in_a_narrow_window(user, server, tmp_path):
    user.run("agent", "create", "-p", "left", f"provider_config.script={play(held, gate := tmp_path / 'gate')}")
    chat = user.terminal("run", "--detach")
    chat.enter("go")
    chat.sees("Esc interrupts, Ctrl-D leaves it running.")
    chat.press(CTRL_D)
    assert chat.exit_code() == 0 and "It goes on without you" in chat.text

    peek = user.terminal("attach", columns=44)
    peek.sees("Ctrl-C leaves it running.")
    peek.press(CTRL_C)
    assert peek.exit_code() == 0 and "Working" not in peek.text
    gate.touch()
    user.run("wait")
    assert ends(server, only_session(server)) == ["completed"]


def test_progress_follows_the_newest_prompt_through_a_queue_a_steer_and_an_import():
    prompt = p.UserMessage(input=[p.TextInput(text="go")])
    progress = Progress("s")
    for seq, (turn_id, event) in enumerate(
        [
            ("a", prompt),
            ("a", p.TurnStarted(provider="mock")),
            ("b", prompt),
            ("a", prompt),
            ("a", p.TurnCompleted(status="failed")),
            ("imported", prompt),
            ("imported", p.TurnStarted(provider="mock", imported=True)),
            ("imported", p.TurnCompleted(status="completed")),
            ("b", p.Notice(code="calls_refused", message="")),
            ("b", p.TurnCompleted(status="completed")),
            ("unprompted", p.TurnStarted(provider="mock")),
        ]
    ):
        progress.take(p.SessionEvent(session_id="s", seq=seq, time=p.timestamp(seq), turn_id=turn_id, event=event))
    assert (progress.turn.turn_id, progress.turn.exit_code, progress.open_turns) == ("b", 3, {"unprompted"})


def test_stop_takes_several_ids():
    assert parse(["stop", "aaaa", "--home", "h", "bbbb"]).words == ["aaaa", "bbbb"]
