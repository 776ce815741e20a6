"""Holds the first turn until the agent's MCP servers have started. Codex itself goes on without them after a second."""

from collections.abc import Collection

import trio
from hostler import protocol as p
from hostler.sdk import Host, Progress, Starting

_SECONDS = 30
"""Codex's own limit for a server's start."""


class McpStart:
    def __init__(self, host: Host, handshake_seconds: float) -> None:
        self.expected: Collection[str] = ()
        self._host = host
        # A turn that is still starting after `handshake_seconds` would fail.
        self._seconds = min(_SECONDS, handshake_seconds / 2)
        self._ended: set[str] = set()
        self._changed = trio.lowlevel.ParkingLot()

    def ended(self, server: str) -> None:
        """It is ready, or has failed."""
        self._ended.add(server)
        self._changed.unpark_all()

    async def wait(self) -> None:
        if not self._pending:
            return
        with trio.move_on_after(self._seconds):
            while pending := self._pending:
                self._host.emit(Starting(f"the MCP server {' and '.join(pending)}"))
                await self._changed.park()
        for server in self._pending:
            message = f"The MCP server {server} has not started in {self._seconds:g} s. Codex goes on without it."
            self._host.emit(p.Notice(code="mcp_failed", message=message))
        self.expected = ()
        self._host.emit(Progress())

    @property
    def _pending(self) -> list[str]:
        return [server for server in self.expected if server not in self._ended]
