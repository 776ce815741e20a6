"""A turn's diff and its revert. tests/workspace covers the kinds of file."""

import base64
import subprocess

from tests.support.puppet import ask_to_run, given, play, stall, write

EDIT = play(write, {"a.txt": "new\n"})


def git(workspace, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, cwd=workspace, check=True, capture_output=True).stdout


def test_a_revert_undoes_the_turn_and_the_provider_is_told(server, session, workspace):
    (workspace / "a.txt").write_text("old\n")
    turn = session.run(EDIT)
    assert turn.end["changed_paths"] == ["a.txt"]
    server.restart()
    (change,) = session.call("turn/diff", turn_id=turn.id)["changes"]
    assert change["kind"] == "update" and "-old\n+new\n" in change["diff"]
    sides = session.call("turn/file", turn_id=turn.id, path="a.txt")
    assert [base64.b64decode(sides[side]) for side in ("before", "after")] == [b"old\n", b"new\n"]
    assert session.call("turn/revert", turn_id=turn.id)["paths"] == ["a.txt"]
    assert (workspace / "a.txt").read_text() == "old\n"
    assert "undone" in given(session.run("next"))["preamble"]


def test_an_edit_between_turns_is_in_neither(session, workspace):
    first = session.run("one")
    (workspace / "mine.txt").write_text("mine")
    second = session.run(EDIT)
    assert session.call("turn/diff", turn_id=first.id)["changes"] == []
    assert second.end["changed_paths"] == ["a.txt"]


def test_a_later_edit_and_commit_are_never_overwritten(session, workspace):
    git(workspace, "init")
    turn = session.run(EDIT)
    (workspace / "a.txt").write_text("mine\n")
    git(workspace, "add", ".")
    git(workspace, "commit", "-m", "Mine")
    head = git(workspace, "rev-parse", "HEAD")
    assert session.error("turn/revert", turn_id=turn.id)["data"] == {"type": "conflict", "paths": ["a.txt"]}
    assert (workspace / "a.txt").read_text() == "mine\n" and git(workspace, "rev-parse", "HEAD") == head


def test_a_turn_beside_another_is_not_reverted(server, session, workspace):
    other = server.spawn(agent_id=session.agent_id)
    beside = other.start(play(ask_to_run))
    beside.wait("approval_requested")
    turn = session.run(EDIT)
    assert other.error("turn/diff", turn_id=beside.id)["data"]["type"] == "conflict"
    beside.finish("allow")
    assert "at the same time" in session.error("turn/revert", turn_id=turn.id)["message"]
    assert (workspace / "a.txt").exists()


def test_a_revert_does_not_overtake_a_prompt(server, session):
    turn = session.run(EDIT)
    server.send("turn/start", session_id=session.id, input=[{"type": "text", "text": play(stall)}])
    assert "is running" in session.error("turn/revert", turn_id=turn.id)["message"]


def test_an_interrupted_turn_has_its_diff(session):
    async def edit_and_stall(agent):
        write(agent, {"a.txt": "new\n"})
        await stall(agent)

    turn = session.start(play(edit_and_stall))
    turn.wait("message_completed")
    session.call("turn/interrupt")
    assert turn.finish(status="interrupted").end["changed_paths"] == ["a.txt"]


def test_a_workspace_past_the_limit_gets_one_notice_and_its_turns(server, left, workspace):
    with (workspace / "huge").open("wb") as huge:
        huge.truncate(2**30 + 1)
    session = server.spawn(left())
    turns = [session.run(EDIT), session.run("two")]
    assert len(session.of("notice", code="snapshot_skipped")) == 1
    assert session.error("turn/diff", turn_id=turns[0].id)["data"]["type"] == "unsupported"


def test_a_revert_is_told_to_those_who_know_of_the_turn(session):
    session.call("turn/revert", turn_id=session.run(EDIT).id)
    assert "undone" in given(session.fork().run("in a fork"))["preamble"]
    assert "undone" in given(session.run("next"))["preamble"]
    assert given(session.fork().run("in a later fork"))["preamble"] == ""
    session.run("/clear")
    assert given(session.run("afresh"))["preamble"] == ""
