"""hostler.exe, and the Python client."""

import json
import os
import subprocess
import sys

import anyio
import pytest
from hostler.client import connect
from hostler.testing import clean_env
from hostler.testing.waiting import PATIENCE_SECONDS

from tests.support.detached import end_workers

# It presses Ctrl-C in a console of its own, when the turn has begun.
PRESS_CTRL_C = """
import ctypes, signal, subprocess, sys
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: None)
with subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=2) as run:
    next(line for line in run.stdout if b"approval_requested" in line or b"turn_started" in line)
    ctypes.windll.kernel32.GenerateConsoleCtrlEvent(0, 0)
    sys.stdout.buffer.write(run.stdout.read())
sys.exit(run.returncode)
"""


@pytest.fixture
def hostler(user_home, workspace):
    def run(*args, input=b"", code=0, through=(), **options):
        done = subprocess.run(
            [*through, "hostler", *args],
            input=input,
            capture_output=True,
            env=clean_env(user_home) | {"PATH": os.environ["PATH"]},
            cwd=workspace,
            timeout=PATIENCE_SECONDS,
            **options,
        )
        assert done.returncode == code and b"Traceback" not in done.stderr, done.stderr.decode()
        return done.stdout

    yield run
    end_workers(user_home / ".hostler")


def test_run_takes_any_text_and_keeps_its_data_in_the_users_profile(hostler, user_home):
    output = hostler("run", "--provider", "mock", 'é & "%PATH%"', input="\ufeff日本\r\n\x1aend\r\n".encode())
    assert output.decode().startswith('echo: é & "%PATH%"\n\n日本\n') and output.endswith(b"end\n")
    assert (user_home / ".hostler/hostler.db").exists()
    assert "é &" in hostler("sessions").decode()
    assert b"mock" in hostler("doctor", "--json")


def test_a_detached_run_is_waited_for(hostler):
    session_id = hostler("run", "--provider", "mock", "--detach", "later").decode().split()[0]
    assert hostler("wait", session_id) == b"echo: later\n"
    hostler("stop", session_id)


def test_ctrl_c_interrupts_the_turn_and_spares_the_server(hostler):
    hostler("agent", "create", "slow", "provider=mock", "provider_config.delay_ms=60000")
    press = [sys.executable, "-c", PRESS_CTRL_C]
    output = hostler(
        "run", "--agent", "slow", "--json", "hi", through=press, code=130, creationflags=subprocess.CREATE_NO_WINDOW
    )
    assert b'"interrupted"' in output


@pytest.mark.parametrize("framing", ["lines", "content-length"])
def test_serve_reads_and_writes_bytes(hostler, framing):
    body = json.dumps({"jsonrpc": "2.0", "id": "é", "method": "initialize", "params": {}}).encode()
    request = body + b"\r\n" if framing == "lines" else b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    header, _, reply = hostler("serve", "--framing", framing, input=request).rpartition(b"\r\n\r\n")
    assert json.loads(reply)["id"] == "é" and b"\r" not in reply
    assert header == (b"" if framing == "lines" else b"Content-Length: %d" % len(reply))


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_the_python_client_runs_a_turn(backend, user_home, workspace):
    async def main():
        async with connect(env=clean_env(user_home)) as client:
            session = await client.spawn(workspace=workspace, provider="mock")
            return (await session.run("hello")).text

    assert anyio.run(main, backend=backend) == "echo: hello"
