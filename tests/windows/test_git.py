"""Snapshots, worktrees and branches, with the settings that Git for Windows comes with. They run on any system."""

import os
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest
import trio
from hostler.testing import Server, eventually
from hostler.workspace.errors import GitFailed
from hostler.workspace.shadow import ShadowRepo

from tests.support.puppet import play, plug_in
from tests.support.respellings import write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

CONFIG = "[core]\nautocrlf = true\n[user]\nname = Test\nemail = test@example.com\n"
LINES = b"".join(b"%d\r\n" % number for number in range(9))
NAME = "src/日本語 é & %PATH%.txt"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    write(folder, {"home/.gitconfig": CONFIG.encode(), "home/.config/git/ignore": b"*.mine\r\n"})
    with Server(folder / "home", plug_in(folder / "plug-ins")) as server:
        yield server


@pytest.fixture
def git(server, workspace):
    """Runs the user's git, in a repository with one commit."""
    env = os.environ | {"HOME": str(server.user_home), "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*args, cwd=workspace):
        command = ["git", "-c", "core.quotePath=false", *args]
        return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE).stdout.decode()

    write(workspace, {NAME: LINES, "run.sh": b"1\n", "binary": bytes(range(256)), "build/tracked": b"1\r\n"})
    write(workspace, {".gitignore": b".env\r\nbuild/\r\n", ".env": b"1", "build/output": b"1"})
    git("init", "-q", "-b", "main")
    git("add", "--force", NAME, "run.sh", "binary", "build/tracked", ".gitignore")
    git("update-index", "--chmod=+x", "run.sh")
    git("config", "core.fileMode", "false")
    git("commit", "-qm", "First")
    return git


async def change(agent, files):
    write(agent.workspace, files)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_turn_is_shown_undone_and_redone(server, workspace, git):
    session, before = server.spawn({"workspace": str(workspace), "provider": "left"}), contents(workspace)
    files = {".env": b"2", "a.mine": b"2", "binary": b"\0\x1a\n\r\n", "build/tracked": b"2\n", NAME: LINES + b"9\r\n"}
    turn = session.run(play(change, files))
    changes = {each["path"]: each for each in session.call("turn/diff", turn_id=turn.id)["changes"]}
    assert list(changes) == list(files)
    assert [path for path, each in changes.items() if each.get("withheld")] == [".env", "a.mine"]
    assert changes[NAME]["diff"].endswith(" 8\r\n+9\r\n")
    assert b64decode(session.call("turn/file", turn_id=turn.id, path="binary")["before"]) == before["binary"]
    session.call("turn/revert")
    assert (contents(workspace), git("status", "--short")) == (before, "")
    session.call("turn/reapply")
    assert contents(workspace) == before | files


def test_a_worktree_is_branched_applied_and_deleted(server, workspace, git):
    config = {"workspace": str(workspace), "provider": "left", "worktree": {"copy_ignored": [".env"]}}
    session = server.spawn(config, worktree=True)
    worktree = Path(session.info["worktree"])
    assert contents(worktree) | {"build/output": b"1"} == contents(workspace)
    assert git("diff", "HEAD", cwd=worktree) == ""

    session.run(play(change, {NAME: LINES + b"9\r\n", "run.sh": b"2\n", "new/file": b"1\r\n"}))
    git("add", "--all", cwd=worktree)
    git("commit", "-qm", "Work", cwd=worktree)
    assert session.call("session/check", command="echo 1 > report")["exit_code"] == 0
    assert [each["path"] for each in session.call("session/diff")["changes"]] == ["new/file", "run.sh", NAME]
    session.call("session/apply", branch="work/one")
    assert git("rev-parse", "work/one^{tree}") == git("rev-parse", "HEAD^{tree}", cwd=worktree)

    write(workspace, {NAME: b"mine\r\n" + LINES})
    session.call("session/apply")
    assert (workspace / NAME).read_bytes() == b"mine\r\n" + LINES + b"9\r\n"
    git("checkout", "-qb", "aside", cwd=worktree)
    git("commit", "-qm", "Aside", "--allow-empty", cwd=worktree)
    git("checkout", "-q", "main", cwd=worktree)
    assert "aside" in session.error("session/delete")["message"]
    session.call("session/delete", discard=True)
    eventually(lambda: not worktree.exists(), "the worktree to go")


def test_a_plain_folder_gets_a_worktree_that_can_be_forked(server, workspace, git):
    folder = workspace / "build"
    session = server.spawn({"workspace": str(folder), "provider": "left"}, worktree=True)
    fork = session.call("session/fork", worktree=True)["session"]
    for worktree in (Path(session.info["worktree"]), Path(fork["worktree"])):
        assert (contents(worktree), git("status", "--short", cwd=worktree)) == (contents(folder), "")


async def test_snapshots_are_packed_and_deleted(workspace, tmp_path):
    repo = ShadowRepo(tmp_path / "shadow", workspace)
    for content in (b"first", b"second"):
        write(workspace, {"a": content})
        async with repo.locked():
            await trio.to_thread.run_sync(repo.capture)
    await repo.tidy(list, forget=["turn"])
    assert len(repo.blobs.packs()) == len(await trio.to_thread.run_sync(repo.blobs.stored)) == 1
    await repo.delete_unless(lambda: False)
    assert not repo.path.exists()


async def test_a_git_that_stops_reading_says_why(workspace, tmp_path):
    repo = ShadowRepo(tmp_path / "shadow", workspace)
    write(workspace, {"large": bytes(4 << 20)})
    async with repo.locked():
        repo.create()
        write(repo.path, {"config": b"["})
        with pytest.raises(GitFailed, match="bad config"):
            await trio.to_thread.run_sync(repo.capture)
