"""The socket behind an app's tools, and its relay."""

import sys

import pytest
import trio
from hostler.platform import socket_relay
from hostler.platform.local_socket import serve_at
from hostler.sdk import background


async def echo(stream):
    async with stream:
        async for data in stream:
            await stream.send_all(data)


async def relayed(path, data):
    command = [sys.executable, "-I", "-S", socket_relay.__file__, path]
    return (await trio.run_process(command, stdin=data, capture_stdout=True)).stdout


@pytest.mark.parametrize("system", ["native", "as_macos"])
async def test_a_path_may_be_longer_than_an_address(system, request, tmp_path):
    if system != "native":
        request.getfixturevalue(system)
    path = tmp_path / ("é" * 60) / "app.sock"
    path.parent.mkdir()
    async with background() as tasks:
        await tasks.start(serve_at, path, echo)
        assert await relayed(path, b"a\r\n\x1a\n") == b"a\r\n\x1a\n"
    assert path.exists()


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows uses a port")
async def test_the_port_serves_only_who_has_read_the_file(tmp_path):
    async with background() as tasks:
        await tasks.start(serve_at, tmp_path / "app.sock", echo)
        port, secret = (tmp_path / "app.sock").read_text().split()
        async with (
            await trio.open_tcp_stream("127.0.0.1", int(port)),  # A silent one keeps nobody waiting.
            await trio.open_tcp_stream("127.0.0.1", int(port)) as mistaken,
        ):
            await mistaken.send_all(b"x" * len(secret))
            assert await mistaken.receive_some() == b""
            assert await relayed(tmp_path / "app.sock", b"hello") == b"hello"
