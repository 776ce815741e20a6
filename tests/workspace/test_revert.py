import errno
import itertools
import os
import time

import pytest
from hostler import protocol as p
from hostler.platform.files import birth_time_ns
from hostler.testing.waiting import eventually
from hostler.workspace import arrivals
from hostler.workspace.capture import is_settled
from hostler.workspace.errors import RevertConflict, SnapshotUnavailable
from hostler.workspace.ownership import Activity

FILES = {
    "crlf.txt": b"one\r\ntwo\r\n",
    "picture": bytes(range(256)),
    "café menu": "tea",
    os.fsdecode(b"odd \xe9\n*"): "odd",
    "run": "#!/bin/sh",
    "plain": "",
    "secret": "key",
    "private": "diary",
    "file": "file",
    "folder/deep/a": "a",
    "linked/b": "b",
}
SETUP = "chmod 750 run; chmod 600 secret private; ln -s plain link; ln -s nowhere dangling"
TURN = """
echo lf > crlf.txt; echo >> picture; mv café* renamed; rm odd* secret dangling; echo more >> private
chmod -x run; chmod +x plain; rm link; echo text > link; mkdir -p new/deep; echo new > new/deep/file
rm file; mkdir -p file/sub; echo in > file/sub/in; rm -r folder; echo flat > folder
rm -r linked; mkdir -p ../outside; echo theirs > ../outside/b; ln -s ../outside linked
"""


async def busy_turn(ws):
    ws.write(FILES)
    ws.sh(SETUP)
    return ws.state(), await ws.turn(TURN)


async def test_every_kind_of_change_is_undone_and_redone_by_another_server(ws, make_workspace):
    original, turn = await busy_turn(ws)
    changed = ws.state()
    assert await make_workspace("work").revert(turn) == turn.paths
    assert ws.state() == original
    assert (ws / "../outside/b").read_text() == "theirs\n"
    with pytest.raises(RevertConflict):
        await ws.revert(turn)
    await ws.revert(turn, reapply=True)
    assert ws.state() == changed


async def test_what_a_revert_deletes_is_saved_even_if_the_snapshots_had_lost_it(ws):
    turn = await ws.turn("echo only copy > a")
    for pack in ws.store.glob("objects/pack/*"):
        pack.unlink()
    await ws.revert(turn)
    await ws.revert(turn, reapply=True)
    assert (ws / "a").read_text() == "only copy\n"


async def test_a_revert_whose_snapshot_is_lost_changes_nothing(ws):
    ws.write({"a": "old"})
    turn = await ws.turn("echo new | tee a b")
    for pack in ws.store.glob("objects/pack/*"):
        pack.unlink()
    state = ws.state()
    with pytest.raises(SnapshotUnavailable, match="lost"):
        await ws.revert(turn)
    assert ws.state() == state


async def test_a_later_edit_that_was_committed_stays(ws):
    ws.sh("git init -q; echo 1 | tee a b; git add .; git commit -qm first")
    turn = await ws.turn("echo 2 | tee a b")
    ws.sh("echo 3 > b; git commit -qam mine")
    state = ws.state()
    with pytest.raises(RevertConflict) as conflict:
        await ws.revert(turn)
    assert conflict.value.paths == ["b"]
    assert ws.state() == state


@pytest.mark.parametrize(
    ("turn", "later", "path"),
    [
        ("echo 2 > d/a", "rm d/a", "d/a"),
        ("echo 2 > d/a", "chmod +x d/a", "d/a"),
        ("echo 2 > d/a", "rm d/a; mkfifo d/a", "d/a"),
        ("echo 2 > new", "echo 3 > new", "new"),
        ("rm d/a", "echo mine > d/a", "d/a"),
        ("rm d/a; mkdir d/a; touch d/a/new", "touch d/a/mine.log", "d/a"),
        ("echo 2 > d/a", "mv d ../outside; ln -s ../outside d", "d/a"),
        ("rm d/a", "mv d ../outside; ln -s ../outside d", "d/a"),
    ],
)
async def test_conflicts_change_nothing_inside_or_outside(ws, make_workspace, turn, later, path):
    ws.write({"d/a": "1", ".gitignore": "*.log"})
    trees = await ws.turn(f"touch other; {turn}")
    ws.sh(later)
    outside = make_workspace("outside")
    state = ws.state(), outside.state()
    with pytest.raises(RevertConflict) as conflict:
        await ws.revert(trees)
    assert conflict.value.paths == [path]
    assert (ws.state(), outside.state()) == state


async def test_later_work_in_other_files_stays(ws):
    turn = await ws.turn("mkdir new; touch new/a")
    ws.write({"new/mine": "mine"})
    assert await ws.revert(turn) == ["new/a"]
    assert set(ws.state()) == {"new", "new/mine"}


@pytest.mark.parametrize(
    "script", ["rm .gitignore", ": > .git/info/exclude", "git add -f .env build/out", "rm cache/.gitignore"]
)
async def test_a_file_that_the_turn_only_stopped_ignoring_is_kept(ws, script):
    kept = {".env": "key", "build/out": "1", "notes": "2", "cache/data": "3"}
    ws.write({".gitignore": ".env\nbuild/\n", "cache/.gitignore": "*", **kept})
    ws.sh("git init -q; echo notes > .git/info/exclude")
    paths = await ws.revert(await ws.turn(f"{script}; touch new"))
    assert set(paths) - {".gitignore"} == {"new"}
    assert {name: (ws / name).read_text() for name in kept} == kept


async def test_a_file_that_the_turn_edited_and_ignored_is_restored(ws):
    ws.write({"a": "1"})
    await ws.revert(await ws.turn("echo 2 > a; echo a > .gitignore"))
    assert (ws / "a").read_text() == "1"


@pytest.mark.parametrize("call", ["rename", "mkdir", "fchmod"])
async def test_a_failure_at_any_step_is_rolled_back(ws, monkeypatch, call):
    original, turn = await busy_turn(ws)
    state = ws.state()
    real = getattr(os, call)
    for failing in itertools.count():
        calls = itertools.count()

        def flaky(*args, calls=calls, failing=failing, **options):
            if ("dir_fd" in options or call != "mkdir") and next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*args, **options)

        monkeypatch.setattr(os, call, flaky)
        try:
            await ws.revert(turn)
            break
        except SnapshotUnavailable as error:
            assert "No space left" in str(error)
            assert ws.state() == state
    assert failing > 3
    assert ws.state() == original


async def test_an_edit_during_the_revert_is_kept(ws, monkeypatch):
    ws.write({"a": "1", "b": "1"})
    turn = await ws.turn("echo 2 | tee a b")
    real = os.rename

    def rename(source, *args, **options):
        if source == "a":
            ws.write({"b": "typed just now"})
        real(source, *args, **options)

    monkeypatch.setattr(os, "rename", rename)
    with pytest.raises(RevertConflict):
        await ws.revert(turn)
    assert {name: content for name, (_, content) in ws.state().items()} == {"a": b"2\n", "b": b"typed just now"}


async def test_files_that_could_not_be_read_before_the_turn_are_not_taken_for_new(ws, monkeypatch):
    # Root may read everything, so the answer is given for it.
    monkeypatch.setattr(os, "access", lambda path, _, dir_fd=None: os.stat(path, dir_fd=dir_fd).st_mode & 0o100)
    ws.sh("mkdir shut; touch shut/mine; chmod 0 shut")
    assert await ws.revert(await ws.turn("chmod 755 shut; touch new")) == ["new"]
    assert (ws / "shut/mine").exists()


@pytest.mark.parametrize("origin", ["../downloads", "build"])
async def test_a_file_that_was_moved_in_is_never_deleted(ws, origin):
    ws.write({".gitignore": "build/", f"{origin}/only": "1", f"{origin}/folder/only": "2", f"{origin}/kept": "3"})
    ws.write({f"{origin}/linked": "4", "same": "6", "edited": "7", "own": "5"})
    if (born := birth_time_ns(ws / "own")) is None:
        pytest.skip("This file system keeps no time of birth")
    eventually(lambda: is_settled(born, time.time_ns()))
    moves = f"mv {origin}/only {origin}/folder .; echo edited >> only; mv own renamed; mv same backup; cp backup same"
    turn = await ws.turn(f"{moves}; cp {origin}/kept copy; ln {origin}/linked link; cp only edited")
    assert [change.path for change in await ws.diff(turn) if change.withheld] == ["folder/only", "only"]
    assert await ws.revert(turn) == ["backup", "copy", "edited", "link", "own", "renamed"]
    assert sorted(turn.left) == ["folder/only", "only"]
    assert [(ws / path).read_text() for path in sorted(turn.left)] == ["2", "1edited\n"]


async def test_a_file_that_an_edit_creates_is_new_whatever_its_time_of_creation(ws, monkeypatch):
    monkeypatch.setattr(arrivals, "birth_time_ns", lambda _: 1)
    activity = Activity(ws.path, await ws.run(ws.repo.begin_turn, "turn", []), reports_tools=True)
    activity.add(time.time(), p.ToolStarted(item_id="edit", kind="edit", title="Write"))
    ws.write({"new": "1"})
    edits = [p.FileChange(path="new", kind="add", diff="")]
    activity.add(time.time(), p.ToolCompleted(item_id="edit", status="completed", changes=edits))
    activity.lifetime.end = time.time()
    assert await ws.revert(await ws.run(ws.repo.end_turn, "turn", activity, list)) == ["new"]
