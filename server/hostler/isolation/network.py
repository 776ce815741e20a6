"""hostler's two ways into a sandbox's own network: the gateway's port, and connections to the CLI's."""

import errno
import marshal
import socket
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

import trio

from .access import Access


class Network:
    """Talks to init.py, which makes the sockets."""

    def __init__(self, control: trio.socket.SocketType) -> None:
        self._control = control
        self._started = trio.Event()
        self._requests = trio.Lock()

    async def run(self, argv: Sequence[str], env: Mapping[str, str], gateway: Access | None) -> None:
        """Tells init.py to start the command, and then serves the gateway to it."""
        listener = None
        # A sandbox that fails to start has said why on stderr, which is what the adapter reports.
        with suppress(OSError, trio.BrokenResourceError):
            command = marshal.dumps((list(argv), dict(env), gateway.port if gateway else None))
            await trio.SocketStream(self._control).send_all(command)
            listener = await self._receive()
        self._started.set()
        if listener:
            with listener:
                if gateway:
                    await gateway.serve(trio.SocketListener(listener))

    async def new_socket(self) -> trio.socket.SocketType:
        await self._started.wait()
        async with self._requests:
            await self._control.send(b".")
            return await self._receive()

    async def _receive(self) -> trio.socket.SocketType:
        if sys.platform != "linux":
            raise NotImplementedError
        _, parts, _, _ = await self._control.recvmsg(1, socket.CMSG_LEN(4), socket.MSG_CMSG_CLOEXEC)
        if not parts:
            raise OSError(errno.ECONNREFUSED, "The sandbox has ended")
        return trio.socket.socket(fileno=memoryview(parts[0][2]).cast("i")[0])
