import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hostler.testing.mcp_server import answer


class McpHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200 if "id" in request else 202)
        self.send_header("content-type", "application/json")
        self.end_headers()
        if "id" in request:
            self.wfile.write(json.dumps(answer(request, self.headers["x-secret"])).encode())

    def do_GET(self):
        self.send_error(405 if self.path == "/mcp" else 404)


@pytest.fixture
def mcp_url():
    """The `lookup` server over HTTP. Its secret is the header `x-secret`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), McpHandler) as http:
        threading.Thread(target=http.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/mcp"
        http.shutdown()
