"""Locks, and the daemon that inherits one."""

import shutil
import sys

import pytest
import trio
from hostler.platform.daemon import open_log, start_daemon
from hostler.platform.locks import FileLock, NumberedLocks, lock_folder

DAEMON = """
import os, sys, time
from hostler.platform.daemon import inherited
lock = inherited(sys.argv[2])
os.write(lock, b"signed")
print("logged", flush=True)
while os.path.exists(sys.argv[1]):
    time.sleep(0.02)
"""
TAKE_NUMBERS = """
import pathlib, sys
from hostler.platform.locks import NumberedLocks
locks = NumberedLocks(pathlib.Path(sys.argv[1]))
print(*(locks.try_acquire(number) for number in (1, 2, 3)))
"""


async def test_a_numbered_lock_keeps_out_another_process_until_its_holder_ends(tmp_path):
    locks = NumberedLocks(tmp_path / "locks")
    assert locks.try_acquire(1) and locks.try_acquire(2)
    locks.release(2)
    other = await trio.run_process([sys.executable, "-c", TAKE_NUMBERS, tmp_path / "locks"], capture_stdout=True)
    assert other.stdout.split() == [b"False", b"True", b"True"]
    assert locks.try_acquire(3)


async def test_a_daemon_keeps_the_lock_that_it_inherits(tmp_path):
    lock, log, stay = FileLock(tmp_path / "lock"), tmp_path / "log", tmp_path / "stay"
    stay.touch()
    log.write_text("earlier ")
    assert not lock.is_held()
    try:
        with lock.try_acquire() as held, open_log(log) as output:
            await start_daemon([sys.executable, "-c", DAEMON, str(stay)], output=output.fileno(), inherit=held.fileno())
        assert lock.is_held() and lock.try_acquire() is None
        while not log.read_text().endswith("\n"):
            await trio.sleep(0.02)
        assert (log.read_text(), lock.path.read_text()) == ("earlier logged\n", "signed")
        log.unlink()
    finally:
        stay.unlink()
    await lock.released()
    assert not lock.is_held()


async def test_a_folder_has_one_holder_who_may_delete_it(tmp_path):
    folder = tmp_path / "folder"
    async with lock_folder(folder, 0), lock_folder(folder / "inner", 0):
        with pytest.raises(TimeoutError):
            async with lock_folder(folder / "inner/..", 0):
                pass
        shutil.rmtree(folder)
    async with lock_folder(folder, 0, create=False) as exists:
        assert not exists
    async with lock_folder(folder, 0) as exists:
        assert exists and not list(folder.iterdir())
