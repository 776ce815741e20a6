"""`hostler serve`, byte for byte."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hostler.testing import clean_env

MAX_MESSAGE = 64 * 2**20
HELLO = b'{"id":0,"method":"initialize"}\n'
PING = b'{"id":"ping","method":"agent/list"}\n'
PONG = {"jsonrpc": "2.0", "id": "ping", "result": {"agents": []}}


@pytest.fixture
def command(user_home):
    return {"args": [sys.executable, "-m", "hostler", "serve"], "env": clean_env(user_home)}


@pytest.fixture
def exchange(command):
    """Everything that a server answers to these bytes, by the time that it exits at their end."""

    def exchange(*data):
        output = subprocess.run(**command, input=b"".join(data), stdout=subprocess.PIPE, check=True).stdout
        return [json.loads(line) for line in output.decode().splitlines()]

    return exchange


class Pipe:
    def __init__(self, process):
        self.process = process

    def ask(self, *chunks):
        self.process.stdin.writelines(chunks)
        self.process.stdin.flush()
        return self.read()

    def read(self):
        return json.loads(self.process.stdout.readline())


@pytest.fixture
def pipe(command):
    with subprocess.Popen(**command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        pipe = Pipe(process)
        pipe.ask(HELLO)
        yield pipe
        process.communicate()
    assert process.returncode == 0


def request(method, id=1, **params):
    return json.dumps({"id": id, "method": method, "params": params}, ensure_ascii=False).encode() + b"\n"


def nested(depth):
    return b'{"id":1,"method":"config/validate","params":{"config":%b}}\n' % (b"[" * (depth - 2) + b"]" * (depth - 2))


def test_each_bad_message_gets_its_error_and_the_next_request_works(pipe):
    for message, id, code in [
        (b'{"id":1,"method"\n', None, -32700),
        (b'{"id":1,"method":"\xff"}\n', None, -32700),
        (b'{"id":NaN,"method":"agent/list"}\n', None, -32700),
        (b"[]\n", None, -32600),
        (b'"agent/list"\n', None, -32600),
        (b'{"id":1}\n', 1, -32600),
        (b'{"id":1,"jsonrpc":"1.0","method":"agent/list"}\n', 1, -32600),
        (b'{"id":{},"method":"agent/list"}\n', None, -32600),
        (b'{"id":1,"method":"agent/list","params":7}\n', 1, -32600),
        (b'{"id":1,"method":"agent/lists"}\n', 1, -32601),
        (b'{"id":1,"method":"agent/list","params":[1]}\n', 1, -32602),
        (request("session/read"), 1, -32602),
        (request("session/list", limit="5"), 1, -32602),
        (request("events/read", session_id="x", after_seq=10**30), 1, -32602),
        (request("turn/start", session_id="x", input=[]), 1, -32602),
        (request("turn/start", session_id="x", input=[{"type": "video"}]), 1, -32602),
        (request("tool/respond", session_id="x", call_id="x", output=[0]), 1, -32602),
        (request("session/read", session_id="\0' OR 1"), 1, -32007),
        (request("initialize"), 1, -32003),
        (nested(101), 1, -32011),
        (nested(100_000), 1, -32011),
    ]:
        reply = pipe.ask(message)
        assert (reply["jsonrpc"], reply["id"], reply["error"]["code"]) == ("2.0", id, code), message[:80]
        assert pipe.ask(PING) == PONG
    assert pipe.ask(nested(100))["result"]["problems"]
    assert "/limt: Unknown field" in pipe.ask(request("session/list", limt=5))["error"]["message"]


def test_initialize_comes_first(exchange):
    early, hello, pong = exchange(PING, HELLO, b'{"method":"initialized"}\n', PING)
    assert early["error"]["data"] == {"type": "not_initialized"}
    assert hello["result"]["limits"]["max_message_bytes"] == MAX_MESSAGE and pong == PONG


def test_input_as_editors_save_it(exchange):
    assert exchange(b"\xef\xbb\xbf", HELLO.replace(b"\n", b"\r\n\r\n"), PING.strip())[1] == PONG


def test_a_batch_is_answered_as_one(pipe):
    batch = b'[%b, {"method":"agent/list","params":null}, 5]\n' % PING.strip()
    assert sorted(pipe.ask(batch), key=lambda reply: "error" in reply)[0] == PONG
    assert pipe.ask(b'[{"method":"agent/list"}]\n', PING) == PONG


def test_a_burst_of_5000_requests_gets_5000_answers(exchange):
    replies = exchange(HELLO, *(request("session/list", id) for id in range(1, 5001)))
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(5001))


def test_a_message_at_the_limit_passes_and_a_longer_one_is_never_held(pipe):
    assert pipe.ask(PING[:-2], *[b" " * 2**20] * 400, b"}\n")["error"]["data"] == {"type": "too_large"}
    assert pipe.ask(PING) == PONG
    if sys.platform == "linux":
        peak_kib = Path(f"/proc/{pipe.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        assert int(peak_kib) * 1024 < 3 * MAX_MESSAGE
    assert pipe.ask(PING.strip().ljust(MAX_MESSAGE), b"\n") == PONG
    refused = pipe.ask(PING.strip().ljust(MAX_MESSAGE + 1), b"\n")
    assert (refused["id"], refused["error"]["code"]) == ("ping", -32011)


def test_a_prompt_that_could_not_be_sent_back_is_refused(pipe, mock_config):
    session_id = pipe.ask(request("session/spawn", config=mock_config()))["result"]["session"]["session_id"]
    reply = pipe.ask(request("turn/start", 2, session_id=session_id, input=[{"type": "text", "text": "\x85" * 2**24}]))
    while "id" not in reply:
        reply = pipe.read()
    assert reply["error"]["data"] == {"type": "too_large"}


def test_a_response_comes_before_the_events_that_it_causes(pipe, mock_config):
    session_id = pipe.ask(request("session/spawn", config=mock_config()))["result"]["session"]["session_id"]
    for id in range(2, 12):
        prompt = [{"type": "text", "text": "a\u2028b\u2029c\x85d"}]
        pipe.process.stdin.write(request("turn/start", id, session_id=session_id, input=prompt))
        pipe.process.stdin.flush()
        lines = []
        while b"turn_completed" not in (line := pipe.process.stdout.readline()):
            lines.append(line)
        assert all(line.isascii() for line in lines)
        assert "turn_id" in json.loads(next(line for line in lines if b"turn_id" in line))["result"]


def test_a_slow_request_can_be_cancelled_and_holds_up_no_other(pipe, mock_config, tmp_path):
    (slow := tmp_path / "slow").write_text("#!/bin/sh\nsleep 300\n")
    slow.chmod(0o755)
    config = mock_config() | {"provider": "codex", "provider_config": {"type": "codex", "executable": str(slow)}}
    agent_id = pipe.ask(request("agent/create", config=config))["result"]["agent"]["agent_id"]
    assert pipe.ask(request("provider/list", 7, agent_id=agent_id), request("session/list", 8))["id"] == 8
    reply = pipe.ask(b'{"method":"$/cancelRequest","params":{"id":7}}\n')
    assert (reply["id"], reply["error"]["code"]) == (7, -32800)
    assert psutil.Process(pipe.process.pid).children() == []


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU])
def test_suspending_the_clients_job_does_not_stop_its_server(command, number):
    # A group of its own under a living parent: the kernel does not stop an orphaned group.
    with subprocess.Popen(**command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as process:
        Pipe(process).ask(HELLO)
        process.send_signal(number)
        process.stdin.close()
        ending = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        process.kill()
    assert (ending.si_code, ending.si_status) == (os.CLD_EXITED, 0)


def test_a_terminal_and_a_file_serve_as_stdio(command, tmp_path):
    keyboard, terminal = pty.openpty()
    with (tmp_path / "replies").open("w+b") as replies, subprocess.Popen(**command, stdin=terminal, stdout=replies):
        os.write(keyboard, HELLO + PING + b"\x04")
    assert json.loads((tmp_path / "replies").read_bytes().splitlines()[1]) == PONG
    assert os.get_blocking(terminal)
    os.close(keyboard)
    os.close(terminal)


def test_content_length_framing(command):
    command["args"] += ["--framing", "content-length"]
    data = b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in (HELLO, PING))
    output = subprocess.run(**command, input=data, stdout=subprocess.PIPE, check=True).stdout
    body = json.dumps(PONG, separators=(",", ":")).encode()
    assert output.startswith(b"Content-Length: ") and output.endswith(
        b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
    )


def test_serving_imports_nothing_that_it_does_not_need(command):
    command["args"].insert(1, "-Ximporttime")
    log = subprocess.run(**command, input=HELLO + PING, capture_output=True, check=True).stderr.decode()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "jsonrpcserver" in imported
    assert not imported & {"pygls", "lsprotocol", "httpx", "h11", "keyring", "yaml", "hostler_providers"}
