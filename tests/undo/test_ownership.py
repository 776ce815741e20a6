"""A turn owns only what it did."""

import fcntl
import os

import pytest
import trio
from hostler import protocol as p
from hostler import sdk

from tests.support.puppet import play, write
from tests.support.worker import approval, command, edit, pause, work
from tests.undo.user import MOMENT, diff_of


def test_what_the_user_saves_while_an_approval_waits_stays(session, user):
    user.write({"README.md": "old"})
    turn = session.start(work(approval, command("echo made > made")))
    with user.during_approval(turn):
        user.write({"README.md": "mine", "notes.md": "notes"})
    assert turn.finish().end["changed_paths"] == ["made"]
    assert diff_of(turn) == (["made"], ["README.md", "notes.md"])
    assert session.call("turn/revert") == {"paths": ["made"], "turn_ids": [turn.id], "not_reverted": []}
    assert user.files() == {"README.md": "mine", "notes.md": "notes"}


def test_tools_that_run_while_another_tools_approval_waits_are_the_turns(session, user):
    gate = user.gate()

    async def in_parallel(agent):
        agent.emit(p.ToolStarted(item_id="asks", kind="command", title="asks"))
        async with trio.open_nursery() as tools:
            tools.start_soon(agent.host.ask, sdk.Ask("command", "Run?", item_id="asks"))
            for step in (pause(gate), command("echo made > made"), edit("edited", "1")):
                await step(agent)
            agent.say("ran")
        agent.emit(p.ToolCompleted(item_id="asks", status="completed"))

    turn = session.start(work(in_parallel))
    session.server.wait(lambda: turn.unanswered, "an approval")
    with user.during(turn, gate):
        user.write({"early": "mine"})
    turn.wait("message_completed", text="ran")
    with user.during_approval(turn):
        user.write({"late": "mine"})
    assert diff_of(turn.finish()) == (["edited", "made"], ["early", "late"])


@pytest.mark.parametrize("files", [0, 3000], ids=["small", "too large to walk again at the end"])
def test_what_the_user_does_while_the_model_thinks_stays(session, user, files):
    others = {f"others/{number}": "" for number in range(files)}
    user.write({"a/gone": "", "b/old": "moved"} | others)
    before, after = user.gate(), user.gate()
    turn = session.start(work(pause(before), command("echo 1 > made"), edit("new/edited", "1"), pause(after)))
    with user.during(turn, before):
        user.sh("rm a/gone; echo mine > early")
    with user.during(turn, after):
        user.sh("mv b c; echo mine > a/late")
    assert diff_of(turn.finish()) == (["made", "new/edited"], ["a/gone", "a/late", "b/old", "c/old", "early"])
    session.call("turn/revert")
    assert user.files() == {"early": "mine\n", "a/late": "mine\n", "c/old": "moved"} | others
    assert not (user.workspace / "new").exists()


def test_a_reported_save_during_a_command_stays(session, user, start_server, tmp_path):
    (tmp_path / "link").symlink_to(user.workspace)
    user.write({"old/a": "a"})
    gate = user.gate()
    turn = session.start(work(command("echo 1 > made", then=pause(gate))))
    with user.during(turn, gate):
        user.sh("echo mine > mine; mv old new; touch made")
        paths = [str(tmp_path / "link" / name) for name in ("mine", "old", "new")]
        start_server().call("workspace/saved", paths=paths)
    assert diff_of(turn.finish()) == (["made"], ["mine", "new/a", "old/a"])
    session.call("turn/revert")
    assert user.files() == {"mine": "mine\n", "new/a": "a"}


def test_a_save_that_changes_nothing_is_no_conflict(server, session, user):
    turn = session.start(work(edit("a", "agent"), approval, approval))
    with user.during_approval(turn):
        pass
    with user.during_approval(turn):
        user.write({"a": "agent"})
        server.call("workspace/saved", paths=[str(user.workspace / "a")])
    assert diff_of(turn.finish()) == (["a"], [])


@pytest.mark.parametrize("user_first", [True, False])
def test_a_file_that_both_changed_is_a_conflict_and_the_rest_can_be_reverted(session, user, user_first):
    user.write({"both": "old"})
    steps = [approval, edit("both", "agent")]
    turn = session.start(work(edit("other", "agent"), *(steps if user_first else reversed(steps))))
    with user.during_approval(turn):
        user.write({"both": "mine"})
    assert diff_of(turn.finish()) == (["both", "other"], ["both"])
    files = user.files()
    assert session.error("turn/revert")["data"] == {"type": "conflict", "paths": ["both"]}
    assert user.files() == files
    assert session.call("turn/revert", paths=["other"])["paths"] == ["other"]
    assert user.files() == {"both": files["both"]}


@pytest.mark.parametrize("waits_in", ["an approval", "a command"])
def test_an_edit_of_another_session_is_only_that_sessions(spawn, start_server, user, waits_in):
    gate = user.gate()
    waiting = spawn().start(work(approval if waits_in == "an approval" else command("true", then=pause(gate))))
    other = spawn(on=start_server())
    with user.during_approval(waiting) if waits_in == "an approval" else user.during(waiting, gate):
        first, second = other.run(work(edit("b.txt", "b"))), other.run(work(edit("c.txt", "c")))
        assert other.call("turn/revert", turn_id=first.id)["paths"] == ["b.txt"]
    assert diff_of(waiting.finish()) == ([], ["b.txt", "c.txt"])
    assert diff_of(second) == (["c.txt"], [])
    assert user.files() == {"c.txt": "c"}


def test_a_change_during_the_commands_of_two_sessions_is_reverted_by_neither(spawn, user):
    (user.workspace / "web").mkdir()
    gate = user.gate()
    outer = spawn().start(work(command("true", then=pause(gate))))
    with user.during(outer, gate):
        inner = spawn(user.workspace / "web").run(work(command("echo 1 > a")))
    assert (diff_of(outer.finish()), diff_of(inner)) == ((["web/a"], ["web/a"]), (["a"], ["a"]))
    assert {turn.session.error("turn/revert")["data"]["type"] for turn in (outer, inner)} == {"conflict"}


def test_a_provider_that_reports_no_tools_owns_what_nobody_claims(server, spawn, user):
    gate = user.gate()

    async def scenario(agent):
        write(agent, {"made": "agent"})
        await pause(gate)(agent)

    turn = spawn(provider="left").start(play(scenario))
    with user.during(turn, gate):
        user.write({"mine": "mine"})
        server.call("workspace/saved", paths=[str(user.workspace / "mine")])
        spawn().run(work(command("echo 1 > theirs")))
    assert diff_of(turn.finish()) == (["made"], ["mine", "theirs"])


def test_a_command_that_is_reported_after_it_ran_is_the_turns(session):
    def scenario(agent):
        write(agent, {"made": "agent"})
        agent.emit(
            p.ToolStarted(item_id="1", kind="command", title="fast"), p.ToolCompleted(item_id="1", status="failed")
        )

    assert diff_of(session.run(play(scenario))) == (["made"], [])


@pytest.mark.parametrize("first", ["a command", "an edit"])
def test_a_removal_is_the_turns_though_an_edit_in_its_folder_follows_at_once(server, session, user, first):
    user.write({"a": "a", "old/b": "b"})
    before, started, done = user.files(), user.gate(), user.gate()

    async def remove_by_edit(agent):
        agent.emit(p.ToolStarted(item_id="1", kind="edit", title="a"))
        (agent.workspace / "a").unlink()
        changes = [p.FileChange(path="a", kind="delete", diff="")]
        agent.emit(p.ToolCompleted(item_id="1", status="completed", changes=changes))

    async def moment(agent):
        await trio.sleep(MOMENT)

    steps = [command("rm a; mv old new"), moment, edit("new/c", "c")] if first == "a command" else [remove_by_edit]
    turn = session.start(work(pause(started), *steps, moment, edit("d", "d"), pause(done)))
    turn.wait("message_completed")
    # No snapshot comes between the tools, as in a workspace that takes long to walk.
    shadow = os.open(next(server.home.glob("snapshots/*")), os.O_RDONLY)
    fcntl.flock(shadow, fcntl.LOCK_EX)
    started.touch()
    turn.wait("message_completed", text=done.name)
    os.close(shadow)
    done.touch()
    assert diff_of(turn.finish())[1] == []
    session.call("turn/revert")
    assert user.files() == before


def test_an_edit_between_turns_is_in_neither(session, user):
    first = session.run("one")
    with user.in_a_moment():
        user.write({"mine": "mine"})
    assert (diff_of(first), diff_of(session.run(work(command("touch a"))))) == (([], []), (["a"], []))


def test_a_saved_path_must_be_absolute(server):
    assert server.error("workspace/saved", paths=["relative"])["code"] == -32602
    assert server.call("workspace/saved", paths=["/no/such/file"]) == {}
