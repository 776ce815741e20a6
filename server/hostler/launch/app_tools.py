"""Offers the app's tools to a provider as an MCP server. The CLI starts a relay on stdio, and hostler answers."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from hostler import __version__
from hostler import protocol as p
from hostler.json_schemas import SchemaChecker
from hostler.platform import socket_relay
from hostler.platform.local_socket import serve_at
from hostler.rpc import LineFraming, Peer, Wire
from hostler.rpc.dispatch import Dispatcher, Service
from hostler.rpc.jsonrpc import Request
from hostler.rpc.tasks import background

Json = dict[str, Any]
CallTool = Callable[[str, Json], Awaitable[p.ToolResolved]]

_CALL_SECONDS = 86_400
# The input has to fit in an event.
_MAX_NESTING = p.MAX_NESTING - 10
_MCP_VERSIONS = ("2025-06-18", "2025-03-26", "2024-11-05")


class AppToolServer(Service):
    def __init__(self, tools: Sequence[p.ClientTool], schemas: SchemaChecker, call: CallTool) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._schemas = schemas
        self._call = call
        self.handlers = {"initialize": _initialize, "ping": _ping, "tools/list": self._list, "tools/call": self._run}

    @asynccontextmanager
    async def listening(self, folder: Path) -> AsyncIterator[p.StdioMcpServer]:
        """Gives the entry for `mcp_servers`. A sandbox has to have `folder`."""
        path = folder / "app.sock"
        async with background() as tasks:
            await tasks.start(serve_at, path, self._serve)
            args = ["-I", "-S", socket_relay.__file__, str(path)]
            try:
                yield p.StdioMcpServer(command=sys.executable, args=args, timeout_seconds=_CALL_SECONDS)
            finally:
                path.unlink(missing_ok=True)

    async def _serve(self, stream: trio.SocketStream) -> None:
        wire = Wire(stream, stream, LineFraming(p.MAX_MESSAGE_BYTES))
        async with background() as tasks:
            tasks.start_soon(wire.write_posted)
            await Dispatcher(wire, Peer(wire.post), self, _MAX_NESTING).read(tasks)

    async def _list(self, request: Request) -> Json:
        tools = self._tools.values()
        return {"tools": [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools]}

    async def _run(self, request: Request) -> Json:
        name, input = str(request.params.get("name")), request.params.get("arguments") or {}
        if name not in self._tools:
            return _failure(f"There is no tool {name:.100}.")
        if problems := await self._schemas.value_problems(self._tools[name].input_schema, input):
            return _failure(f"The input does not fit the tool's schema. {p.describe(problems)}")
        result = await self._call(name, input)
        if result.error is not None:
            return _failure(result.error)
        return {"content": [_as_mcp(part) for part in result.output or ()]}


async def _initialize(request: Request) -> Json:
    asked = request.params.get("protocolVersion")
    return {
        "protocolVersion": asked if asked in _MCP_VERSIONS else _MCP_VERSIONS[0],
        "serverInfo": {"name": p.APP_SERVER, "version": __version__},
        "capabilities": {"tools": {}},
    }


async def _ping(request: Request) -> Json:
    return {}


def _failure(message: str) -> Json:
    return {"content": [{"type": "text", "text": message}], "isError": True}


def _as_mcp(part: p.ToolContent) -> Json:
    if isinstance(part, p.ImageInput):
        return {"type": "image", "data": part.data, "mimeType": part.media_type}
    return {"type": "text", "text": part.text}
