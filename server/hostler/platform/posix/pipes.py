"""A pipe that can be emptied with no `await`."""

import os
import sys

import trio

assert sys.platform != "win32"

_BUFFER_BYTES = 65536


class Pipe:
    def __init__(self) -> None:
        self._descriptor, self.writing_end = os.pipe()
        """A descriptor, which the caller closes."""
        os.set_blocking(self._descriptor, False)

    def read_nowait(self) -> bytes:
        """All that is in the pipe, or nothing at its end. Raises BlockingIOError."""
        return os.read(self._descriptor, _BUFFER_BYTES)

    async def wait_readable(self) -> None:
        await trio.lowlevel.wait_readable(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)
