"""The gateway, between a raw client and an upstream on loopback."""

import gzip
import hashlib
import ssl
import tracemalloc
import zlib
from contextlib import asynccontextmanager, suppress
from functools import partial

import brotli
import h11
import httpx
import pytest
import trio
import trio.testing
import trustme
import zstandard
from hostler.isolation import open_gateway
from hostler.isolation.login import LoginApi, put_stub
from hostler.sdk import Api, Login, ProviderError, Token, background

from tests.isolation.rigs import KEY

CHUNKED = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def reply(status, body=b"", **headers):
    fields = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {len(body)}\r\n{fields}\r\n".encode() + body


class Upstream:
    """Records each request, and then sends `answer`: bytes, or a function that is given the stream."""

    def __init__(self, answer):
        self.answer, self.requests, self.bodies = answer, [], []

    async def serve(self, stream):
        http, body = h11.Connection(h11.SERVER), hashlib.sha256()
        with suppress(trio.BrokenResourceError, h11.RemoteProtocolError):
            while not isinstance(event := http.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
                if event is h11.NEED_DATA:
                    http.receive_data(await stream.receive_some())
                elif isinstance(event, h11.Request):
                    self.requests.append(event)
                else:
                    body.update(event.data)
            self.bodies.append(body.digest())
            await (self.answer(stream) if callable(self.answer) else stream.send_all(self.answer))


@asynccontextmanager
async def listening(answer, tls=None):
    upstream = Upstream(answer)
    serve = partial(trio.serve_ssl_over_tcp, ssl_context=tls, https_compatible=True) if tls else trio.serve_tcp
    async with background() as tasks:
        (listener,) = await tasks.start(partial(serve, upstream.serve, 0, host="127.0.0.1"))
        upstream.host = f"127.0.0.1:{(listener.transport_listener if tls else listener).socket.getsockname()[1]}"
        upstream.url = f"{'https' if tls else 'http'}://{upstream.host}/v1"
        yield upstream


@asynccontextmanager
async def gateway_to(url, key=KEY):
    async with open_gateway(Api(url, key), network=True) as access:
        options = {"headers": {"x-api-key": access.api.key}, "trust_env": False, "verify": False, "timeout": 60}
        async with httpx.AsyncClient(base_url=access.api.base_url, **options) as client:
            client.access = access
            yield client


async def status_of(client, request):
    async with await trio.open_tcp_stream("127.0.0.1", client.access.port) as stream:
        await stream.send_all(f"{request}\r\nx-api-key: {client.access.api.key}\r\n\r\n".encode())
        return int((await stream.receive_some()).split()[1])


async def test_the_key_goes_where_the_placeholder_was_and_nowhere_else():
    async with listening(reply(200, b"fine", x_request="7")) as upstream, gateway_to(upstream.url) as client:
        placeholder = client.access.api.key
        headers = {"authorization": f"Bearer {placeholder}", "x-note": placeholder, "x-forwarded-host": "other"}
        response = await client.post(f"/a%2Fb:c?note={placeholder}", headers=headers, content=placeholder)

    assert (response.text, response.headers["x-request"]) == ("fine", "7")
    (request,) = upstream.requests
    seen = {name.decode(): value.decode() for name, value in request.headers}
    assert (seen["authorization"], seen["x-api-key"], seen["x-note"]) == (f"Bearer {KEY}", KEY, placeholder)
    assert (seen["host"], "x-forwarded-host" in seen) == (upstream.host, False)
    assert request.target.decode() == f"/v1/a%2Fb:c?note={placeholder}"
    assert upstream.bodies == [hashlib.sha256(placeholder.encode()).digest()]


async def test_an_api_with_no_key_is_sent_none():
    async with listening(reply(200)) as upstream, gateway_to(upstream.url, None) as client:
        assert (await client.get("/models")).status_code == 200
    assert b"x-api-key" not in dict(upstream.requests[0].headers)


async def test_a_request_for_another_host_or_path_goes_nowhere(monkeypatch):
    async with listening(reply(200)) as upstream, listening(reply(200)) as other:
        for variable in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(variable, f"http://{other.host}")
        async with gateway_to(upstream.url) as client:
            host = f"host: 127.0.0.1:{client.access.port}"
            for request, status in {
                f"GET {other.url}/models HTTP/1.1\r\n{host}": 400,
                f"CONNECT {other.host} HTTP/1.1\r\n{host}": 400,
                f"GET @{other.host}/v1 HTTP/1.1\r\n{host}": 400,
                f"GET //{other.host}/v1 HTTP/1.1\r\n{host}": 404,
                "GET /v1/models HTTP/1.1\r\nhost: other.invalid": 400,
                f"TRACE /v1/models HTTP/1.1\r\n{host}": 400,
                f"GET /v1/../admin HTTP/1.1\r\n{host}": 404,
                f"GET /v1/%2e%2e%2fadmin HTTP/1.1\r\n{host}": 404,
                f"GET /v1alpha/a HTTP/1.1\r\n{host}": 404,
                f"GET /v10 HTTP/1.1\r\n{host}": 404,
                f"GET /v1/a#b HTTP/1.1\r\n{host}": 400,
                "nonsense": 400,
            }.items():
                assert await status_of(client, request) == status, request
            assert (await client.get("/models", headers={"x-api-key": "guess"})).status_code == 401
            assert not upstream.requests
            assert await status_of(client, f"GET /v1/models HTTP/1.1\r\nhost: {other.host}") == 200
    assert (len(upstream.requests), other.requests) == (1, [])


@pytest.mark.parametrize("status", [301, 307])
async def test_a_redirect_is_neither_followed_nor_passed_on(status):
    async with (
        listening(reply(200)) as other,
        listening(reply(status, location=other.url)) as upstream,
        gateway_to(upstream.url) as client,
    ):
        response = await client.post("/messages", content=b"{}", follow_redirects=True)
    assert (response.status_code, other.requests) == (400, [])
    assert "follows no redirect" in response.json()["error"]["message"]


COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstandard.compress}


@pytest.mark.parametrize("encoding", COMPRESSORS)
async def test_an_error_arrives_without_the_key_that_it_quotes(encoding):
    body = COMPRESSORS[encoding](f"Bad key {KEY}.".encode())
    answer = reply(401, body, content_encoding=encoding, retry_after=5, x_key=KEY)
    async with listening(answer) as upstream, gateway_to(upstream.url) as client:
        response = await client.get("/models")
    assert (response.status_code, response.text) == (401, "Bad key [redacted].")
    assert (response.headers["retry-after"], response.headers["x-key"]) == ("5", "[redacted]")


@pytest.mark.parametrize("encoding", ["gzip", "compress"])
async def test_an_error_that_cannot_be_decompressed_keeps_its_status_and_loses_its_body(encoding):
    answer = reply(429, KEY.encode(), content_encoding=encoding)
    async with listening(answer) as upstream, gateway_to(upstream.url) as client:
        response = await client.get("/models")
    assert response.status_code == 429
    assert response.json()["error"]["message"] == "hostler's gateway was given an error that it cannot decompress."


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
@pytest.mark.parametrize(("name", "trusted"), [("127.0.0.1", True), ("127.0.0.1", False), ("other.invalid", True)])
async def test_tls_needs_a_trusted_certificate_for_that_host(name, trusted, variable, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(tls)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))

    async with listening(reply(200, b"fine"), tls) as upstream, gateway_to(upstream.url) as client:
        response = await client.post("/messages", content=b"{}")

    if trusted and name == "127.0.0.1":
        assert (response.text, dict(upstream.requests[0].headers)[b"x-api-key"]) == ("fine", KEY.encode())
    else:
        assert (response.status_code, upstream.requests) == (400, [])
        assert "certificate" in response.text


async def test_tls_goes_through_https_proxy_whatever_the_other_proxies_are(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("api.invalid").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    upstream = Upstream(reply(200, b"fine"))

    async def tunnel(stream):
        await stream.send_all(b"HTTP/1.1 200 OK\r\n\r\n")
        await upstream.serve(trio.SSLStream(stream, tls, server_side=True, https_compatible=True))

    async with listening(tunnel) as proxy:
        env = {"https_proxy": proxy.host, "all_proxy": f"socks5://{proxy.host}", "no_proxy": "localhost"}
        for name, value in (env | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}).items():
            monkeypatch.setenv(name, value)
        async with gateway_to("https://api.invalid") as client:
            assert (await client.get("/models")).text == "fine"
    assert [request.target for request in proxy.requests] == [b"api.invalid:443"]
    assert KEY not in str(proxy.requests)
    assert dict(upstream.requests[0].headers)[b"x-api-key"] == KEY.encode()


async def test_an_upstream_that_is_down_is_named():
    with trio.socket.socket() as unlistening:
        await unlistening.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unlistening.getsockname()[1]}"
        async with gateway_to(f"http://{host}") as client:
            response = await client.post("/messages", content=b"x" * 3_000_000)
    assert response.status_code == 400, "a CLI would retry a 502 for minutes"
    assert f"cannot reach {host}" in response.text


async def test_a_slow_sender_is_not_cut_off_before_it_can_read_its_refusal(mock_clock):
    async with (
        listening(reply(200)) as upstream,
        gateway_to(upstream.url) as client,
        await trio.open_tcp_stream("127.0.0.1", client.access.port) as stream,
    ):
        await stream.send_all(b"POST /v1/messages HTTP/1.1\r\nhost: 127.0.0.1:1\r\ncontent-length: 20000000\r\n\r\n")
        assert b"".join([data async for data in stream]).startswith(b"HTTP/1.1 401")
        await trio.testing.wait_all_tasks_blocked()
        mock_clock.jump(10)
        await stream.send_all(b"x" * 20_000_000)  # Most clients give up on a broken pipe here, and read nothing.


async def test_a_reply_that_is_cut_short_does_not_look_whole():
    async with listening(CHUNKED + chunk(b"half")) as upstream, gateway_to(upstream.url) as client:
        with pytest.raises(httpx.RemoteProtocolError):
            await client.get("/events")


async def test_each_chunk_passes_at_once_and_a_hang_up_reaches_the_upstream():
    arrived, hung_up = trio.Semaphore(0), trio.Event()

    async def answer(stream):
        await stream.send_all(CHUNKED)
        for data in (b"a", b"b", b"c"):
            await stream.send_all(chunk(data))
            await arrived.acquire()
        await stream.receive_some()
        hung_up.set()

    async with listening(answer) as upstream, gateway_to(upstream.url) as client:
        async with client.stream("POST", "/messages", content=b"{}") as response:
            chunks = response.aiter_raw()
            for expected in (b"a", b"b", b"c"):
                assert await anext(chunks) == expected
                arrived.release()
            await chunks.aclose()
        with trio.fail_after(60):
            await hung_up.wait()


async def test_memory_stays_flat_over_100_mb_each_way():
    piece, count = b"x" * 100_000, 1000

    async def pieces():
        for _ in range(count):
            yield piece

    async def answer(stream):
        await stream.send_all(CHUNKED)
        async for data in pieces():
            await stream.send_all(chunk(data))
        await stream.send_all(chunk(b""))

    async with listening(answer) as upstream, gateway_to(upstream.url) as client:
        received = hashlib.sha256()
        tracemalloc.start()
        try:
            async with client.stream("POST", "/messages", content=pieces()) as response:
                async for data in response.aiter_raw():
                    received.update(data)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert upstream.bodies == [received.digest()] == [hashlib.sha256(piece * count).digest()]
    assert peak < 5_000_000


class Tokens:
    """A login that gives a new token each time."""

    def __init__(self, url):
        self.url, self.account, self.asked = url, "mine", []

    async def token(self, env, refused):
        self.asked.append(refused)
        await trio.lowlevel.checkpoint()
        headers = {"X-Account": self.account, "x-region": ""}
        return Token(value=f"login-token-number-{len(self.asked)}", base_url=self.url, headers=headers, stub=str)


@asynccontextmanager
async def login_gateway(upstream):
    tokens = Tokens(upstream.url)
    login = Login(is_saved=bool, token=tokens.token, stub_file="stub", paths=["a/model"])
    async with open_gateway(await LoginApi.fetch(login, {}), network=True) as access:
        headers = {"authorization": f"Bearer {access.stub}"}
        async with httpx.AsyncClient(
            base_url=access.api.base_url, headers=headers, trust_env=False, verify=False, timeout=60
        ) as client:
            yield client, tokens


async def test_a_login_reaches_only_its_paths_and_its_own_account():
    async with listening(reply(200)) as upstream, login_gateway(upstream) as (client, _):
        for path in ("/chats", "/a", "/a/models", "/a/model/%2e%2e/chats"):
            assert (await client.get(path)).status_code == 404
        assert (await client.get("/a/model/b?c", headers={"x-account": "other", "x-region": "far"})).status_code == 200

    (request,) = upstream.requests
    assert [header for header in request.headers if header[0].startswith(b"x-")] == [(b"x-account", b"mine")]


async def test_requests_that_are_refused_together_renew_the_login_once():
    refusals, statuses = trio.Event(), []

    async def answer(stream):
        if len(upstream.bodies) == 3:
            refusals.set()
        is_first_try = len(upstream.bodies) <= 3
        await refusals.wait()
        await stream.send_all(reply(401 if is_first_try else 200))

    async def post(client):
        statuses.append((await client.post("/a/model", content=b"prompt")).status_code)

    async with listening(answer) as upstream, login_gateway(upstream) as (client, tokens), trio.open_nursery() as tasks:
        for _ in range(3):
            tasks.start_soon(post, client)

    assert (statuses, tokens.asked) == ([200] * 3, [None, "login-token-number-1"])
    assert [dict(each.headers)[b"authorization"] for each in upstream.requests[3:]] == [
        b"Bearer login-token-number-2"
    ] * 3
    assert upstream.bodies == [hashlib.sha256(b"prompt").digest()] * 6


async def test_a_renewal_that_does_not_help_is_not_repeated_and_no_token_is_quoted():
    refusal = reply(401, b"login-token-number-1 login-token-number-2")
    async with listening(refusal) as upstream, login_gateway(upstream) as (client, tokens):
        for _ in range(3):
            response = await client.get("/a/model")
            assert (response.status_code, response.text) == (401, "[redacted] [redacted]")
    assert len(tokens.asked) == 2


async def test_a_login_that_is_now_another_accounts_is_not_used():
    async with listening(reply(401)) as upstream, login_gateway(upstream) as (client, tokens):
        tokens.account = "other"
        assert "now for another account" in (await client.get("/a/model")).text
    assert len(upstream.requests) == 1


def test_a_stub_is_written_through_no_symlink(tmp_path):
    for name in ("state/own", "outside"):
        (tmp_path / name).mkdir(parents=True)
    (saved := tmp_path / "outside/login").write_text("real")
    (tmp_path / "state/own/login").symlink_to(saved)
    (tmp_path / "state/linked").symlink_to(saved.parent)

    put_stub(tmp_path / "state", "own/login", "stub")
    put_stub(tmp_path / "state", "linked/login", None)
    with pytest.raises(ProviderError, match="Cannot write the login's stub"):
        put_stub(tmp_path / "state", "linked/login", "stub")

    assert ((tmp_path / "state/own/login").read_text(), saved.read_text()) == ("stub", "real")
