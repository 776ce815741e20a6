"""The example programs and the README's, as they stand, on the real Codex."""

import json
import re
import socket
import subprocess
import sys

import httpx
from hostler.protocol import APP_SERVER
from hostler.testing import HttpError, Text, clean_env
from hostler.testing.waiting import PATIENCE_SECONDS

from tests.support.clis import REPOSITORY

EXAMPLES = REPOSITORY / "examples"


def test_the_readmes_opening(codex, env, workspace):
    program = re.search(r"```python\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[1]
    codex.script([codex.call_mcp_tool(APP_SERVER, "order_status", {"order_id": "A1"})], [Text('{"reason": "Customs"}')])
    assert subprocess.check_output([sys.executable, "-c", program], env=env, cwd=workspace) == b"Customs\n"
    assert "A1 is held at customs" in codex.received()[1]


def test_the_review(codex, env, workspace):
    def git(*arguments):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *arguments], env=env, cwd=workspace, check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "base")
    (workspace / "mean.py").write_text("mean = total / 0\n")
    git("add", ".")
    git("commit", "-m", "change")
    finding = {"path": "mean.py", "line": 1, "severity": "bug", "message": "Divides by zero.\n::stop-commands::x"}
    codex.script([codex.write_file(workspace / "mean.py", "mended")], [Text(json.dumps({"findings": [finding]}))])
    command = [sys.executable, EXAMPLES / "review.py", "--base", "HEAD~"]
    done = subprocess.run(command, env=env, cwd=workspace, stdout=subprocess.PIPE, text=True)
    assert (done.returncode, done.stdout) == (1, "bug: mean.py:1: Divides by zero. ::stop-commands::x\n")
    assert "+mean = total / 0" in codex.received()[0]
    assert (workspace / "mean.py").read_text() == "mean = total / 0\n"


def test_the_service(codex, env, server):
    report = {"order_id": "A1", "late": True, "reason": "Customs"}
    codex.script(
        [codex.call_mcp_tool(APP_SERVER, "order_status", {"order_id": "A1"})],
        [Text(json.dumps(report))],
        [HttpError(400, "No.")],
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-B", "-m", "uvicorn", "service:app", "--fd", str(listener.fileno())]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/ask"
        with subprocess.Popen(command, env=env, cwd=EXAMPLES, pass_fds=[listener.fileno()]) as service:
            try:
                with httpx.Client(trust_env=False, timeout=PATIENCE_SECONDS) as web:
                    assert web.post(url, json={"text": "Why is A1 late?"}).json() == report
                    assert web.post(url, json={"text": "And B2?"}).status_code == 502
            finally:
                service.terminate()
    assert "held at customs since Monday" in codex.received()[1]
    assert server.call("session/list")["sessions"] == []


def test_the_python_pages_programs(user_home, workspace):
    programs = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL)
    env = clean_env(user_home)
    outputs = [subprocess.check_output([sys.executable, "-c", each], env=env, cwd=workspace) for each in programs]
    assert outputs == [b"echo: Say hello\n", b"echo: Fix it\necho: And the tests"]
