"""`/clear`, lost continuations, the idle stop and forks."""

import pytest
import trio
from hostler import sdk
from hostler.testing.waiting import eventually

from tests.support.puppet import emit, fail, given, play, stall


def lose_on_resume(agent):
    if agent.launch.resume:
        raise sdk.ContinuationLost("No such conversation.")


def test_clear_drops_the_continuation_and_no_handoff_follows(session):
    before = given(session.run("apple"))
    assert session.run("/clear").one("notice")["code"] == "context_cleared"
    after = given(session.run("banana"))
    assert (after["resume"], after["preamble"]) == (None, "") and after["id"] != before["id"]
    assert session.journal()[0]["seq"] == 1 and len(session.of("user_message")) == 3


@pytest.mark.parametrize("where", ["opening", "script"])
def test_a_lost_continuation_is_replaced_once_with_a_handoff(server, left, where):
    session = server.spawn(left(**{where: play(lose_on_resume)}))
    before = given(session.run("apple"))
    session.call("session/stop")
    after = given(session.run("banana"))
    assert after["id"] != before["id"] and "User: apple" in after["preamble"]
    assert given(session.run("cherry"))["life"] == after["life"]
    assert len(session.of("notice", code="context_lost")) == 1


def test_a_provider_that_always_loses_it_does_not_loop(server, left):
    def lose(agent):
        raise sdk.ContinuationLost("Gone.")

    session = server.spawn(left(script=play(lose)))
    assert "Gone" in session.run("hi", status="failed").end["error"]["message"]
    assert len(session.of("provider_started")) == 2


def test_a_continuation_that_never_had_a_turn_is_replaced_in_silence(server, left):
    session = server.spawn(left(opening=play(lose_on_resume)))
    session.wait("provider_started")
    session.call("session/stop")
    assert given(session.run("hi"))["resume"] is None and not session.of("notice")


def test_a_passing_failure_keeps_the_continuation(session):
    before = given(session.run("apple"))
    session.run(play(fail, "provider_exited"), status="failed")
    assert given(session.run("banana"))["resume"] == before["id"]


def test_the_idle_stop_goes_unnoticed_and_spares_background_work(start_server, left, workspace):
    async def mark_the_stop(agent):
        try:
            await trio.sleep_forever()
        finally:
            (agent.workspace / agent.life).touch()

    server = start_server({"HOSTLER_IDLE_SECONDS": "0.2"})
    opening = play(lambda agent: agent.tasks.start_soon(mark_the_stop, agent))
    busy = server.spawn(left(script=play(emit, sdk.KeepAlive(True))))
    working = given(busy.run("work"))
    idle = server.spawn(left(opening=opening))
    before = given(idle.run("apple"))
    eventually((workspace / before["life"]).exists)
    after = given(idle.run("banana"))
    assert (after["resume"], after["preamble"]) == (before["id"], "") and not idle.of("notice")
    assert given(busy.run("still there?"))["life"] == working["life"]


def test_a_native_fork_rewinds_to_a_checkpoint(session):
    first = given(session.run("apple"))
    second = session.run("banana")
    fork = session.fork(before_turn_id=second.id)
    asked_again = given(fork.run("cherry"))
    assert (asked_again["fork"], asked_again["preamble"]) == ({"continuation": first["id"], "checkpoint": "apple"}, "")
    assert [event["input"][0]["text"] for event in fork.of("user_message")] == ["apple", "cherry"]
    assert given(session.run("date"))["life"] == first["life"]


def test_a_fork_to_another_provider_is_by_handoff(session):
    session.run("apple")
    second = session.run("banana")
    forked = given(session.fork(override={"provider": "right"}, before_turn_id=second.id).run("cherry"))
    assert forked["fork"] is None and "apple" in forked["preamble"] and "banana" not in forked["preamble"]


def test_a_fork_before_the_first_turn_knows_nothing(session):
    first = session.run("apple")
    forked = given(session.fork(before_turn_id=first.id).run("banana"))
    assert (forked["fork"], forked["preamble"]) == (None, "")


def test_a_fork_in_a_turn_takes_the_finished_turns(session):
    session.run("apple")
    session.start(play(stall)).wait("message_completed")
    fork = session.fork()
    assert given(fork.run("banana"))["fork"]["checkpoint"] == "apple"
    assert not fork.of("message_completed", text="stalled")


def test_a_fork_after_a_visit_to_the_terminal_takes_the_whole_conversation(session):
    first = given(session.run("apple"))
    assert session.call("session/launch")["argv"] == ["puppet", first["id"]]
    assert given(session.fork().run("banana"))["fork"] == {"continuation": first["id"], "checkpoint": None}


def test_a_fork_of_a_whole_conversation_is_not_handed_over_as_well(session):
    session.run("apple")
    session.run(play(fail, "other"), status="failed")
    session.call("session/launch")
    fork = session.fork()
    fork.wait("provider_started")
    for forked in (given(fork.fork().run("banana")), given(fork.run("banana"))):
        assert forked["fork"]["checkpoint"] is None
        assert "User: apple" not in forked["preamble"] and "This turn failed" in forked["preamble"]


def test_the_archive_has_a_forks_copied_turns_and_a_turn_that_crashed(server, session):
    session.run("apple")
    fork = session.fork(before_turn_id=session.run("banana").id)
    fork.start(play(stall)).wait("message_completed")
    server.kill()
    server.start()
    fork.resume()
    archive = (server.home / "sessions" / fork.id / "conversations" / f"{fork.id}.md").read_text()
    assert "apple" in archive and "banana" not in archive
    assert "stalled" in archive and archive.count("- status: interrupted") == 1
