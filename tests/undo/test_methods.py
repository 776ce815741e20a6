"""Which turns and files a revert or a reapply takes, and who is told."""

import base64

import pytest

from tests.support.puppet import given, play, stall
from tests.support.worker import command, edit, pause, work


def notices(session):
    """What a client can tell of each turn from the journal."""
    events = (entry["event"] for entry in session.journal())
    return {e["reverted_turn_id"]: (e["code"], e.get("reverted_paths")) for e in events if "reverted_turn_id" in e}


def test_a_revert_undoes_the_turn_and_the_provider_is_told(server, session, user):
    user.write({"a": "old\n"})
    turn = session.run(work(edit("a", "new\n")))
    server.restart()
    (change,) = session.call("turn/diff", turn_id=turn.id)["changes"]
    assert change["kind"] == "update" and "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n" in change["diff"]
    sides = session.call("turn/file", turn_id=turn.id, path="a")
    assert [base64.b64decode(sides[side]) for side in ("before", "after")] == [b"old\n", b"new\n"]
    assert session.error("turn/file", turn_id=turn.id, path="../a")["data"]["type"] == "not_found"
    assert session.call("turn/revert", turn_id=turn.id)["paths"] == ["a"]
    assert user.files() == {"a": "old\n"}
    assert session.call("turn/revert", turn_id=turn.id)["paths"] == []
    assert "undone" in given(session.run("next"))["preamble"]
    assert session.call("turn/reapply", turn_id=turn.id)["paths"] == ["a"]
    assert user.files() == {"a": "new\n"}
    preamble = given(session.run("next"))["preamble"]
    assert "put back" in preamble and "undone" not in preamble


def test_undo_and_redo_walk_through_the_turns_that_changed_files(session, user):
    assert [session.error(f"turn/{name}")["data"]["type"] for name in ("diff", "revert", "reapply")] == [
        "not_found"
    ] * 3
    for prompt in (work(edit("a", "1")), "talk", work(edit("a", "2")), "/clear", "talk"):
        session.run(prompt)
    seen = []
    for method in ("revert", "revert", "reapply", "reapply"):
        session.call(f"turn/{method}")
        seen.append(user.files().get("a"))
    assert seen == ["1", None, "1", "2"]
    assert session.error("turn/reapply")["data"]["type"] == "not_found"


def test_a_rewind_is_all_or_nothing_and_one_redo_takes_it_back(session, user):
    turns = [session.run(work(command(f"echo {n} > p{n}; echo {n} >> log"))) for n in range(1, 5)]
    rewind = {"turn_id": turns[1].id, "later_turns": True}
    user.write({"p2": "mine"})
    files = user.files()
    for dry_run in (True, False):
        assert session.error("turn/revert", **rewind, dry_run=dry_run)["data"] == {"type": "conflict", "paths": ["p2"]}
    assert user.files() == files
    user.write({"p2": "2\n"})
    files = user.files()
    planned = session.call("turn/revert", **rewind, dry_run=True)
    assert planned == {"paths": ["log", "p2", "p3", "p4"], "turn_ids": [t.id for t in turns[1:]], "not_reverted": []}
    assert user.files() == files and notices(session) == {}
    assert session.call("turn/revert", **rewind) == planned
    assert user.files() == {"p1": "1\n", "log": "1\n"}
    assert session.call("turn/reapply") == planned
    assert user.files() == files


def test_a_rewind_does_not_lose_an_edit_between_its_turns(session, user):
    first = session.run(work(edit("a", "1")))
    user.write({"a": "mine"})
    session.run(work(command("echo 2 >> a")))
    assert session.error("turn/revert", turn_id=first.id, later_turns=True)["data"]["paths"] == ["a"]


def test_files_are_reverted_and_reapplied_one_at_a_time(session, user):
    turn = session.run(work(command("mkdir new; touch a new/b c")))
    assert session.error("turn/revert", paths=["a", "d"])["data"]["type"] == "not_found"
    session.call("turn/revert", paths=["new/b"])
    assert notices(session) == {turn.id: ("turn_reverted", ["new/b"])}
    assert not (user.workspace / "new").exists()
    assert given(session.run("next"))["preamble"].split("```")[1].split() == ["new/b"]
    assert session.call("turn/revert")["paths"] == ["a", "c"]
    assert notices(session) == {turn.id: ("turn_reverted", None)}
    assert session.call("turn/reapply")["paths"] == ["a", "c"]
    assert notices(session) == {turn.id: ("turn_reapplied", ["new/b"])}
    assert session.call("turn/reapply", turn_id=turn.id)["paths"] == ["new/b"]
    assert notices(session) == {turn.id: ("turn_reapplied", None)}


def test_a_reapply_overwrites_no_later_work(session, user):
    session.run(work(edit("a", "agent")))
    session.call("turn/revert")
    user.write({"a": "mine"})
    assert session.error("turn/reapply")["data"] == {"type": "conflict", "paths": ["a"]}
    assert user.files() == {"a": "mine"}


def test_a_revert_does_not_overtake_a_prompt(server, session):
    turn = session.run(work(edit("a", "1")))
    server.send("turn/start", session_id=session.id, input=[{"type": "text", "text": play(stall)}])
    assert "is running" in session.error("turn/revert", turn_id=turn.id)["message"]


def test_an_interrupted_turn_has_its_diff(session, user):
    turn = session.start(work(command("touch a", then=pause(user.gate()))))
    turn.wait("message_completed")
    assert session.error("turn/diff", turn_id=turn.id)["data"]["type"] == "conflict"
    session.call("turn/interrupt")
    assert turn.finish(status="interrupted").end["changed_paths"] == ["a"]


def test_a_turn_without_a_snapshot_gets_one_notice_and_is_not_skipped(session, user):
    first = session.run(work(edit("a", "1")))
    user.sh("truncate -s 1025M huge")
    turns = [session.run(work(edit("b", "2"))), session.run("talk")]
    assert len(session.of("notice", code="snapshot_skipped")) == 1
    for method, params in [
        ("diff", {"turn_id": turns[0].id}),
        ("revert", {}),
        ("revert", {"turn_id": first.id, "later_turns": True}),
    ]:
        error = session.error(f"turn/{method}", **params)
        assert error["data"]["type"] == "unsupported" and "1,024 MiB" in error["message"]
    user.sh("rm huge")
    assert session.run(work(edit("c", "3"))).end["changed_paths"] == ["c"]


def test_a_revert_is_told_to_those_who_know_of_the_turn(spawn):
    session = spawn(provider="left")
    session.call("turn/revert", turn_id=session.run(work(edit("a", "1"))).id)
    assert "undone" in given(session.fork().run("in a fork"))["preamble"]
    assert "undone" in given(session.run("next"))["preamble"]
    assert given(session.fork().run("in a later fork"))["preamble"] == ""
    session.run("/clear")
    assert given(session.run("afresh"))["preamble"] == ""


@pytest.mark.parametrize("fork_first", [True, False])
def test_a_fork_knows_what_was_reverted_and_outlives_its_original(session, user, fork_first):
    first, second, third = (session.run(work(edit(name, "1"))) for name in "abc")
    fork = session.fork(before_turn_id=third.id) if fork_first else None
    session.call("turn/revert", turn_id=second.id)
    fork = fork or session.fork(before_turn_id=third.id)
    session.call("session/delete")
    assert notices(fork) == {second.id: ("turn_reverted", None)}
    assert fork.call("turn/diff")["changes"][0]["path"] == "a"
    assert fork.call("turn/revert")["turn_ids"] == [first.id]
    assert [fork.call("turn/reapply")["paths"] for _ in range(2)] == [["a"], ["b"]]
    assert user.files() == dict.fromkeys("abc", "1")
