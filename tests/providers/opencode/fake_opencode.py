"""An OpenCode with the faults that the real one cannot be made to show. FAULT picks one of the start, a prompt one of
the turn. It prints a banner and floods stderr in any case, and otherwise replays a recorded turn."""

import json
import os
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

events = queue.Queue()


def recorded(name):
    return [json.loads(line) for line in (Path(__file__).parent / f"frames/{name}.jsonl").read_text().splitlines()]


def misbehave(fault, write):
    if fault == "cuts a line short":
        write('{"type": "te')
    elif fault == "closes stdout":
        os.close(1)
    elif fault == "exits":
        os._exit(7)
    elif fault != "never answers":
        return
    threading.Event().wait()


def run():
    frames = [frame for frame in recorded("run") if isinstance(frame, dict)][-3:]
    fault = sys.stdin.read().split("\n")[-1]
    print(json.dumps(frames[0]), flush=True)
    misbehave(fault, lambda line: print(line, flush=True))
    for frame in ({"type": "novelty"}, *frames[1:]):
        print(json.dumps(frame))


class Api(BaseHTTPRequestHandler):
    frames = recorded("text")
    prompt = next(frame["properties"]["info"] for frame in frames if frame["type"] == "message.updated")

    def log_message(self, *arguments):
        pass

    def answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        path = self.path.partition("?")[0]
        if path != "/global/event":
            session = {"id": self.prompt["sessionID"], "directory": str(Path.cwd())}
            answers = {"/agent": [{"name": "build", "mode": "primary"}], "/mcp": {}, "/command": []}
            self.answer(json.dumps(answers.get(path, session)))
            return
        self.answer('data: {"payload": {"type": "server.connected"}}\n\n')
        while True:
            self.wfile.write(f"data: {events.get()}\n\n".encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "parts" in body:
            misbehave(body["parts"][0]["text"].split("\n")[-1], events.put)
            novelty = {"type": "novelty", "properties": {"sessionID": self.prompt["sessionID"]}}
            for frame in (novelty, *self.frames):
                events.put(json.dumps({"payload": frame}).replace(self.prompt["id"], body["messageID"]))
        self.answer(json.dumps({"id": self.prompt["sessionID"], "directory": str(Path.cwd())}))


if (races := Path("races")).exists() and (left := int(races.read_text())):
    races.write_text(str(left - 1))
    sys.exit("Error: Unexpected error\n\nFailed query: \n        CREATE TABLE `workspace` (")
print("Welcome to OpenCode!", flush=True)
print(("noise " * 50 + "\n") * 4000 + "last words", file=sys.stderr, flush=True)
misbehave(os.environ.get("FAULT"), print)
if sys.argv[1] == "run":
    run()
else:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    print(f"opencode server listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
