"""A process's entry is a file, which it keeps locked while it lives. The others write to the mailslot of that name."""

import os
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import trio

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import psutil
import win32con
import win32file

from .errors import os_errors
from .locks import lock_byte
from .security import private_attributes
from .shared_files import open_shared

_WAIT_FOREVER = -1
_BUFFER_BYTES = 4096
_EXIT_SECONDS = 5


class Inbox:
    def __init__(self, entry: Path) -> None:
        self._entry = entry
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os_errors(entry):
            self._slot = win32file.CreateMailslot(_slot_of(entry), 0, _WAIT_FOREVER, private_attributes())
        # The others must not see the file before it is locked, or they would take its owner for dead.
        descriptor, self._held = open_shared(_hidden(entry), write=True), ExitStack()
        self._held.callback(os.close, descriptor)
        os.write(descriptor, b"%d" % os.getpid())
        lock_byte(descriptor, 0, win32con.LOCKFILE_EXCLUSIVE_LOCK)
        _hidden(entry).rename(entry)

    def take_only_urgent(self) -> None:
        _urgent_mark(self._entry).touch()

    async def receive(self) -> bytes | None:
        """A mailslot is never full, so nothing is lost."""
        return await trio.to_thread.run_sync(self._read, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1))

    def _read(self) -> bytes:
        with os_errors(self._entry):
            return bytes(win32file.ReadFile(self._slot, _BUFFER_BYTES)[1])

    def remove(self) -> None:
        self._held.close()
        _remove(self._entry)


def send(entry: Path, message: bytes, is_urgent: bool) -> None:
    with suppress(OSError), os_errors():
        if is_urgent or not _urgent_mark(entry).exists():
            sharing = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE
            slot = win32file.CreateFile(
                _slot_of(entry), win32file.GENERIC_WRITE, sharing, None, win32file.OPEN_EXISTING, 0, None
            )
            with closing(slot):
                win32file.WriteFile(int(slot), message)


def remove_once_unlocked(entry: Path) -> None:
    with suppress(OSError):
        with os.fdopen(open_shared(entry, write=False), "rb") as file:
            lock_byte(file.fileno(), 0, flags=0)
            owner = file.read()
        _remove(entry)
        # Windows frees a dying process's locks one by one, and whoever is woken needs the others to be free too.
        with suppress(psutil.Error, ValueError):
            psutil.Process(int(owner)).wait(_EXIT_SECONDS)


def _remove(entry: Path) -> None:
    for path in (_urgent_mark(entry), entry):
        with suppress(OSError):
            path.unlink()


def _slot_of(entry: Path) -> str:
    return rf"\\.\mailslot\hostler-{entry.name}"


def _hidden(entry: Path) -> Path:
    return entry.with_name(f".{entry.name}")


def _urgent_mark(entry: Path) -> Path:
    return entry.with_name(f".{entry.name}.urgent")
