"""What snapshots cost on disk, and what they do not depend on."""

import os
import random

import pytest
from hostler.testing.waiting import eventually

from tests.support.worker import approval, command, edit, work
from tests.undo.user import size_of


def noise(size):
    return random.Random(size).randbytes(size)


def test_ten_sessions_cost_what_one_does_and_the_space_returns(server, spawn, user):
    (user.workspace / "noise").write_bytes(noise(2**20))
    user.write({f"{n}.txt": f"line {n}\n" * 20_000 for n in range(20)})
    sessions, sizes = [], []
    for _ in range(10):
        sessions.append(spawn())
        sessions[-1].run("hi")
        sizes.append(size_of(server.home / "snapshots", "pack-*"))
    assert 2**20 < sizes[0] == sizes[-1] < size_of(user.workspace) / 3
    for session in sessions:
        assert list((server.home / "snapshots").iterdir())
        session.call("session/delete")
    assert not list((server.home / "snapshots").iterdir())


def test_two_windows_delete_each_others_sessions_at_once(server, start_server, spawn, user):
    windows = [server, start_server()]
    for number in range(12):
        sessions = [spawn(on=window) for window in windows]
        for session in sessions:
            session.run(work(command(f"echo {session.id} > {number}.txt")))
        pairs = zip(windows, reversed(sessions), strict=True)
        requests = [(window, window.send("session/delete", session_id=session.id)) for window, session in pairs]
        assert [window.result(request) for window, request in requests] == [{}, {}]
        assert not list((server.home / "snapshots").iterdir())


def test_a_deleted_session_frees_only_what_no_other_needs(server, spawn, user):
    (user.workspace / "mine").write_bytes(noise(300_000))
    (user.workspace / "theirs").write_bytes(noise(400_000))
    deleted, kept = spawn(), spawn()
    deleted.run(work(command("rm theirs")))
    kept.run(work(command("rm mine")))
    deleted.call("session/delete")
    assert 300_000 < size_of(server.home / "snapshots", "pack-*") < 310_000
    kept.call("turn/revert")
    assert (user.workspace / "mine").read_bytes() == noise(300_000)


@pytest.mark.parametrize("removed_by", ["a revert", "the turn"])
def test_a_file_that_only_a_deleted_session_had_leaves_the_home(server, spawn, user, removed_by):
    user.write({"a": "a"})
    deleted, _kept = spawn(), spawn()
    steps = [command("head -c 300000 /dev/urandom > made"), approval]
    deleted.run(work(*steps, *[command("rm made")] * (removed_by == "the turn")), "allow")
    if removed_by == "a revert":
        deleted.call("turn/revert")
    deleted.call("session/delete")
    assert size_of(server.home / "snapshots", "pack-*") < 10_000


def test_twenty_small_appends_cost_less_than_a_second_copy(server, session, user):
    size = 2 * 2**20
    (user.workspace / "large").write_bytes(noise(size))
    turns = [session.run(work(command("echo 1 >> large"))) for _ in range(20)]
    server.restart()
    session.run("A server that starts on the workspace packs what the last one had no time for.")
    eventually(lambda: size_of(server.home / "snapshots", "pack-*") < 1.5 * size)
    session.call("turn/revert", turn_id=turns[0].id, later_turns=True)
    assert (user.workspace / "large").read_bytes() == noise(size)


def test_snapshots_need_nothing_of_the_users_repository_and_never_write_to_it(session, user):
    user.commit({"a": "first"})
    user.commit({"a": "second"})

    def stamps():
        return {path: os.lstat(path).st_ctime_ns for path in (user.workspace / ".git").rglob("*")}

    before = stamps()
    session.run(work(edit("a", "agent")))
    session.call("turn/revert")
    session.call("turn/reapply")
    assert stamps() == before
    user.sh("git reset -q HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
    session.call("turn/revert")
    assert user.files() == {"a": "second"}
    user.sh("rm -rf .git")
    session.call("turn/reapply")
    assert user.files() == {"a": "agent"}
