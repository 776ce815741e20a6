"""Snapshots and reverts on Windows' files. No git runs: contents are kept in memory and `*.log` is ignored."""

import ctypes
import io
import os
import stat
import sys
import time
from contextlib import contextmanager

import pytest
import trio
from hostler.context.skill_links import link_skills
from hostler.isolation import why_unavailable
from hostler.platform.files import Folder, WritableFolders, is_link, link_or_copy, make_private, remove_tree, sync
from hostler.sdk import Skill
from hostler.workspace.attribution import attribute
from hostler.workspace.blobs import blob_id
from hostler.workspace.capture import Capture, Scope
from hostler.workspace.entries import Change, Entry, TurnChanges
from hostler.workspace.errors import RevertConflict
from hostler.workspace.ownership import Activity, Claims
from hostler.workspace.revert import Plan, Revert
from hostler.workspace.shadow import ShadowRepo

from tests.support.respellings import RESPELLINGS, play, write

if sys.platform != "win32":
    pytest.skip("needs Windows", allow_module_level=True)

import win32con
import win32file
import win32security

IS_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


class Blobs(dict):
    def store(self, file, size):
        content = file.read(size)
        self[blob := blob_id(io.BytesIO(content), size)] = content
        return blob

    @contextmanager
    def writing(self):
        yield self.store

    @contextmanager
    def reading(self, blobs):
        contents = iter([self[blob] for blob in blobs])
        yield lambda: [next(contents)]

    def sync(self):
        pass


class Rules:
    def ignored(self, paths):
        return {path for path in paths if path.endswith(".log")}

    def is_tracked(self, path):
        return False


def in_thread(function, *args):
    return trio.run(trio.to_thread.run_sync, function, *args)


class Workspace:
    def __init__(self, path):
        self.path, self.blobs, self.manifest = path, Blobs(), {}
        self.verbatim = type(path)(f"\\\\?\\{path}")

    def capture(self, since=0):
        with Folder.at(self.path) as root:
            scope = Scope(lambda _: False, lambda _: True, reclassify=False)
            return in_thread(Capture(root, self.manifest, Rules(), self.blobs, scope).run, since)

    def turn(self, steps):
        activity = Activity(self.path, time.time(), reports_tools=False)
        self.capture()
        steps() if callable(steps) else play(self.verbatim, steps)
        found = self.capture(activity.lifetime.start)
        return attribute(found, self.path, Claims(activity), [], self.manifest)

    def revert(self, changes, reapply=False):
        with Folder.at(self.path) as root:
            revert = Revert(root, self.blobs, Plan.of([(changes, changes.paths)], reapply=reapply))
            for step in (revert.check, revert.save, revert.apply):
                in_thread(step)

    def state(self):
        return {
            path.relative_to(self.verbatim).as_posix(): path.is_file() and (path.read_bytes(), path.stat().st_mode)
            for path in self.verbatim.rglob("*")
        }


@pytest.fixture
def ws(tmp_path):
    (tmp_path / "work").mkdir()
    yield Workspace(tmp_path / "work")
    remove_tree(tmp_path / "work")


def undo_and_redo(ws, steps):
    before = ws.state()
    turn = ws.turn(steps)
    after = ws.state()
    ws.revert(turn)
    assert ws.state() == before != after
    ws.revert(turn, reapply=True)
    assert ws.state() == after
    return turn


def test_every_kind_of_change_is_undone_and_redone_byte_for_byte(ws):
    files = {"crlf.txt": b"1\r\n2\n\x1a3", "run.exe": bytes(range(256)), "日本語 é/ü": b"", "file": b"1"}
    write(ws.verbatim, files | {"folder/a": b"1", "empty": None})
    steps = [("crlf.txt", b"\n"), ("run.exe", "run.txt"), ("日本語 é", "other"), ("empty", None)]
    steps += [("file", None), ("file/inner", b"2"), ("folder", None), ("folder", b"2")]
    assert {"folder/a", "日本語 é/ü"} < set(undo_and_redo(ws, steps).paths)


@pytest.mark.skipif(IS_WINE, reason="Wine cannot name an open file whose path is this long")
def test_a_path_of_over_260_characters_is_undone(ws):
    long = "/".join(["long" * 15] * 5)
    write(ws.verbatim, {long: b"1"})
    assert undo_and_redo(ws, [(long, b"2")]).paths == [long]


def test_a_name_that_only_git_bash_can_make_is_undone(ws):
    write(ws.verbatim, {"notes": b"mine"})
    assert undo_and_redo(ws, [("nul", b"1"), ("notes.", b"2")]).paths == ["notes.", "nul"]


@pytest.mark.parametrize("case", RESPELLINGS)
def test_a_new_spelling_is_undone_and_redone(ws, case):
    files, steps = RESPELLINGS[case]
    write(ws.path, files)
    undo_and_redo(ws, steps)


def test_read_only_files_come_and_go(ws):
    def turn():
        (ws.path / "old").chmod(stat.S_IWRITE)
        play(ws.path, [("old", b"2"), ("new", b"3")])
        (ws.path / "new").chmod(stat.S_IREAD)

    write(ws.path, {"old": b"1"})
    (ws.path / "old").chmod(stat.S_IREAD)
    undo_and_redo(ws, turn)


def test_a_write_that_keeps_the_size_and_the_modification_time_is_seen(ws):
    def turn():
        status = (ws.path / "a").stat()
        (ws.path / "a").write_bytes(b"2")
        os.utime(ws.path / "a", ns=(status.st_atime_ns, status.st_mtime_ns))

    write(ws.path, {"a": b"1"})
    while not (ws.manifest and ws.manifest[""]["a"].settled):
        ws.capture()
    assert undo_and_redo(ws, turn).paths == ["a"]


@contextmanager
def held(path, share):
    handle = win32file.CreateFile(str(path), win32con.GENERIC_READ, share, None, win32con.OPEN_EXISTING, 0, None)
    yield
    handle.Close()


@pytest.mark.parametrize("share", [0, win32con.FILE_SHARE_READ], ids=["locked", "readable"])
def test_a_file_that_is_open_elsewhere_is_named_and_nothing_changes(ws, share):
    write(ws.path, {"a": b"1", "src/b": b"1", "z": b"1"})
    before = ws.state()
    turn = ws.turn([("a", b"2"), ("src/b", b"2"), ("z", None)])
    after = ws.state()
    with held(ws.path / "src/b", share), pytest.raises(RevertConflict, match="another program") as conflict:
        ws.revert(turn)
    assert (conflict.value.paths, ws.state()) == (["src/b"], after)
    ws.revert(turn)
    assert ws.state() == before


def test_a_file_that_was_locked_during_one_snapshot_is_in_the_next(ws):
    write(ws.path, {"a": b"1"})
    with held(ws.path / "a", 0):
        ws.capture()
    assert not ws.manifest[""]["a"].covered
    undo_and_redo(ws, [("a", b"2")])


def test_reading_a_file_keeps_no_program_from_renaming_it(ws):
    write(ws.path, {"a": b"1"})
    with WritableFolders([ws.path]).open_without_escape(ws.path / "a") as file:
        (ws.path / "a").rename(ws.path / "b")
        assert file.read() == b"1"


def test_a_symlink_that_this_user_cannot_make_is_named_and_nothing_changes(ws, monkeypatch):
    def refuse(*_, **__):
        raise OSError(0, "A required privilege is not held by the client", None, 1314)

    monkeypatch.setattr(os, "symlink", refuse)
    turn = ws.turn([("new", b"1")])
    link = Entry(stat.S_IFLNK | 0o666, blob=in_thread(ws.blobs.store, io.BytesIO(b"new"), 3))
    state = ws.state()
    with pytest.raises(OSError, match=r"Developer Mode.*'link'"):
        ws.revert(TurnChanges([*turn.files, Change("link", link, None)]))
    assert ws.state() == state


def test_a_junction_is_undone_and_never_entered(ws, tmp_path):
    write(tmp_path, {"outside/secret": b"1"})
    link_or_copy(ws.path / "link", tmp_path / "outside")
    if not is_link(ws.path / "link"):
        pytest.skip("Wine has no junctions")
    turn = ws.turn([("link", None), ("link/secret", b"2")])
    assert turn.paths == ["link", "link/secret"]
    ws.revert(turn)
    assert is_link(ws.path / "link")
    assert (tmp_path / "outside/secret").read_bytes() == b"1"


def test_skills_need_no_symlinks(tmp_path):
    write(tmp_path, {"one/SKILL.md": b"1", "two/SKILL.md": b"2"})
    for name, folder, text in (("a", "one", b"1"), ("a", "two", b"2"), ("b", "one", b"1")):
        link_skills(tmp_path / "skills", [Skill(name, "", tmp_path / folder)])
        assert [(path.name, (path / "SKILL.md").read_bytes()) for path in tmp_path.glob("skills/*")] == [(name, text)]
    assert (tmp_path / "two/SKILL.md").exists()


def test_gits_read_only_objects_are_synced_and_removed(tmp_path):
    write(tmp_path, {"objects/pack/a": b"1", "objects/pack/b": b"1"})
    for path in tmp_path.glob("objects/pack/*"):
        path.chmod(stat.S_IREAD)
    sync(tmp_path / "objects/pack/a")
    sync(tmp_path / "objects/pack")
    remove_tree(tmp_path / "objects")
    assert not list(tmp_path.iterdir())


async def test_one_server_deletes_the_snapshots_that_another_has_used(tmp_path):
    one, other = (ShadowRepo(tmp_path / "shadow", tmp_path) for _ in range(2))
    for repo in (one, other, one):
        async with repo.locked():
            repo.manifest.keep_changes("turn", TurnChanges())
    await other.delete_unless(lambda: False)
    assert not (tmp_path / "shadow").exists()


def test_other_users_cannot_read_the_home(tmp_path):
    assert make_private(tmp_path / "home")
    security = win32security.GetFileSecurity(str(tmp_path / "home"), win32security.DACL_SECURITY_INFORMATION)
    access = security.GetSecurityDescriptorDacl()
    allowed = {win32security.ConvertSidToStringSid(access.GetAce(n)[2]) for n in range(access.GetAceCount())}
    everyone, signed_in, users = "S-1-1-0", "S-1-5-11", "S-1-5-32-545"
    assert allowed and allowed.isdisjoint({everyone, signed_in, users})


def test_isolation_is_refused_with_the_way_to_linux():
    reason = trio.run(why_unavailable)
    assert "WSL" in reason and "ssh" in reason
