"""A socket in a folder, for programs on this machine. Only who can open the folder reaches it.

Python has no Unix sockets on Windows. There a private file names a loopback port, and the secret that opens it.
"""

import os
import secrets
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import trio

if sys.platform == "win32":
    from .windows.shared_files import open_shared

HAS_PROC = sys.platform == "linux"
_SECRET_SECONDS = 30


async def serve_at(
    path: Path,
    serve: Callable[[trio.SocketStream], Awaitable[None]],
    task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
) -> None:
    """Serves each connection of `socket_relay.py`, until it is cancelled."""

    async def serve_if_known(stream: trio.SocketStream) -> None:
        if await _sends(stream, secret):
            await serve(stream)

    path.unlink(missing_ok=True)
    with _new_socket() as socket:
        secret = await _bind(socket, path)
        socket.listen()
        task_status.started()
        await trio.serve_listeners(serve_if_known, [trio.SocketListener(socket)])


async def _sends(stream: trio.SocketStream, secret: bytes) -> bool:
    received = b""
    with trio.move_on_after(_SECRET_SECONDS), suppress(trio.BrokenResourceError):
        while len(received) < len(secret) and (data := await stream.receive_some(len(secret) - len(received))):
            received += data
    return secrets.compare_digest(received, secret)


if sys.platform == "win32":

    def _new_socket() -> trio.socket.SocketType:
        return trio.socket.socket()

    async def _bind(socket: trio.socket.SocketType, path: Path) -> bytes:
        secret = secrets.token_hex(32).encode()
        socket.setsockopt(trio.socket.SOL_SOCKET, trio.socket.SO_EXCLUSIVEADDRUSE, 1)
        await socket.bind(("127.0.0.1", 0))
        with os.fdopen(open_shared(path, write=True), "wb") as file:
            file.write(b"%d %s" % (socket.getsockname()[1], secret))
        return secret

else:

    def _new_socket() -> trio.socket.SocketType:
        return trio.socket.socket(trio.socket.AF_UNIX)

    async def _bind(socket: trio.socket.SocketType, path: Path) -> bytes:
        with _short_name(path.parent) as folder:
            await socket.bind(f"{folder}/{path.name}")
        return b""


@contextmanager
def _short_name(folder: Path) -> Iterator[str]:
    """A Unix socket's address may have only about 100 bytes."""
    if HAS_PROC:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{descriptor}"
        finally:
            os.close(descriptor)
    else:
        with tempfile.TemporaryDirectory(dir="/tmp") as short:  # TMPDIR is long on macOS.
            Path(short, "to").symlink_to(folder.absolute())
            yield f"{short}/to"
