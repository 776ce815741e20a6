"""An MCP server whose one tool has the user fill in a form, and answers with what came back."""

import json
import sys

FIELDS = {"colour": {"type": "string", "enum": ["bay", "grey"]}, "age": {"type": "integer"}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve():
    for message in map(json.loads, sys.stdin):
        match message.get("method"):
            case "initialize":
                hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "form", "version": "1"}}
                send(id=message["id"], result={"protocolVersion": "2025-06-18", **hello})
            case "tools/list":
                send(id=message["id"], result={"tools": [{"name": "fill", "inputSchema": {"type": "object"}}]})
            case "tools/call":
                form = {"message": "Describe the horse.", "requestedSchema": {"type": "object", "properties": FIELDS}}
                send(id=f"form-{message['id']}", method="elicitation/create", params=form)
            case None:
                content = [{"type": "text", "text": json.dumps(message["result"])}]
                send(id=int(message["id"].removeprefix("form-")), result={"content": content})
            case _ if "id" in message:
                send(id=message["id"], error={"code": -32601, "message": "Unknown method"})


if __name__ == "__main__":
    serve()
