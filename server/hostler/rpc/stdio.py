"""This process's own stdin and stdout as streams."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from .framing import Framing
from .wire import Wire


class _Descriptor(trio.abc.Stream):
    """Takes one pass through the event loop for a message, where trio's own stream takes two."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        mode = os.fstat(descriptor).st_mode
        # A terminal would stay non-blocking for its shell after a SIGKILL, and a file cannot be polled.
        self._pollable = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
        if self._pollable:
            os.set_blocking(descriptor, False)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        size = max_bytes or 65536
        try:
            if not self._pollable:
                return await trio.to_thread.run_sync(os.read, self._descriptor, size, abandon_on_cancel=True)
            await trio.lowlevel.wait_readable(self._descriptor)
            return os.read(self._descriptor, size)
        except BlockingIOError:
            return await self.receive_some(size)
        except OSError as error:
            raise trio.BrokenResourceError from error

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:
                await self.wait_send_all_might_not_block()
            except OSError as error:
                raise trio.BrokenResourceError from error

    def fileno(self) -> int:
        return self._descriptor

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.wait_writable(self._descriptor)

    async def aclose(self) -> None:
        self.release()

    def release(self) -> None:
        if self._pollable:
            os.set_blocking(self._descriptor, True)


@contextmanager
def own_stdio(framing: Framing) -> Iterator[Wire]:
    """Takes both for the protocol alone: a plug-in's `print` goes to stderr, and no child can read a request."""
    incoming, outgoing = _Descriptor(os.dup(0)), _Descriptor(os.dup(1))
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    try:
        yield Wire(incoming, outgoing, framing, outgoing.fileno)
    finally:
        incoming.release()
        outgoing.release()
