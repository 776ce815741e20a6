"""A path that is swapped while a snapshot is being taken leads the snapshot nowhere."""

import errno
import io
import os
import shutil

import pytest
from hostler.workspace import capture


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside/inner").mkdir(parents=True)
    for name in ("file", "inner/file", "inner/private-name"):
        (tmp_path / "outside" / name).write_text("diary-marker")
    return tmp_path / "outside"


def swap_before(monkeypatch, method, is_due, swap):
    original, swapped = getattr(capture.Capture, method), []

    def swapping(self, first, *others):
        if not swapped and is_due(first.path):
            swapped.append(swap())
        return original(self, first, *others)

    monkeypatch.setattr(capture.Capture, method, swapping)
    return swapped


@pytest.mark.parametrize("target", ["outside", "loop"])
@pytest.mark.parametrize(("method", "due"), [("_compare", "a"), ("_compare", "a/inner"), ("_read", "a/inner/file")])
async def test_a_folder_that_becomes_a_symlink_is_not_entered(method, due, target, ws, outside, monkeypatch):
    def swap():
        shutil.rmtree(ws / "a")
        (ws / "a").symlink_to(outside if target == "outside" else "a")

    ws.write({"a/inner/file": "own"})
    # An inode's number says nothing if it has been used again, or is on another device.
    monkeypatch.setattr(os.path, "samestat", lambda *_: True)
    swapped = swap_before(monkeypatch, method, due.__eq__, swap)

    await ws.capture()

    folders = ws.repo.manifest.folders()
    assert swapped
    assert not [name for entries in folders.values() for name in entries if name in ("file", "private-name")]


@pytest.mark.parametrize("kind", ["symlink", "pipe"])
async def test_a_file_that_is_swapped_as_it_is_opened_costs_no_snapshot(kind, ws, outside, monkeypatch):
    def swap_and_open(name, folder):
        if name == "swapped":
            (ws / name).unlink()
            (ws / name).symlink_to(outside / "file") if kind == "symlink" else os.mkfifo(ws / name)
        return open_regular(name, folder)

    open_regular = capture.open_regular
    monkeypatch.setattr(capture, "open_regular", swap_and_open)
    ws.write({"swapped": "own", "kept": "own"})

    await ws.capture()

    assert list(ws.repo.manifest.folders()[""]) == ["kept"]


async def test_a_file_that_is_locked_while_it_is_read_costs_no_other_file(ws, monkeypatch):
    class Locked(io.BufferedReader):
        def read(self, size):
            if self.tell():
                raise PermissionError(errno.EACCES, "Another process has locked a portion of the file")
            return super().read(size)

    def open_locked(name, folder):
        file = open_regular(name, folder)
        return Locked(file.detach()) if name == "locked" else file

    open_regular = capture.open_regular
    monkeypatch.setattr(capture, "open_regular", open_locked)
    ws.write({"a": "1", "locked": "x" * (2**20 + 1), "z": "1"})

    await ws.revert(await ws.turn("rm a z"))

    assert not ws.repo.manifest.folders()[""]["locked"].covered
    assert (ws / "a").read_text() == (ws / "z").read_text() == "1"
