"""`hostler run --worktree`, `diff` and `apply`."""

import json
import re
import shlex
import subprocess

import pytest

from tests.support.puppet import play, plug_in, write


@pytest.fixture(autouse=True)
def puppets(user, tmp_path):
    user.env |= plug_in(tmp_path / "plug-ins")


def git(user, *args):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@b", *args]
    return subprocess.run(command, cwd=user.workspace, env=user.env, check=True, capture_output=True, text=True).stdout


def test_the_hints_lead_from_a_run_to_its_diff_its_apply_and_its_undo(user, server, workspace):
    (notes := workspace / "notes.txt").write_text("old\n")
    user.run("agent", "create", "-p", "left", "worktree.setup=echo made ready")
    done = user.run("run", "--worktree", play(write, {"notes.txt": "new \x1b[2J\n", "two  spaces\nand a line": ""}))
    assert "  made ready\n" in done.stderr and notes.read_text() == "old\n"
    diff, apply = map(shlex.split, re.findall(r"`hostler (.*?)`", done.stderr.splitlines()[-1]))

    shown = user.run(*diff)
    assert "-old\n+new \\x1b[2J\n" in shown.stdout and "2 files, +1 -1" in shown.stderr
    applied = user.run(*apply)
    assert applied.stdout == "notes.txt\ntwo  spaces\\nand a line\n" and notes.read_text() == "new \x1b[2J\n"
    user.run(*shlex.split(re.search(r"To undo: hostler (.*)", applied.stderr)[1]))
    assert notes.read_text() == "old\n"


def test_apply_does_not_guess_between_worktrees_that_were_used_side_by_side(user, start_server, workspace):
    server = start_server(user.env)
    first, second = (server.spawn({"workspace": str(workspace), "provider": "left"}, worktree=True) for _ in range(2))
    for session in first, second:
        session.run(play(write, {"answer.txt": session.id}))
    refusal = user.fails("apply")
    assert first.id[:8] in refusal and second.id[:8] in refusal and list(workspace.iterdir()) == []


@pytest.mark.slow
def test_a_conflict_loses_nothing_and_a_branch_is_the_way_out(user, workspace):
    (notes := workspace / "notes.txt").write_text("old\n")
    git(user, "init", "-q")
    git(user, "add", ".")
    git(user, "commit", "-qm", "First")
    assert "has no session with a worktree" in user.fails("diff")
    user.run("run", "-w", "-p", "left", play(write, {"notes.txt": "theirs\n", "more.txt": "more\n"}))
    user.run("run", "a later session with no worktree")
    notes.write_text("mine\n")

    assert user.run("diff", "--stat").stdout == "add     more.txt\nupdate  notes.txt\n"
    refusal = user.fails("apply")
    assert "notes.txt" in refusal and "--branch NAME" in refusal
    assert notes.read_text() == "mine\n" and not (workspace / "more.txt").exists()
    assert "--discard" in user.fails("agent", "rm", ".")

    assert "Made the branch theirs" in user.run("apply", "--branch", "theirs").stderr
    assert git(user, "show", "theirs:notes.txt") == "theirs\n" and notes.read_text() == "mine\n"

    user.run("run", "--resume", user.json("sessions")[0]["session_id"], "-w", play(write, {"forked.txt": "x"}))
    assert [change["path"] for change in user.json("diff")["changes"]] == ["forked.txt"]
    user.run("agent", "rm", "--discard", ".")
    assert json.loads(user.run("sessions", "--json").stdout) == []


@pytest.mark.slow
def test_the_set_up_commands_output_is_shown_in_every_kind_of_run(user):
    user.run("agent", "create", "-p", "mock", r"worktree.setup=printf 'half\r\033[32mmade ready\n'")
    chat = user.terminal("run", "--worktree", "-p", "mock")
    chat.sees("in a worktree of")
    chat.sees("\n  made ready\n")
    assert chat.say("hello").startswith("echo: hello")
    chat.leave()
    assert "`hostler apply " in chat.text

    assert "\n  made ready\n" in user.run("run", "-w", "-d", "go").stderr
    user.run("run", "with none")
    assert "\n  made ready\n" in user.run("run", "-w", "--resume", "--", "go").stderr
    assert user.run("race", "-p", "mock", "-p", "mock", "go").stderr.count("\n  made ready\n") == 2

    user.run("agent", "set", ".", "worktree.setup=echo no network; exit 7")
    assert re.search(r"exited with code 7.*\nno network", user.fails("run", "-w", "go"))
