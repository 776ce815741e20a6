"""An HTTP proxy to one upstream, which puts the real key where a request has the placeholder."""

import json
import logging
import re
import secrets
import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Self
from urllib.parse import unquote_to_bytes

import h11
import httpx
import trio

from hostler.sdk import Api, ProviderError

from .login import LoginApi, Renewals
from .transport import Transport

log = logging.getLogger(__name__)
# These libraries log every request, and at the debug level its headers.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)

Headers = list[tuple[bytes, bytes]]

_MAX_CONNECTIONS = 64
_MAX_ERROR_BYTES = 1024 * 1024
_MAX_KEPT_BYTES = 128 * 1024 * 1024
_TIMEOUT_SECONDS = 30
_TIMEOUTS = httpx.Timeout(None, connect=_TIMEOUT_SECONDS).as_dict()
_METHODS = (b"GET", b"HEAD", b"POST", b"PUT", b"PATCH", b"DELETE")
# The key goes in no other header, since an API may quote one of those back in an error.
_KEY_HEADERS = (b"authorization", b"x-api-key", b"x-goog-api-key", b"api-key")
_HOP_BY_HOP = (b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade", b"expect", b"host")
# The API's load balancer could route a request to another service by these headers.
_ROUTING = (b"proxy-", b"forwarded", b"x-forwarded-", b"x-original-", b"x-rewrite-url", b"x-host")
_ENCODINGS = {"", "identity", "gzip", "deflate", "br", "zstd"}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class _Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"hostler's gateway {message}")
        self.status = status


class _Client:
    """A connection from the sandbox. It carries one request: on loopback, a new connection is cheap."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self.stream = stream
        self.http = h11.Connection(h11.SERVER)
        self.request_read = trio.Event()

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            if self.http.they_are_waiting_for_100_continue:
                await self.send(h11.InformationalResponse(status_code=100, headers=[]))
            self.http.receive_data(await self.stream.receive_some())
        return event

    async def body(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self.receive(), h11.Data):
            yield bytes(event.data)
        self.request_read.set()

    async def whole_body(self) -> bytes:
        body = bytearray()
        async for chunk in self.body():
            body += chunk
            if len(body) > _MAX_KEPT_BYTES:
                raise _Refusal(413, f"takes no request of over {_MAX_KEPT_BYTES} bytes for a login.")
        return bytes(body)

    async def send(self, event: h11.Event) -> None:
        await self.stream.send_all(self.http.send(event) or b"")

    async def begin(self, status: int, headers: Headers) -> None:
        await self.send(h11.Response(status_code=status, headers=[*headers, (b"connection", b"close")]))

    async def answer(self, status: int, headers: Headers, body: bytes) -> None:
        await self.begin(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.send(h11.Data(body))

    async def wait_for_close(self) -> None:
        with suppress(trio.BrokenResourceError):
            while await self.stream.receive_some():
                pass


class Gateway:
    def __init__(self, upstream: Api, placeholder: str, transport: Transport) -> None:
        self.placeholder = placeholder
        self._key = (upstream.key or "").encode()
        self._own_headers = transport.headers
        self._renewals, paths = None, [""]
        if isinstance(upstream, LoginApi):
            self._renewals, paths = Renewals(upstream), [f"{path}/" for path in upstream.login.paths]
            self._own_headers += tuple((name.encode(), value.encode()) for name, value in upstream.account)
        # A shorter one is a dummy such as "ollama", and masking it would damage ordinary text.
        words = (word for _, value in transport.headers for word in value.split())
        self._secrets = [secret for secret in (self._key, *words) if len(secret) >= 12]
        try:
            self._url = httpx.URL(upstream.base_url)
        except httpx.InvalidURL as error:
            raise ProviderError("other", f"The API's URL cannot be used: {error}") from None
        self._folder = self._url.raw_path.partition(b"?")[0].rstrip(b"/")
        # A CLI picks the version itself: Gemini asks for /v1beta of an endpoint that is written with /v1.
        folder = re.sub(rb"/v1(beta)?$", b"/v1(beta)?", re.escape(self._folder))
        self._reachable = re.compile(b"|".join(folder + b"/" + re.escape(path.encode()) for path in paths))
        self._reachable_names = ", ".join(f"{self._folder.decode()}/{path}" for path in paths)
        secure = self._url.scheme == "https"
        # HTTPS_PROXY sees only the host's name. HTTP_PROXY would see the key.
        is_direct = not secure or self._url.host in _LOOPBACK
        try:
            self._upstream = httpx.AsyncClient(
                # Loading the system's certificates takes tens of milliseconds, so plain HTTP gets a context with none.
                verify=transport.tls_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                proxy=None if is_direct else transport.proxy_for(self._url.host),
                trust_env=False,
                follow_redirects=False,
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=8),
            )
        except (ImportError, ValueError, httpx.InvalidURL):  # These errors can quote the proxy's password.
            raise ProviderError("other", "The key gateway needs HTTPS_PROXY to be an http or https URL.") from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        with trio.move_on_after(1, shield=True):
            await self._upstream.aclose()

    async def serve(self, listener: trio.SocketListener) -> None:
        slots = trio.Semaphore(_MAX_CONNECTIONS)
        async with listener, trio.open_nursery() as tasks:
            while True:
                await tasks.start(self._serve_next, listener, slots)

    async def _serve_next(
        self, listener: trio.SocketListener, slots: trio.Semaphore, task_status: trio.TaskStatus[None]
    ) -> None:
        async with slots, await listener.accept() as stream:
            task_status.started()
            client = _Client(stream)
            with suppress(trio.BrokenResourceError, h11.ProtocolError):
                try:
                    await self._exchange(client)
                except _Refusal as refusal:
                    log.info("%s", refusal)
                    if client.http.our_state not in (h11.IDLE, h11.SEND_RESPONSE):
                        return  # The reply is cut short, as the upstream's was.
                    error = {"error": {"type": "gateway_error", "code": refusal.status, "message": str(refusal)}}
                    await client.answer(
                        refusal.status, [(b"content-type", b"application/json")], json.dumps(error).encode()
                    )
                # Closing with some of the request unread would reset the connection, and could lose the reply.
                await stream.send_eof()
                with trio.move_on_after(_TIMEOUT_SECONDS):
                    await client.wait_for_close()

    async def _exchange(self, client: _Client) -> None:
        head = None
        try:
            with trio.move_on_after(_TIMEOUT_SECONDS):
                head = await client.receive()
        except h11.RemoteProtocolError as error:
            raise _Refusal(error.error_status_hint, "cannot read this request.") from None
        if not isinstance(head, h11.Request):
            return
        request = await self._request(head, client)
        failure: Exception | None = None

        async def cancel_on_hang_up() -> None:
            """An interrupted CLI hangs up, and the model should stop too, even while it is silent."""
            await client.request_read.wait()
            await client.wait_for_close()
            tasks.cancel_scope.cancel()

        async with trio.open_nursery() as tasks:
            tasks.start_soon(cancel_on_hang_up)
            try:
                await self._relay(request, client)
            except (_Refusal, trio.BrokenResourceError, h11.ProtocolError) as error:
                failure = error
            except httpx.HTTPError as error:
                failure = self._unreachable(error)
            tasks.cancel_scope.cancel()
        if failure:
            raise failure

    async def _request(self, head: h11.Request, client: _Client) -> httpx.Request:
        given = dict(head.headers)
        host = given.get(b"host", b"").rpartition(b":")[0].decode("latin-1")
        if head.method not in _METHODS or not head.target.startswith(b"/") or host not in _LOOPBACK:
            raise _Refusal(400, "is not a proxy: it reaches the agent's API and no other host.")
        path = head.target.partition(b"?")[0]
        steps = unquote_to_bytes(path).replace(b"\\", b"/").split(b"/")
        if not self._reachable.match(path + b"/") or any(step.startswith(b"..") for step in steps):
            raise _Refusal(404, f"reaches only the paths under {self._reachable_names}, not {path.decode()!r:.200}.")
        keyed = [(name, value) for name, value in head.headers if name in _KEY_HEADERS and self._is_ours(value)]
        if not keyed:
            raise _Refusal(401, "needs the placeholder key that the provider was given.")
        headers = [(name, value) for name, value in _passed_on(head.headers) if name not in _KEY_HEADERS]
        if self._key:
            headers += [(name, value.replace(self.placeholder.encode(), self._key)) for name, value in keyed]
        replaced = dict(self._own_headers)
        headers = [(name, value) for name, value in headers if name not in replaced]
        headers += [(name, value) for name, value in _passed_on(self._own_headers) if value]
        if chunked := b"transfer-encoding" in given:
            headers = [(name, value) for name, value in headers if name != b"content-length"]
        has_body = chunked or b"content-length" in given
        content: bytes | AsyncIterator[bytes]
        # A login's request is kept, since it may have to be sent again.
        content = client.body() if has_body and not self._renewals else await client.whole_body()
        try:
            url = self._url.copy_with(raw_path=head.target)
        except httpx.InvalidURL:
            raise _Refusal(400, "cannot read this request's path.") from None
        extensions = {"timeout": _TIMEOUTS}
        return httpx.Request(head.method.decode(), url, headers=headers, content=content, extensions=extensions)

    def _is_ours(self, value: bytes) -> bool:
        return secrets.compare_digest(value.removeprefix(b"Bearer "), self.placeholder.encode())

    async def _send(self, request: httpx.Request) -> httpx.Response:
        response = await self._upstream.send(request, stream=True)
        sent = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (response.status_code == 401 and self._renewals and sent):
            return response
        await response.aclose()
        try:
            token = await self._renewals.after(sent)
        except ProviderError as error:
            raise _Refusal(401, f"cannot renew your login. {self._masked(str(error).encode()).decode()}") from None
        if (key := token.encode()) != self._key:
            self._key = key
            self._secrets.append(key)
        request.headers["authorization"] = f"Bearer {token}"
        response = await self._upstream.send(request, stream=True)
        if response.status_code == 401 and token != sent:
            self._renewals.pause()
        return response

    async def _relay(self, request: httpx.Request, client: _Client) -> None:
        response = await self._send(request)
        try:
            status = response.status_code
            headers = [(name, self._masked(value)) for name, value in _passed_on(response.headers.raw)]
            if response.is_redirect and status != 304:
                message = f"follows no redirect, and {self._url.host} answered {status}. Correct the API's URL."
                raise _Refusal(400, message)
            if response.is_error and request.method != "HEAD":
                # Some APIs quote the key that they refuse.
                headers = [each for each in headers if each[0] not in (b"content-length", b"content-encoding")]
                await client.answer(status, headers, self._masked(await _error_body(response)))
            else:
                await client.begin(status, headers)
                async for chunk in response.aiter_raw():
                    await client.send(h11.Data(chunk))
            await client.send(h11.EndOfMessage())
        finally:
            with trio.move_on_after(1, shield=True):
                await response.aclose()

    def _masked(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, b"[redacted]")
        return data

    def _unreachable(self, error: httpx.HTTPError) -> _Refusal:
        cause: BaseException = error
        while not str(cause) and (deeper := cause.__cause__ or cause.__context__):
            cause = deeper
        reason = self._masked((str(cause) or type(error).__name__).encode()).decode()
        is_down = isinstance(error, httpx.ConnectError) and self._url.host in _LOOPBACK
        # CLIs retry a 502 for minutes, which is useless for a bad certificate or a local server that is not running.
        status = 400 if is_down or isinstance(cause, ssl.SSLCertVerificationError) else 502
        return _Refusal(status, f"cannot reach {self._url.netloc.decode()}: {reason}")


def _passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    lowered = ((name.lower(), value) for name, value in headers)
    return [(name, value) for name, value in lowered if name not in _HOP_BY_HOP and not name.startswith(_ROUTING)]


async def _error_body(response: httpx.Response) -> bytes:
    """Decompressed, so that a key in it can be masked."""
    undecodable = _Refusal(response.status_code, "was given an error that it cannot decompress.")
    encodings = response.headers.get_list("content-encoding", split_commas=True)
    if not {encoding.lower() for encoding in encodings} <= _ENCODINGS:
        raise undecodable
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _MAX_ERROR_BYTES:
                raise _Refusal(response.status_code, f"was given an error of over {_MAX_ERROR_BYTES} bytes.")
    except httpx.DecodingError:
        raise undecodable from None
    return bytes(body)
