"""The HTTP server behind every dialect: it records requests and hands out the scripted replies."""

import contextlib
import gzip
import json
import socket
import ssl
import struct
import threading
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import urlsplit

import brotli  # type: ignore[import-untyped]

from hostler.testing.model.anthropic import Anthropic
from hostler.testing.model.dialect import Dialect, Dropped, Events, Request, WasReset, reached
from hostler.testing.model.gemini import Gemini
from hostler.testing.model.openai_chat import OpenAiChat
from hostler.testing.model.openai_responses import OpenAiResponses
from hostler.testing.steps import Headers, Hold, HttpError, Pause, Reply, Reset, Text

DIALECTS = (OpenAiResponses(), OpenAiChat(), Anthropic(), Gemini())
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {"br": brotli.compress, "gzip": gzip.compress}


class ScriptedModel:
    """Each request of the agent's loop takes the next reply. Side requests, such as titles, get canned answers."""

    def __init__(self, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        self.requests: list[Request] = []
        """Those of the agent's loop, oldest first."""
        self.other_requests: list[Request] = []
        self.default: Reply = [Text("ok")]
        """The reply when the script has run out."""
        self.route: Callable[[Request], Reply | None] = lambda request: None
        """Return a reply from it to answer a request of the loop ahead of the script."""
        self.route_side: Callable[[Request], Reply | None] = lambda request: None
        """Like `route`, for a request outside the agent's loop, such as one for a summary."""
        self.canned: dict[str, object] = {}
        """JSON bodies by path, for requests that are not model calls."""
        self.expired_keys: set[str] = set()
        """A request of the loop that has one of these in a header gets a 401."""
        self.websocket_status = 426
        """The answer to a WebSocket request. 426 asks the client to use HTTP; a company's proxy says 403."""
        self._replies: deque[Reply] = deque()
        self._holds: list[Hold] = []
        self._http = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, self))
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self._http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *replies: Reply) -> None:
        """Replace the replies that are still waiting."""
        self._replies = deque(replies)

    def reply_to(self, request: Request) -> Reply:
        self.requests.append(request)
        if any(key in value for key in self.expired_keys for value in request.headers.values()):
            return [HttpError(401, "The token has expired.", fields={"code": "token_expired"})]
        reply = self.route(request)
        if reply is None:
            reply = self._replies.popleft() if self._replies else self.default
        parts = [part for step in reply for part in getattr(step, "deltas", [step])]
        self._holds += [part for part in parts if isinstance(part, Hold)]
        return reply

    def close(self) -> None:
        for hold in self._holds:
            hold.release()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, model: ScriptedModel, *arguments: Any) -> None:
        self.model = model
        super().__init__(*arguments)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, urlsplit(self.path).path, headers, self._read_body())
        dialect = next((each for each in DIALECTS if request.path.endswith(each.paths)), None)
        try:
            if dialect and request.method == "POST":
                self._serve_model(dialect, request)
            else:
                self._serve_other(request)
        except Dropped:
            self.close_connection = True
        except WasReset:
            # With a linger time of zero, closing sends RST in place of FIN.
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True

    do_GET = do_HEAD = do_POST

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _serve_model(self, dialect: Dialect, request: Request) -> None:
        if dialect.is_turn(request):
            steps = list(self.model.reply_to(request))
        else:
            self.model.other_requests.append(request)
            steps = list(self.model.route_side(request) or dialect.side_reply(request))
        if error := next((step for step in steps if isinstance(step, HttpError)), None):
            list(reached(steps[: steps.index(error)]))  # Waits at the holds before it.
            self._send_json(error.status, dialect.error_body(error), error.headers, error.compressed)
            return
        while steps and isinstance(steps[0], Pause | Reset):
            list(reached([steps.pop(0)]))
        headers = next((step.values for step in steps if isinstance(step, Headers)), {})
        answer = dialect.answer(request, steps)
        if isinstance(answer, dict):
            self._send_json(200, answer, headers)
        else:
            self._send_events(answer, headers)

    def _serve_other(self, request: Request) -> None:
        self.model.other_requests.append(request)
        if request.path in self.model.canned:
            self._send_json(200, self.model.canned[request.path], {})
        else:
            status = self.model.websocket_status if "upgrade" in request.headers else 404
            self._send_json(status, {"error": {"message": "not scripted"}}, {})

    def _send_head(self, status: int, headers: Mapping[str, object]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_json(self, status: int, body: object, headers: Mapping[str, object], compressed: bool = False) -> None:
        data = json.dumps(body).encode()
        accepted = [name for name in COMPRESSORS if name in self.headers.get("accept-encoding", "")]
        if compressed and accepted:
            data = COMPRESSORS[accepted[0]](data)
            headers = {**headers, "content-encoding": accepted[0]}
        self._send_head(status, {"content-type": "application/json", "content-length": len(data), **headers})
        if self.command != "HEAD":
            self.wfile.write(data)

    def _send_events(self, events: Events, headers: Mapping[str, object]) -> None:
        self._send_head(200, {"content-type": "text/event-stream", "connection": "close", **headers})
        for event in events:
            if isinstance(event, str):
                self.wfile.write(f"data: {event}\n\n".encode())
            else:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
