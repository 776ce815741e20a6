"""This process's own stdin and stdout as streams."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import trio

T = TypeVar("T")


@contextmanager
def own_stdio() -> Iterator[tuple[trio.abc.ReceiveStream, trio.abc.SendStream]]:
    """Takes both for the protocol alone: a plug-in's `print` goes to stderr, and no child can read a request."""
    with closing(_stream(os.dup(0))) as incoming, closing(_stream(os.dup(1))) as outgoing:
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        yield incoming, outgoing


if sys.platform == "win32":

    def _stream(descriptor: int) -> "_BlockingStream":
        return _BlockingStream(descriptor)

else:

    def _stream(descriptor: int) -> "trio.lowlevel.FdStream | _BlockingStream":
        # FdStream sets O_NONBLOCK. After a SIGKILL, a terminal would stay non-blocking for its shell.
        mode = os.fstat(descriptor).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            return trio.lowlevel.FdStream(descriptor)
        return _BlockingStream(descriptor)


class _BlockingStream(trio.abc.Stream):
    """A terminal, a file or a pipe of Windows, read and written in a thread."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        return await self._in_thread(os.read, max_bytes or 65536, trio.lowlevel.wait_readable)

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            written = await self._in_thread(os.write, rest, trio.lowlevel.wait_writable)
            rest = rest[written:]

    async def _in_thread(self, call: Callable[[int, Any], T], argument: Any, until_ready: Callable[[int], Any]) -> T:
        while True:
            try:
                return await trio.to_thread.run_sync(call, self._descriptor, argument, abandon_on_cancel=True)
            except BlockingIOError:  # Another program made the terminal non-blocking.
                await until_ready(self._descriptor)
            except OSError as error:
                raise trio.BrokenResourceError from error

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    def close(self) -> None:
        """The descriptor stays open, because an abandoned thread may still use it."""

    async def aclose(self) -> None:
        await trio.lowlevel.checkpoint()
