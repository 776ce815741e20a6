"""Frames over a pair of streams."""

from collections import deque
from typing import Any

import trio

from .codec import dumps, to_bytes
from .framing import FrameError, Framing

_CHUNK_BYTES = 256 * 1024


class Wire:
    """Posting never waits, so messages leave in the order of the calls. Its owner runs `write_posted` as a task."""

    def __init__(self, incoming: trio.abc.ReceiveStream, outgoing: trio.abc.SendStream, framing: Framing) -> None:
        self.framing = framing
        self.backlog = 0
        """Bytes that are posted and not yet written."""
        self._incoming = incoming
        self._outgoing = outgoing
        self._frames: deque[bytes | FrameError] = deque()
        self._ended = False
        self._outbox: list[bytes] = []
        self._broken = False
        self._posted = trio.lowlevel.ParkingLot()
        self._written = trio.lowlevel.ParkingLot()

    async def receive(self) -> bytes | FrameError | None:
        """The next frame, or None at the end. It yields to other tasks only when it has to read."""
        while not self._frames and not self._ended:
            try:
                data = await self._incoming.receive_some(_CHUNK_BYTES)
            except (trio.BrokenResourceError, trio.ClosedResourceError):
                data = b""
            self._ended = not data
            self._frames.extend(self.framing.feed(bytes(data)))
        return self._frames.popleft() if self._frames else None

    def post(self, message: Any) -> None:
        self.post_bytes(to_bytes(dumps(message)))

    def post_bytes(self, body: bytes) -> None:
        if not self._broken:
            frame = self.framing.wrap(body)
            self._outbox.append(frame)
            self.backlog += len(frame)
            self._posted.unpark()

    async def drain(self, down_to: int = 0) -> None:
        while self.backlog > down_to:
            await self._written.park()

    async def stalled_for(self, seconds: float) -> None:
        """Returns once bytes have waited that long and the other side has read none of them."""
        while True:
            was_waiting = self.backlog > 0
            with trio.move_on_after(seconds) as timeout:
                await self._written.park()
            if was_waiting and timeout.cancelled_caught:
                return

    async def write_posted(self) -> None:
        """Returns when the other side no longer reads. What is posted after that is dropped."""
        try:
            while True:
                while not self._outbox:
                    await self._posted.park()
                data, self._outbox = b"".join(self._outbox), []
                await self._write(memoryview(data))
                del data  # It can be large, and the next message may be long in coming.
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            pass
        finally:
            self._broken, self._outbox, self.backlog = True, [], 0
            self._written.unpark_all()

    async def _write(self, data: memoryview) -> None:
        for start in range(0, len(data), _CHUNK_BYTES):
            chunk = data[start : start + _CHUNK_BYTES]
            await self._outgoing.send_all(chunk)
            self.backlog -= len(chunk)
            self._written.unpark_all()
