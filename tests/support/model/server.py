"""The HTTP server behind every dialect: it records requests and hands out the scripted replies."""

import contextlib
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hostler.testing.steps import Hold, HttpError, Text

from tests.support.model import anthropic, gemini, openai_chat, openai_responses
from tests.support.model.dialect import Dropped, Headers, Request

DIALECTS = (openai_responses, openai_chat, anthropic, gemini)


class ScriptedModel:
    """Each request of the agent's loop takes the next reply. Side requests, such as titles, get canned answers."""

    def __init__(self, port=0):
        self.requests = []  # the agent loop's, oldest first
        self.other_requests = []
        self.default = [Text("ok")]  # the reply when the script has run out
        self.route = lambda request: None  # return a reply from it to answer a loop request out of turn
        self.canned = {}  # path -> JSON body, for requests that are no model calls
        self._replies = deque()
        self._holds = []
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *replies):
        """Replace the replies that are still waiting."""
        self._replies = deque(replies)

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.route(request)
        if reply is None:
            reply = self._replies.popleft() if self._replies else self.default
        parts = [part for step in reply for part in getattr(step, "deltas", [step])]
        self._holds += [part for part in parts if isinstance(part, Hold)]
        return reply

    def close(self):
        for hold in self._holds:
            hold.release()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path.partition("?")[0], headers, self._read_body())
        try:
            self._serve(self.server.model, request)
        except ConnectionError:
            request.aborted = True
            raise

    do_GET = do_HEAD = do_POST

    def _read_body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _serve(self, model, request):
        dialect = next((each for each in DIALECTS if request.method == "POST" and each.handles(request)), None)
        if dialect is None:
            model.other_requests.append(request)
            self._serve_other(model, request)
            return
        if dialect.is_turn(request):
            steps = model.reply_to(request)
        else:
            model.other_requests.append(request)
            steps = dialect.side_reply(request)
        if error := next((step for step in steps if isinstance(step, HttpError)), None):
            for hold in steps[: steps.index(error)]:
                hold.block()
            self._send_json(error.status, dialect.error_body(error), error.headers)
            return
        headers = next((step.values for step in steps if isinstance(step, Headers)), {})
        answer = dialect.answer(request, steps)
        if isinstance(answer, dict):
            self._send_json(200, answer, headers)
        else:
            self._send_events(answer, headers)

    def _serve_other(self, model, request):
        if request.path in model.canned:
            self._send_json(200, model.canned[request.path], {})
        else:
            # 426 makes Codex fall back from WebSocket to HTTP.
            self._send_json(426 if "upgrade" in request.headers else 404, {"error": {"message": "not scripted"}}, {})

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_json(self, status, body, headers):
        data = json.dumps(body).encode()
        self._send_head(status, {"content-type": "application/json", "content-length": len(data), **headers})
        if self.command != "HEAD":
            self.wfile.write(data)

    def _send_events(self, events, headers):
        self._send_head(200, {"content-type": "text/event-stream", "connection": "close", **headers})
        with contextlib.suppress(Dropped):
            for event in events:
                if isinstance(event, str):
                    self.wfile.write(f"data: {event}\n\n".encode())
                else:
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
