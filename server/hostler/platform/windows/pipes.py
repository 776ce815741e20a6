"""Named pipes, for what trio's own cannot do."""

import os
import secrets
import sys
from contextlib import suppress
from typing import Any

import trio

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import pywintypes
import win32event
import win32file
import win32pipe

from .errors import os_errors
from .security import private_attributes

_BUFFER_BYTES = 65536


def create_pipe(name: str) -> Any:
    """The reading end. Raises OSError if the name is taken."""
    mode = win32pipe.PIPE_ACCESS_INBOUND | win32pipe.FILE_FLAG_FIRST_PIPE_INSTANCE | win32file.FILE_FLAG_OVERLAPPED
    with os_errors(name):
        return win32pipe.CreateNamedPipe(
            name, mode, win32pipe.PIPE_REJECT_REMOTE_CLIENTS, 1, 0, _BUFFER_BYTES, 0, private_attributes()
        )


class Pipe:
    """See `posix.pipes.Pipe`."""

    def __init__(self) -> None:
        name = rf"\\.\pipe\hostler-{secrets.token_hex(16)}"
        self._handle = create_pipe(name)
        self.writing_end = os.open(name, os.O_WRONLY | os.O_BINARY)

    def read_nowait(self) -> bytes:
        with os_errors():
            try:
                size = win32pipe.PeekNamedPipe(self._handle, 0)[1]
            except pywintypes.error:  # Every writer has closed it.
                return b""
            if not size:
                raise BlockingIOError
            operation, buffer = _new_operation(), bytearray(size)
            win32file.ReadFile(self._handle, buffer, operation)
            return bytes(buffer[: win32file.GetOverlappedResult(self._handle, operation, True)])

    async def wait_readable(self) -> None:
        """A read of no bytes ends when there are some, and leaves them in the pipe."""
        operation = _new_operation()
        with suppress(pywintypes.error):  # The next read finds the end of the pipe.
            win32file.ReadFile(self._handle, bytearray(), operation)
            try:
                await trio.lowlevel.WaitForSingleObject(int(operation.hEvent))
            finally:
                with suppress(pywintypes.error):
                    win32file.CancelIo(self._handle)
                    win32file.GetOverlappedResult(self._handle, operation, True)

    def close(self) -> None:
        self._handle.Close()


def _new_operation() -> Any:
    operation = pywintypes.OVERLAPPED()
    operation.hEvent = win32event.CreateEvent(None, True, False, None)
    return operation
