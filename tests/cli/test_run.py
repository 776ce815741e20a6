"""`hostler run` in scripts and pipes."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest
from hostler.testing import Text, eventually
from hostler.testing.processes import expect_gone

from tests.support.rigs.codex import CodexRig
from tests.support.rigs.opencode import OpenCodeRunRig

ODD_BREAKS = "a\u2028b\u2029c\u0085d"


def test_one_agent_for_each_workspace_and_resuming(user, server, tmp_path):
    first = user.run("run", ODD_BREAKS, "--provider", "Mock", "e")
    assert (first.stdout, first.stderr) == (f"echo: {ODD_BREAKS} e\n", "")
    piped = user.run("run", "review:", input="\ufeffone\r\n\x1b[2Jtwo\r\n".encode())
    assert piped.stdout == "echo: review:\n\none\n\\x1b[2Jtwo\n"
    (tmp_path / "other").mkdir()
    assert user.run("run", "-p", "mock", "-C", "../other", input=b"elsewhere\n").stdout == "echo: elsewhere\n"
    assert [agent["config"]["name"] for agent in server.call("agent/list")["agents"]] == ["work space", "other"]

    oldest = server.call("session/list")["sessions"][-1]["session_id"]
    lines = user.run("run", "--resume", oldest[:8], "--json", ODD_BREAKS).stdout.splitlines()
    entries = [json.loads(line) for line in lines]
    assert entries == [entry for entry in server.journal(oldest) if entries[0]["seq"] <= entry["seq"]][: len(lines)]
    assert {"type": "user_message", "input": [{"type": "text", "text": ODD_BREAKS}]} in [e["event"] for e in entries]

    assert user.run("run", "--resume", "the last used").stdout == "echo: the last used\n"
    assert server.journal(oldest)[-1]["seq"] > entries[-1]["seq"] + 4
    assert user.run("run", "--resume", "continue").stdout == "echo: continue\n"
    assert "--resume -- dead" in user.fails("run", "--resume", "dead", input=b"x")
    assert "no session 'nope'" in user.fails("run", "--resume", "nope", "hi")
    listed = user.run("sessions", "--workspace", ".").stdout.splitlines()
    assert len(listed) == 3 and listed[1].startswith(oldest[:8])


def test_the_folders_agent_has_memory_and_survives_a_rename_and_a_symlink(user, workspace, tmp_path):
    user.run("run", "-p", "mock", "hi")
    agent = user.json("agent", "set", ".", "name=Renamed")
    Path(agent["folder"], "memory/index.md").write_text("The word is marzipan.")
    (link := tmp_path / "link").symlink_to(workspace)

    user.run("run", "-C", str(link), "again")

    assert [session["agent_id"] for session in user.json("sessions")] == [agent["agent_id"]] * 2
    assert "marzipan" in user.run("agent", "context", ".", cwd=link).stdout


def test_a_model_alone_keeps_the_sessions_options_and_does_not_pin_its_provider(user, server, mock_config):
    options = {"type": "mock", "delay_ms": 1}
    session = server.spawn(mock_config(), override={"provider_config": options})
    session.call("session/stop")

    user.run("run", "--resume", "--model", "large", "hi")

    assert session.call("session/read")["session"]["override"] == {"provider_config": options, "model": "large"}


def test_piped_text_is_one_prompt(user):
    done = user.run("run", "-p", "mock", input="\ufeffone\r\n\r\n/clear\r\n/exit\r\ntwo\r\n".encode())
    assert (done.stdout, done.stderr) == ("echo: one\n\n/clear\n/exit\ntwo\n", "")


@pytest.mark.parametrize("early", [b"", b"early, "])
def test_it_waits_for_the_end_of_a_pipe_and_says_so(user, early):
    process = user.start("run", "-p", "mock", "review:")
    process.stdin.write(early)
    process.stdin.flush()
    assert b"Waiting for the end of stdin" in process.stderr.readline()
    assert process.communicate(b"late") == (b"echo: review:\n\n" + early + b"late\n", b"")
    assert process.returncode == 0


def test_no_stdin_leaves_an_open_pipe_unread(user):
    process = user.start("run", "-p", "mock", "--no-stdin", "hi")
    process.stdin.write(b"for the next command")
    process.stdin.flush()
    assert process.wait() == 0
    assert (process.stdout.read(), process.stderr.read()) == (b"echo: hi\n", b"")


@pytest.mark.parametrize("args", [["--lines", "hi"], ["--no-stdin"], ["--no-stdin", "-"], ["--lines", "--no-stdin"]])
def test_options_that_contradict_each_other_are_refused(user, args):
    assert args[0] in user.run("run", *args, code=2).stderr.splitlines()[-1]


def test_with_lines_each_line_of_a_pipe_is_a_turn(user, server):
    assert "no prompt" in user.run("run", "--lines", "-p", "mock").stderr
    assert server.call("session/list")["sessions"] == []

    done = user.run("run", "--lines", input="\ufeffone\r\n\r\n/clear\r\n/diff\r\ntwo\r\n/exit\r\nnever".encode())
    assert done.stdout == "echo: one\necho: two\n"
    assert "new conversation" in done.stderr and "no changes" in done.stderr
    assert user.run("run", "--lines", "-r", input=b"/provider codx\nthree", code=1).stdout == "echo: three\n"
    assert user.run("run", "--resume", "-", input=b"all\nof it\n").stdout == "echo: all\nof it\n"
    assert len(server.call("session/list")["sessions"]) == 1

    done = user.run("run", "--lines", "--json", input=b"/help\nhi\n")
    assert "turn_completed" in [json.loads(line)["event"]["type"] for line in done.stdout.splitlines()]
    assert "/undo" in done.stderr


@pytest.mark.parametrize("detach", [[], ["--detach"]])
def test_a_run_that_starts_no_turn_leaves_no_session(user, server, workspace, detach):
    (workspace / "latin-1.txt").write_bytes(b"caf\xe9")
    assert "/undo" in user.run("run", "-p", "mock", *detach, "/help").stdout
    assert "UTF-8" in user.fails("run", *detach, "--file", "latin-1.txt", "Read it")
    assert server.call("session/list")["sessions"] == []


def test_a_program_can_await_each_answer_and_end_the_chat_by_signal(user):
    process = user.start("run", "--lines", "-p", "mock")
    for word in b"one\n", b"two\n":
        process.stdin.write(word)
        process.stdin.flush()
        assert process.stdout.readline() == b"echo: " + word
    process.terminate()
    assert process.wait() == 143


def test_with_no_terminal_it_denies_and_exits_with_3(user, mock_agent):
    mock_agent(scenario="tour")
    done = user.run("run", "go", code=3)
    assert done.stdout.startswith("I would fix") and "pytest" not in done.stdout
    assert "no terminal to ask on, so this is denied" in done.stderr
    assert "\x1b" not in done.stderr
    user.run("run", "--lines", "--json", input=b"go\n/clear\n", code=3)
    user.run("run", "--lines", input=b"go\n/provider codx\n", code=1)


def test_a_refusal_by_a_provider_that_cannot_ask_exits_with_3(user, server, workspace):
    rig = user.rig(OpenCodeRunRig)
    server.call("agent/create", config=rig.config() | {"name": "work space", "workspace": str(workspace)})
    rig.script([rig.run_command("touch made")], [Text("I could not.")])
    assert "cannot ask" in user.run("run", "go", code=3).stderr
    assert not (workspace / "made").exists()


def test_a_failed_turn_exits_with_1_and_a_fallback_saves_it(user, server, mock_agent):
    mock_agent(scenario="rate_limit")
    assert "(rate_limit): The mock's quota is used up.\nThe limit resets at 2" in user.fails("run", "go")
    assert user.fails("run", "--lines", "--resume", input=b"go\n/diff\ngo\n").count("(rate_limit)") == 2
    assert "Unknown provider: codx" in user.fails("run", "--fallback", "codx", "go")
    assert len(server.call("session/list")["sessions"]) == 1

    user.rig(CodexRig).script([Text("Codex took over.")])
    done = user.run("run", "--fallback", "codex", "go")
    assert done.stdout == "Codex took over.\n"
    assert "falls back to codex from now on" in done.stderr


def test_ctrl_c_interrupts_the_turn(user, server, mock_agent):
    mock_agent(delay_ms=50)
    process = user.start("run", "w " * 10_000)
    process.stdin.close()
    assert process.stdout.read(6) == b"echo: "
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130
    assert process.stderr.read() == b"Interrupted.\n"


def test_ctrl_z_leaves_the_server_running_until_its_client_ends(user, server):
    process = user.start("run", "--lines", "-p", "mock")
    process.stdin.write(b"one\n")
    process.stdin.flush()
    assert process.stdout.readline() == b"echo: one\n"
    client = psutil.Process(process.pid)
    children = client.children(recursive=True)
    os.killpg(process.pid, signal.SIGTSTP)
    eventually(lambda: client.status() == psutil.STATUS_STOPPED)

    # The answer is more than the pipe to the stopped client holds.
    session_id = server.call("session/list")["sessions"][0]["session_id"]
    for text in "w" * 300_000, "two":
        turn = server.call("turn/start", session_id=session_id, input=[{"type": "text", "text": text}])

    def ended():
        return {e["turn_id"] for e in server.journal(session_id) if e["event"].get("status") == "completed"}

    eventually(lambda: turn["turn_id"] in ended())
    assert client.status() == psutil.STATUS_STOPPED
    process.kill()
    expect_gone(children)


def test_a_closed_stdout_ends_it_quietly(user, server, mock_agent):
    mock_agent(delay_ms=50)
    process = user.start("run", "w " * 10_000)
    process.stdin.close()
    assert process.stdout.read(6) == b"echo: "
    process.stdout.close()
    assert process.wait() == 141
    assert process.stderr.read() == b""
    assert server.call("session/list")["sessions"][0]["status"] == "stopped"


def test_it_ends_when_its_session_is_deleted(user, server, mock_agent):
    mock_agent(delay_ms=50)
    process = user.start("run", "w " * 10_000)
    process.stdin.close()
    assert process.stdout.read(6) == b"echo: "
    server.call("session/delete", session_id=server.call("session/list")["sessions"][0]["session_id"])
    assert process.wait() == 1


@pytest.mark.parametrize(
    ("args", "input", "message"),
    [
        (["-p", "mock", "-"], b" \n", "The prompt is empty"),
        (["-p", "mock"], b"", "The prompt is empty"),
        (["-p", "mock"], b"caf\xe9", "not UTF-8 text: see byte 3"),
        (["-p", "codex", "hi"], b"", "npm install -g @openai/codex"),
        (["-p", "mock", "-C", "nowhere", "hi"], b"", "nowhere is not an existing folder"),
        (["--resume", "--", "hi"], b"", "has no session yet"),
        (["--home", "~no-such-user/data", "hi"], b"", "Cannot expand the ~ in ~no-such-user/data"),
        (["--server", "no-such-program", "hi"], b"", "Cannot start `no-such-program`"),
        (["--server", "false", "hi"], b"", "`false` exited with code 1"),
    ],
)
def test_bad_input_gets_one_clear_line(user, args, input, message):
    (line,) = user.fails("run", *args, input=input).splitlines()
    assert line.startswith("hostler: ") and message in line
