"""A forward proxy on loopback, as `HTTP_PROXY` and `HTTPS_PROXY` name one."""

import contextlib
import selectors
import socket
import threading
from functools import partial
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any, Self

from hostler.testing.model.server import ScriptedModel


class Proxy:
    """Whatever host a client asks for, it connects to `model` and to nothing else."""

    def __init__(self, model: ScriptedModel) -> None:
        self.model = model
        self.targets: list[str] = []
        """What each connection asked for first: a URL, or `host:port` for a tunnel."""
        self._server = ThreadingTCPServer(("127.0.0.1", 0), partial(_Relay, self))
        self._server.daemon_threads = True
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Relay(BaseRequestHandler):
    def __init__(self, proxy: Proxy, *arguments: Any) -> None:
        self.proxy = proxy
        super().__init__(*arguments)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            self._relay(self.request)

    def _relay(self, client: socket.socket) -> None:
        received = b""
        while b"\r\n\r\n" not in received:
            if not (data := client.recv(65536)):
                return
            received += data
        method, target = received.split(maxsplit=2)[:2]
        self.proxy.targets.append(target.decode())
        if method == b"CONNECT":
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            received = received.partition(b"\r\n\r\n")[2]
        with (
            socket.create_connection(("127.0.0.1", self.proxy.model.port)) as model,
            selectors.DefaultSelector() as selector,
        ):
            model.sendall(received)
            selector.register(client, selectors.EVENT_READ, (client, model))
            selector.register(model, selectors.EVENT_READ, (model, client))
            while True:
                for key, _ in selector.select():
                    source, destination = key.data
                    if not (data := source.recv(65536)):
                        return
                    destination.sendall(data)
