"""`/diff`, `/undo` and `/redo`, which show what the server decides."""

import subprocess

import pytest
from hostler import protocol as p
from hostler.testing import eventually

from tests.support.puppet import play, plug_in, write


@pytest.fixture
def server(start_server, user, tmp_path):
    user.env |= plug_in(tmp_path / "plug-ins")
    return start_server(user.env)


@pytest.fixture
def session(server, workspace):
    return server.spawn({"workspace": str(workspace), "provider": "left"})


def git(workspace, *args):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *args], cwd=workspace, check=True)


def test_they_name_others_changes_withheld_text_and_what_is_left(user, server, session, workspace, tmp_path):
    async def command(agent):
        agent.emit(p.ToolStarted(item_id="c", kind="command", title="make"))
        write(agent, {"a.txt": "agent\n", ".env": "KEY=new-secret"})
        await agent.wait_for_file(go_on)
        agent.emit(p.ToolCompleted(item_id="c", status="completed"))

    go_on = tmp_path / "go on"
    (workspace / ".gitignore").write_text(".env")
    (env := workspace / ".env").write_text("KEY=old-secret")
    git(workspace, "init", "-q")
    git(workspace, "commit", "-qm", "First", "--allow-empty")
    turn = session.start(play(command))
    eventually(lambda: env.read_text() == "KEY=new-secret")
    (notes := workspace / "notes.md").write_text("mine")
    server.call("workspace/saved", paths=[str(notes)])
    git(workspace, "commit", "-qm", "Second", "--allow-empty")
    go_on.touch()
    turn.finish()

    diff = user.run("run", "--resume", "/diff")
    assert "+agent" in diff.stdout and ".env" in diff.stdout
    assert "secret" not in diff.stdout.replace("secrets", "") and "notes.md" not in diff.stdout
    assert "Someone else changed notes.md during the turn, and /undo leaves it alone" in diff.stderr

    undone = user.run("run", "--resume", "/undo")
    assert undone.stdout.split() == [".env", "a.txt"]
    assert "Not reverted: " in undone.stderr and "HEAD" in undone.stderr
    assert (env.read_text(), notes.read_text()) == ("KEY=old-secret", "mine")

    assert user.run("run", "--resume", "/redo").stdout.split() == [".env", "a.txt"]
    assert (env.read_text(), notes.read_text()) == ("KEY=new-secret", "mine")


def test_undo_takes_the_turn_that_crashed(user, server, session, workspace):
    async def break_and_stall(agent):
        write(agent, {"README": "broken"})
        await agent.wait_for_file("never")

    (readme := workspace / "README").write_text("whole")
    session.run(play(write, {"good.txt": "good"}))
    session.start(play(break_and_stall))
    eventually(lambda: readme.read_text() == "broken")
    server.kill()

    assert user.run("run", "--resume", "/undo").stdout.split() == ["README"]
    assert (readme.read_text(), (workspace / "good.txt").read_text()) == ("whole", "good")
