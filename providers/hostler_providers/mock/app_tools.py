"""Calls one of the app's tools as a CLI does: through the MCP server that hostler offers."""

from typing import Any

from hostler import protocol as p
from hostler.sdk import Child, Host, Launch, RpcError

from .config import MockConfig, MockToolCall

_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "mock", "version": "1"}}


async def call_app_tool(call: MockToolCall, launch: Launch[MockConfig], host: Host) -> str:
    """Reports the call, and returns the text of its output or its error."""
    arguments = call.input or {}
    host.emit(
        p.ToolStarted(item_id="call", kind="mcp", title=call.name, server=p.APP_SERVER, tool=call.name, input=arguments)
    )
    try:
        result = await _result(launch, call.name, arguments)
        output = "\n".join(part.get("text", f"[{part['type']}]") for part in result["content"])
        has_failed = result.get("isError", False)
    except RpcError as error:
        output, has_failed = str(error), True
    host.emit(p.ToolCompleted(item_id="call", status="failed" if has_failed else "completed", output=output))
    return output


async def _result(launch: Launch[MockConfig], name: str, arguments: dict[str, Any]) -> Any:
    server = launch.mcp_servers.get(p.APP_SERVER)
    if not isinstance(server, p.StdioMcpServer):
        return {"content": [{"type": "text", "text": "The session has no tools."}], "isError": True}
    argv, env = [server.command, *(server.args or ())], {**launch.env, **(server.env or {})}
    async with launch.spawn(argv, env=env, cwd=launch.workspace) as child:
        await _request(child, "initialize", _HELLO)
        child.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return await _request(child, "tools/call", {"name": name, "arguments": arguments})


async def _request(child: Child, method: str, params: dict[str, Any]) -> Any:
    child.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
    while (reply := await child.receive()).get("id") != method:
        pass
    if "error" in reply:
        raise RpcError.from_wire(reply["error"])
    return reply["result"]
