"""A socket in a folder, for programs on this machine. It needs no port, and only who can open the folder reaches it."""

import os
import sys
from pathlib import Path

import trio


async def listen_at(path: Path) -> trio.SocketListener:
    path.unlink(missing_ok=True)
    listener = trio.socket.socket(trio.socket.AF_UNIX)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        # An address may have only about 100 bytes. On Linux the folder's descriptor gives a short one.
        await listener.bind(f"/proc/self/fd/{folder}/{path.name}" if sys.platform == "linux" else str(path))
        listener.listen()
    except BaseException:
        listener.close()
        raise
    finally:
        os.close(folder)
    return trio.SocketListener(listener)
