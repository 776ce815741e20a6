"""Forks, children, checks and deletion."""

import shutil
from pathlib import Path
from uuid import uuid4

import pytest
from hostler.testing.processes import command_line, expect_gone
from hostler.testing.waiting import eventually

from tests.support.puppet import given
from tests.worktrees.steps import changed, refusal, run


def test_a_fork_with_a_worktree_leaves_the_workspace_alone(server, user, workspace, inside):
    source = server.spawn({"workspace": str(workspace), "provider": "worker", "worktree": {"setup": "echo ready"}})
    run(source, "echo 1 > a")
    fork = source.fork(worktree=True)
    assert fork.wait("notice", code="worktree_setup")["message"].endswith("ready")
    run(fork, "echo 2 > a")
    assert fork.call("turn/revert")["paths"] == ["a"] and inside(fork).files() == {"a": "1\n"}
    assert refusal(fork, "turn/revert") == ("unsupported", None) and user.files() == {"a": "1\n"}
    source.call("turn/revert")
    assert sum(each["event"].get("code") == "turn_reverted" for each in fork.journal()) == 1


def test_a_copy_of_a_worktree_carries_its_work_and_its_commits(spawn, user, inside):
    user.commit({"a": "0\n", "b": "0\n", "c": "0\n"})
    source = spawn()
    run(source, "echo 1 > a")
    source.call("session/apply")
    run(source, "echo 1 > b; rm c; git commit -qam first")
    fork = source.fork(worktree=True)
    run(fork, "echo 2 > a; git commit -qam second")
    assert inside(source).files() == {"a": "1\n", "b": "1\n"}
    source.call("session/delete", discard=True)
    assert inside(fork).sh("git log --format=%s").split() == ["second", "first", "work"]
    assert fork.call("session/apply")["paths"] == ["a", "b", "c"]
    assert user.files() == {"a": "2\n", "b": "1\n"}


def test_forks_and_children_share_it_and_the_last_one_takes_it_along(server, spawn, user, tmp_path):
    shadows = set(server.home.glob("snapshots/*"))
    first = spawn()
    fork, child = first.fork(), server.spawn(parent_session_id=first.id)
    assert first.info["worktree"] == fork.info["worktree"] == child.info["worktree"]
    run(child, "touch a")
    (tmp_path / "other").mkdir()
    server.call("config/update", agent_id=first.agent_id, patch={"workspace": str(tmp_path / "other")})
    run(fork, "touch b")
    assert fork.call("session/read")["session"]["workspace"] == str(user.workspace)
    error = server.error("agent/delete", agent_id=first.agent_id)["data"]
    assert (error["type"], error["paths"]) == ("conflict", ["a", "b"])
    first.call("session/delete")
    child.call("session/delete")
    assert refusal(fork, "session/delete") == ("conflict", ["a", "b"]) and changed(fork) == {"a": "add", "b": "add"}
    server.call("agent/delete", agent_id=first.agent_id, discard=True)
    assert not Path(first.info["worktree"]).parent.exists() and set(server.home.glob("snapshots/*")) == shadows
    assert user.files() == {}


@pytest.mark.parametrize("folder", ["", "app/"])
def test_a_worktree_that_is_deleted_by_hand_loses_nothing(spawn, user, workspace, folder):
    user.commit({f"{folder}a": "a", "b": "b"})
    session = spawn(workspace / folder)
    run(session, "echo work > a")
    shutil.rmtree(Path(session.info["worktree"]).parent)
    calls = {
        "turn/start": {"input": [{"type": "text", "text": "hi"}]},
        "session/check": {"command": "ls"},
        "session/fork": {},
    }
    for method, params in calls.items():
        error = session.error(method, **params)
        assert error["data"]["type"] == "not_found" and "has been deleted" in error["message"]
    spawn().call("session/delete")
    assert refusal(session, "session/delete") == ("conflict", ["a"])
    assert session.call("session/apply")["paths"] == ["a"]
    session.call("session/delete")
    assert user.files() == {f"{folder}a": "work\n", "b": "b"}


def test_a_workspace_that_is_gone_keeps_the_work_in_the_worktree(spawn, workspace):
    session = spawn()
    workspace.rmdir()
    run(session, "touch a")
    assert refusal(session, "session/apply") == ("not_found", None)
    assert refusal(session, "session/delete") == ("conflict", ["a"])


def test_a_check_gives_its_result_and_what_it_leaves_is_undone(server, spawn, user, inside):
    user.commit({".gitignore": "build/\n", "a": "old\n", "b": "b"})
    session = spawn()
    run(session, "echo agent > a")
    session.call("session/stop")
    script = "cat a; echo bad >&2; echo formatted > a; rm b; mkdir build cache; touch build/x cache/x; exit 2"
    assert session.call("session/check", command=script) == {"exit_code": 2, "output": "agent\nbad\n"}
    assert inside(session).sh("cat a; ls").split() == ["agent", "a", "b", "build"]
    assert changed(session) == {"a": "update"}
    output = session.call("session/check", command="cat; seq 500000")["output"]
    assert output.startswith("1\n2\n") and output.endswith("\n500000\n") and len(output) < 300_000
    (kept,) = (server.home / "sessions" / session.id).glob("checks/*/a")  # It has outlasted the second check.
    assert kept.read_text() == "formatted\n"
    assert session.call("turn/revert")["paths"] == ["a"]


def test_a_check_that_changes_the_rules_costs_no_ignored_file(spawn, user, inside):
    user.commit({".gitignore": ""})
    session = spawn()
    run(session, r"printf 'data/\nnote\n' > .gitignore; mkdir data; echo 1 > data/x; echo 2 > note")
    before = inside(session).files()
    session.call("session/check", command="git checkout .gitignore")
    assert inside(session).files() == before


def test_a_turn_during_a_check_keeps_its_work(server, spawn, inside):
    session = spawn()
    script = "touch began; until [ -e work ]; do sleep 0.02; done"
    check = server.send("session/check", session_id=session.id, command=script)
    eventually(lambda: "began" in inside(session).files())
    run(session, "touch work")
    assert server.result(check)["exit_code"] == 0 and "work" in changed(session)


def test_a_cancelled_check_or_set_up_ends_all_that_it_started(server, spawn, workspace):
    session, script = spawn(), "touch left; setsid sleep 6001 & sleep 6002"
    folders = set(server.home.glob("worktrees/*"))
    config = {"workspace": str(workspace), "provider": "worker", "worktree": {"setup": script}}
    calls = {
        "session/check": {"session_id": session.id, "command": script},
        "session/spawn": {"config": config, "worktree": True},
    }

    def sleepers():
        return [each for each in server.descendants() if command_line(each).startswith("sleep 600")]

    for method, params in calls.items():
        request = server.send(method, **params)
        eventually(lambda: len(sleepers()) == 2)
        running = sleepers()
        server.process.stdin.write(b'{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": %d}}\n' % request)
        server.process.stdin.flush()
        expect_gone(running)
    eventually(lambda: changed(session) == {} and set(server.home.glob("worktrees/*")) == folders)


def test_an_attached_file_is_named_as_the_agent_finds_it(spawn, user, workspace):
    user.write({"src/a": "text"})
    session = spawn()
    turn = session.run([{"type": "text", "text": "Look."}, {"type": "file", "path": str(workspace / "src/a")}])
    assert given(turn)["preamble"].startswith("The user attached src/a:")


def test_a_worktree_that_the_store_does_not_know_is_never_removed(server, spawn):
    stray = server.home / "worktrees" / str(uuid4()) / "project"
    stray.mkdir(parents=True)
    spawn().call("session/delete")
    assert stray.exists()


def test_commits_that_the_files_do_not_show_count_as_work(spawn, user):
    user.commit({"a": "old"})
    user.sh("git switch -qc mine; git commit -qm mine --allow-empty; git switch -q main")
    session = spawn()
    run(session, "git switch -qc side; echo side > a; git commit -qam side; git switch -q main; touch b; git stash -qu")
    assert changed(session) == {} and session.call("session/diff")["unapplied"]
    assert "put aside in side, stash." in session.error("session/delete")["message"]
    run(session, "git merge -q side; git stash pop -q; git add b; git commit -qm b; git gc -q")
    assert session.call("session/apply")["paths"] == ["a", "b"]
    session.call("session/delete")


def test_a_commit_that_is_put_aside_in_a_nested_repository_stops_a_deletion(user, spawn):
    user.commit({"a": "old"})
    empty = "git commit -qm $$ --allow-empty"
    user.sh(f"git init -qb main lib; cd lib; {empty}; git switch -qc mine; {empty}; git switch -q main")
    session = spawn()
    run(session, "cd lib; echo work > b; git stash -qu")
    assert "put aside in stash of lib." in session.error("session/delete")["message"]
    run(session, "cd lib; git stash drop -q")
    session.call("session/delete")


def test_the_agent_is_told_nothing_of_an_apply_or_its_revert(spawn):
    session = spawn()
    run(session, "touch a")
    session.call("session/apply")
    session.call("turn/revert")
    assert given(session.run("Go on."))["preamble"] == ""
