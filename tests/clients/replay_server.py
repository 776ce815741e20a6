"""Usage: replay_server.py CORPUS. Answers as the recorded server did, as long as each request is the recorded one."""

import json
import sys
from pathlib import Path

corpus = json.loads(Path(sys.argv[1]).read_text())


def send(message):
    # Nothing is escaped, so a client that breaks lines anywhere but at LF fails.
    sys.stdout.buffer.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
    sys.stdout.buffer.flush()


for call, line in zip(corpus["calls"], sys.stdin.buffer, strict=True):
    request = json.loads(line)
    if (request["method"], request["params"]) != (call["method"], call["params"]):
        sys.exit(f"Expected {call['method']} {call['params']}, got {request}")
    if call["method"] == "shutdown":
        for notification in corpus["notifications"]:
            send(notification)
    send({"id": request["id"], **{key: call[key] for key in ("result", "error") if key in call}})
