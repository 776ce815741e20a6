"""Real SIGKILLs, and several servers on one home."""

import pytest
import trio
from hostler.testing import Session, eventually

from tests.support.puppet import ask_in_mid_message, given, play


def waiting(session):
    turn = session.start(play(ask_in_mid_message))
    request = turn.wait("approval_requested")
    session.answered.add(request["approval_id"])
    return turn, request


@pytest.fixture
def window(start_server, session):
    """The same session, resumed in a second server."""
    window = Session(start_server(), session.info)
    window.resume()
    window.answered = session.answered
    return window


def test_after_sigkill_the_turn_is_closed_once_and_the_queue_runs_on_resume(server, session):
    turn, _ = waiting(session)
    queued = session.start("queued")
    server.kill()
    server.start()
    read = session.call("session/read")
    assert (read["session"]["status"], read["pending_approvals"]) == ("stopped", [])
    assert [e["event"]["type"] for e in session.journal() if e.get("turn_id") == queued.id] == ["user_message"]
    session.resume()
    assert given(queued.finish())["text"] == "queued"
    assert turn.finish(status="interrupted").one("approval_resolved")["decision"] == "cancelled"
    assert turn.text == "half"


@pytest.mark.parametrize("ending", ["stop", "terminate", "kill", "shutdown"])
def test_no_process_outlives_the_server(server, session, ending):
    async def start_a_daemon(agent):
        async with agent.spawn("sh", "-c", 'trap "" TERM HUP; (setsid sleep 300 &); echo up; sleep 300') as child:
            agent.say((await child.receive_line()).decode())
            await trio.sleep_forever()

    turn = session.start(play(start_a_daemon))
    turn.wait("message_completed", text="up")
    eventually(lambda: sum(process.name() == "sleep" for process in server.descendants()) == 2)
    if ending == "shutdown":
        server.call("shutdown")
    getattr(server, "stop" if ending == "shutdown" else ending)()
    assert ending == "kill" or turn.end["status"] == "interrupted"


def test_a_second_window_follows_prompts_and_interrupts(session, window):
    life = given(session.run("one"))["life"]
    assert given(window.run("two"))["life"] == life
    turn, _ = waiting(session)
    window.call("turn/interrupt")
    turn.finish(status="interrupted")
    window.turn(turn.id).finish(status="interrupted")


def test_of_two_answers_the_first_wins(session, window):
    turn, request = waiting(session)
    window.respond(request, "deny")
    late = session.error("approval/respond", approval_id=request["approval_id"], decision="allow")
    assert late["data"]["type"] == "already_resolved"
    assert turn.finish().one("approval_resolved")["decision"] == "deny"


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_another_window_takes_over(server, session, window, ending):
    before = given(session.run("one"))
    turn, _ = waiting(session)
    queued = window.start("queued")
    getattr(server, ending)()
    assert given(queued.finish())["resume"] == before["id"]
    window.turn(turn.id).finish(status="interrupted")


def test_a_window_that_only_looks_takes_nothing_over(start_server, server, session):
    onlooker = Session(start_server(), session.info)
    onlooker.call("events/subscribe", after_seq=0)
    turn, _ = waiting(session)
    server.kill()
    onlooker.wait("status_changed", status="stopped")
    assert onlooker.turn(turn.id).end["status"] == "interrupted"
    assert len(onlooker.of("provider_started")) == 1


def test_a_stop_or_a_delete_from_another_window_reaches_the_runner(session, window):
    turn, _ = waiting(session)
    window.call("session/stop")
    turn.finish(status="interrupted")
    assert session.call("session/read")["session"]["status"] == "stopped"
    waiting(session)
    window.call("session/delete")
    assert session.error("session/read")["data"]["type"] == "not_found"
