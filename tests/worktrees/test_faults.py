"""An apply that the disk or the server does not let finish."""

import shutil
import subprocess
from pathlib import Path

import pytest
from hostler.testing import Server

from tests.support.worker import kill_server_at_rename, plug_in, work
from tests.worktrees.steps import everything_in, refusal, run


@pytest.fixture
def small_disk(workspace, user_home, tmp_path):
    """A server that sees a tmpfs of 1 MiB as the workspace, and the way to that from outside."""
    script = 'mount -t tmpfs -o size=1m small "$0" && exec "$@"'
    for as_root in ([], ["--map-root-user"]) if shutil.which("unshare") else ():
        launcher = ["unshare", *as_root, "--mount", "sh", "-c", script, str(workspace)]
        if subprocess.run([*launcher, "true"], stderr=subprocess.DEVNULL).returncode == 0:
            with type("OnSmallDisk", (Server,), {"launcher": launcher})(user_home, plug_in(tmp_path / "in")) as server:
                yield server, Path(f"/proc/{server.process.pid}/root{workspace}")
            return
    pytest.skip("This system gives no mount namespace.")


def test_on_a_full_disk_nothing_is_applied_and_nothing_is_lost(small_disk, workspace):
    server, disk = small_disk
    (disk / "a").write_text("old")
    session = server.spawn({"workspace": str(workspace), "provider": "worker"}, worktree=True)
    run(session, "echo new > a; seq 60000 > big")
    (disk / "filler").write_bytes(bytes(900_000))
    before = everything_in(disk)
    error = session.error("session/apply")
    assert error["data"]["type"] == "storage" and "Free some disk space" in error["message"]
    assert everything_in(disk) == before
    assert refusal(session, "session/delete") == ("conflict", ["a", "big"])
    (disk / "filler").unlink()
    assert session.call("session/apply")["paths"] == ["a", "big"]
    assert (disk / "a").read_text() == "new\n" and (disk / "big").read_text().endswith("\n60000\n")


def test_the_next_server_finishes_an_apply_and_it_can_be_undone(start_server, workspace, tmp_path):
    for name in "abc":
        (workspace / name).write_text("old")
    before, server = everything_in(workspace), start_server(plug_in(tmp_path / "plug-ins"))
    session = server.spawn({"workspace": str(workspace), "provider": "worker"}, worktree=True)
    run(session, "echo new | tee a b c")
    session.run(work(kill_server_at_rename(4)))
    server.send("session/apply", session_id=session.id)
    server.process.wait()
    assert not (workspace / "c").exists()
    server.kill()
    server.restart()
    assert session.call("session/apply") == {"paths": []}
    assert [path.read_text() for path in workspace.iterdir()] == ["new\n"] * 3
    assert session.call("turn/revert")["paths"] == ["a", "b", "c"]
    assert everything_in(workspace) == before
