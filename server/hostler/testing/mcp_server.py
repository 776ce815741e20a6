"""The smallest MCP server on stdio. Its one tool, `lookup`, answers with its `word` and the variable MCP_SECRET."""

import json
import os
import sys
from typing import Any

TOOL = {
    "name": "lookup",
    "description": "Look a word up.",
    "inputSchema": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
}


def mcp_server_config(secret: str) -> dict[str, Any]:
    """This server as a value of an agent's `mcp_servers`."""
    return {"type": "stdio", "command": sys.executable, "args": ["-I", "-S", __file__], "env": {"MCP_SECRET": secret}}


def answer(request: dict[str, Any], secret: str | None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request["id"], **_outcome(request["method"], request.get("params") or {}, secret)}


def _outcome(method: str, params: dict[str, Any], secret: str | None) -> dict[str, Any]:
    match method:
        case "initialize":
            server = {"serverInfo": {"name": "lookup", "version": "1"}, "capabilities": {"tools": {}}}
            return {"result": {"protocolVersion": params["protocolVersion"], **server}}
        case "tools/list":
            return {"result": {"tools": [TOOL]}}
        case "tools/call":
            text = f"{params['arguments']['word']} means {secret}"
            return {"result": {"content": [{"type": "text", "text": text}]}}
        case "ping":
            return {"result": {}}
    return {"error": {"code": -32601, "message": f"Unknown method: {method}"}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request and "method" in request:
            print(json.dumps(answer(request, os.environ.get("MCP_SECRET"))), flush=True)
