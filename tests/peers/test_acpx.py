"""`hostler acp` under the real acpx, with the real Codex behind it."""

import shlex
import subprocess
import sys
from contextlib import closing

import pytest
from hostler.testing import Text, clean_env
from hostler.testing.waiting import eventually

from tests.support.peers import NODE_BIN, peer_path
from tests.support.rigs.codex import CodexRig

pytestmark = pytest.mark.peers


@pytest.fixture
def codex(user_home):
    with closing(CodexRig(user_home)) as rig:
        yield rig


@pytest.fixture
def acpx(codex, user_home, workspace):
    (user_home / "bin").mkdir()
    (user_home / "bin/codex").symlink_to(codex.executable)
    env = clean_env(user_home) | codex.env()
    env["PATH"] = f"{user_home}/bin:{env['PATH'].split(':', 1)[1]}"  # Codex is the only CLI installed.

    agent = shlex.join([sys.executable, "-m", "hostler", "acp", "--provider", "mock"])

    def acpx(*arguments):
        command = [NODE_BIN / "node", peer_path("acpx"), "--agent", agent, "--format", "quiet", *arguments]
        return subprocess.run(command, env=env, cwd=workspace, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    return acpx


def test_a_model_of_another_provider_is_chosen_by_its_flag(acpx, codex, workspace):
    codex.script([codex.write_file(workspace / "new.txt", "hello")], [Text("Written.")])
    done = acpx("--model", "codex/gpt-5.5", "--approve-all", "exec", "Write a file.")
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip().endswith("Written.")
    assert (workspace / "new.txt").read_text() == "hello\n"


def test_a_denial_holds(acpx, codex, workspace):
    codex.script([codex.write_file(workspace / "new.txt", "hello")], [Text("Not allowed.")])
    done = acpx("--model", "codex", "--deny-all", "exec", "Write a file.")
    assert done.stdout.strip().endswith("Not allowed."), done.stderr
    assert not (workspace / "new.txt").exists()


def test_a_saved_session_goes_on_in_a_new_process(acpx, server, user_home):
    assert acpx("sessions", "new").returncode == 0
    try:
        for word in ("one", "two"):
            done = acpx("--ttl", "1", word)
            assert done.stdout.strip() == f"echo: {word}", done.stderr
            # acpx keeps its agent for `--ttl` seconds, and holds this lock meanwhile.
            eventually(lambda: not list(user_home.glob(".acpx/queues/*.lock")), "acpx to end its agent")
    finally:
        assert acpx("sessions", "close").returncode == 0
    [session] = server.call("session/list")["sessions"]
    events = [entry["event"] for entry in server.journal(session["session_id"])]
    assert [event["text"] for event in events if event["type"] == "message_completed"] == ["echo: one", "echo: two"]
