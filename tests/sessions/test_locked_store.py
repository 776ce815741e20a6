"""Another process holds SQLite's write lock. Reads answer, and writes wait and go on."""

import sqlite3
from contextlib import closing, contextmanager

from hostler.testing import Session, eventually
from hostler.testing.session import as_input

from tests.support.puppet import given, play, stall


@contextmanager
def locked(server):
    with closing(sqlite3.connect(server.home / "hostler.db", timeout=60, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


async def speak_on_cue(agent):
    agent.say("before")
    await agent.wait_for_file("go")
    agent.say("during")
    (agent.workspace / "said").touch()


def test_reads_answer_and_turns_go_on_afterwards(server, session, left, workspace):
    other = server.spawn(left())
    running = session.start(play(speak_on_cue))
    running.wait("message_completed")
    with locked(server):
        (workspace / "go").touch()
        eventually((workspace / "said").exists)
        waiting = server.send("turn/start", session_id=other.id, input=as_input("sent meanwhile"))
        assert len(server.call("session/list")["sessions"]) == 2
        for each in (session, other):
            assert each.call("session/read")["session"]["session_id"] == each.id
            assert each.call("events/read")["events"]
    assert [event["text"] for event in running.finish().of("message_completed")] == ["before", "during"]
    assert given(other.turn(server.result(waiting)["turn_id"]).finish())["text"] == "sent meanwhile"


def test_a_dead_servers_turn_is_ended_once_the_lock_is_free(start_server, left):
    first, second = start_server(), start_server()
    turn = (session := first.spawn(left())).start(play(stall))
    turn.wait("message_completed")
    follower = Session(second, session.info)
    follower.call("events/subscribe", after_seq=0)
    with locked(second):
        first.kill()
        assert follower.call("session/read")["session"]["session_id"] == session.id
    follower.turn(turn.id).finish(status="interrupted")


def test_two_windows_updates_both_hold(server, start_server, left):
    session, other = server.spawn(left(), permissions={"mode": "ask"}), start_server()
    other.call("session/read", session_id=session.id)
    patches = {server: {"deny": [{"type": "web"}]}, other: {"mode": "read_only"}}
    with locked(server):
        sent = {
            each: each.send("session/update", session_id=session.id, patch={"permissions": patch})
            for each, patch in patches.items()
        }
        for each in sent:
            each.call("session/read", session_id=session.id)
    for each, request in sent.items():
        each.result(request)
    assert session.call("session/read")["session"]["permissions"] == patches[server] | patches[other]
