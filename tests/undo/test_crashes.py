"""A turn or a revert whose server was killed."""

import pytest
from hostler.testing.waiting import eventually

from tests.support.worker import command, edit, kill_server_at_rename, pause, unreported_command, work
from tests.undo.user import diff_of, kill_during


@pytest.mark.parametrize("in_a_command", [True, False])
def test_a_crashed_turn_is_undone_but_not_what_the_user_did_since(server, session, user, in_a_command):
    user.write({"README": "fine"})
    session.run(work(edit("good.txt", "good")))
    stall = pause(user.gate())
    steps = [command("echo broken > README", then=stall)] if in_a_command else [edit("README", "broken"), stall]
    turn = session.start(work(*steps))
    kill_during(turn)
    with user.in_a_moment():
        user.write({"mine": "mine"})
    server.restart()
    result = session.call("turn/revert")
    assert (result["turn_ids"], result["paths"]) == ([turn.id], ["README"])
    assert ["crashed" in each["reason"] for each in result["not_reverted"]] == [True] * in_a_command
    assert user.files() == {"README": "fine", "good.txt": "good", "mine": "mine"}
    ends = [entry["event"] for entry in session.journal() if entry["event"]["type"] == "turn_completed"]
    assert ends[-1] == {"type": "turn_completed", "status": "interrupted", "changed_paths": ["README"]}
    assert diff_of(turn) == (["README"], [])


def test_a_file_of_a_crashed_turn_that_the_user_has_changed_since_is_a_conflict(server, session, user):
    session.run(work(edit("good.txt", "good")))
    kill_during(session.start(work(edit("README", "broken"), pause(user.gate()))))
    with user.in_a_moment():
        user.write({"README": "mended"})
    server.restart()
    assert session.error("turn/revert")["data"] == {"type": "conflict", "paths": ["README"]}


def test_a_crashed_turn_whose_tool_was_never_reported_is_not_skipped(server, session, user):
    session.run(work(edit("good.txt", "good")))
    turn = session.start(work(unreported_command("echo broken > README"), pause(user.gate())))
    kill_during(turn)
    server.restart()
    result = session.call("turn/revert")
    assert (result["turn_ids"], result["paths"]) == ([turn.id], [])
    assert "crashed" in result["not_reverted"][0]["reason"]
    assert diff_of(turn) == ([], ["README"])


@pytest.mark.parametrize("rename", [1, 3, 5])
def test_a_killed_revert_is_finished_at_the_next_start(server, session, user, rename):
    user.write(dict.fromkeys("abc", "old"))
    turn = session.run(work(command("echo new | tee a b d; rm c"), kill_server_at_rename(rename)))
    server.send("turn/revert", session_id=session.id)
    server.process.wait()
    server.kill()
    user.write({"b": "mine"})
    server.restart()
    server.call("session/list")
    eventually(lambda: user.files() == {"a": "old", "b": "mine", "c": "old"})
    assert session.call("turn/reapply", paths=["a", "c", "d"])["turn_ids"] == [turn.id]
    assert user.files() == {"a": "new\n", "b": "mine", "d": "new\n"}
