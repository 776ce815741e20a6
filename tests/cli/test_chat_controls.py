"""The chat's steers, choices, commands and attachments, on a terminal."""

import base64
import json
import subprocess

import pytest
import trio
from hostler import sdk
from hostler.testing import Hold, Text

from tests.cli.terminal import CTRL_C, CTRL_D, CTRL_O, CTRL_T, DOWN, ESC, SHIFT_TAB, UP, Terminal, pasted
from tests.support.puppet import ask_to_run, play, plug_in, stall
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def inputs(server, session):
    events = (entry["event"] for entry in server.journal(session["session_id"]))
    return [event["input"] for event in events if event["type"] == "user_message"]


@pytest.mark.parametrize(
    "rig_class", [ClaudeRig, *(pytest.param(one, marks=pytest.mark.slow) for one in (CodexRig, OpenCodeRig, GeminiRig))]
)
def test_a_real_cli_is_steered_and_takes_the_choices_of_the_keys(user, workspace, rig_class):
    rig = user.rig(rig_class)
    user.run("agent", "create", *settings(rig.config()))
    chat = user.terminal("run", "--agent", ".", columns=80)
    chat.awaits()
    chat.press(SHIFT_TAB + CTRL_T)
    chat.offers("mode ask")
    chat.sees("has no efforts") if rig_class is GeminiRig else chat.offers("effort low")

    rig.script([Text("**Half** of", hold := Hold(), " it.")], [Text("Tabs, then.")])
    chat.enter("begin")
    chat.sees("Half of")
    chat.press("use tabs")
    chat.awaits("> use tabs")
    chat.press("\r")
    if rig_class is not CodexRig:  # Codex breaks its answer off, and takes a steer at once.
        chat.sees("Waiting: use tabs")
    hold.release()
    chat.sees("> use tabs\n")
    chat.sees("Tabs, then.")
    chat.awaits()
    assert "use tabs" in rig.received()[-1] and "Waiting" not in chat.text
    chat.offers("context ")

    rig.script([Text("A long answer", Hold())])
    chat.enter("go on")
    chat.sees("A long answer")
    if rig_class is ClaudeRig:
        chat.press("spare the database\r")
        chat.sees("Waiting: spare the database")
    chat.press(ESC)
    chat.sees("Interrupted.")
    rig.script([rig.run_command("touch made")], [rig.run_command("touch made")], [Text("Spared.")])
    if rig_class is ClaudeRig:
        chat.sees("Not sent, and back in the editor: spare the database")
        assert not any("spare the database" in request for request in rig.received())
        chat.enter("", at="> spare the database")
    else:
        chat.enter("spare the database")
    chat.sees("Always adds 'command:touch made'")
    chat.enter("g", at="[n]o:")
    chat.sees("Spared.")
    assert "spare the database" in rig.received()[-1] and (workspace / "made").exists()
    chat.leave()
    allowed = user.json("agent", "show", ".")["config"]["permissions"]["allow"]
    assert allowed == [{"type": "command", "prefix": "touch made"}]


def settings(config):
    return [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in config.items()]


def test_commands_pickers_attachments_and_history(user, server, workspace):
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    for name in "my notes.md", "notes.log":
        (workspace / name).write_text("hay")
    (workspace / ".gitignore").write_text("*.log")
    (workspace / "mare.png").write_bytes(PNG)
    user.env["OPENAI_API_KEY"] = key = "sk-dummy-4fJ8s0Qp2LxV7nB1cZ9d"
    chat = user.terminal("run", "-p", "mock", "--image", "mare.png", "--deny", "web", "--mode", "edit", columns=50)

    chat.awaits()
    chat.press("read @note")
    chat.offers("▸ my notes.md")
    assert "notes.log" not in chat.text
    chat.press("\tplease\r")
    chat.sees('> read @"my notes.md" please\n> [attached: my notes.md]\n> [attached: an image]\n')
    chat.awaits()
    chat.press("/sta")
    chat.offers("▸ /status")
    chat.press(CTRL_C + "/stauts now\r")
    chat.sees("Did you mean /status?")
    chat.awaits("> /stauts now")
    (first,) = server.call("session/list")["sessions"]
    assert [[part["type"] for part in input] for input in inputs(server, first)] == [["text", "file", "image"]]
    chat.press("\r")
    chat.sees("echo: /stauts now")
    chat.say(key)

    chat.press("a draft" + CTRL_O)
    chat.awaits("Model:")
    chat.press(ESC)
    chat.awaits("> a draft")
    chat.press(CTRL_C + "/mode\r")
    chat.offers("▸ edit")
    chat.press(DOWN + "\r")
    chat.offers("mode full")
    chat.say("/model large")
    chat.offers("model large")
    assert "There is no mode 'bold'" in chat.say("/mode bold")
    assert "Mode      full" in chat.say("/status")

    chat.say("/new")
    chat.say("a second one")
    second, first = server.call("session/list")["sessions"]
    assert (second["model"], second["permissions"], first["status"]) == ("large", first["permissions"], "stopped")
    chat.enter("/resume")
    chat.offers("▸ read @")
    chat.press("\r")
    chat.sees("echo: /stauts now", times=2)
    chat.say("back again")
    assert inputs(server, first)[-1] == [{"type": "text", "text": "back again"}]
    chat.leave()

    server.call("session/delete", session_id=second["session_id"])
    again = user.terminal("run", "-p", "mock")
    again.awaits()
    for prompt in "back again", "/stauts now":  # Not the deleted session's prompt, nor the key.
        again.press(UP)
        again.awaits(f"> {prompt}")
    again.press(CTRL_C)
    again.leave()


def test_a_pipe_gets_plain_text_attachments_and_no_terminal_library(user, server, workspace):
    (workspace / "a b.txt").write_text("hay")
    (workspace / "mare.png").write_bytes(PNG)
    assert "it is not a file" in user.fails("run", "--file", "nowhere", "hi")
    assert "not a PNG, JPEG" in user.fails("run", "--image", "a b.txt", "hi")

    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = user.run("run", "-p", "mock", "--file", "a b.txt", "--image", "mare.png", "/wrod **as** @mare.png")

    assert done.stdout.startswith("echo: /wrod **as** @mare.png") and "/wrod is not a command" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "trio" in imported and not imported & {"rich", "prompt_toolkit", "markdown_it", "argcomplete"}
    ((_, file, image),) = inputs(server, *server.call("session/list")["sessions"])
    assert file == {"type": "file", "path": str(workspace / "a b.txt")}
    assert image == {"type": "image", "media_type": "image/png", "data": base64.b64encode(PNG).decode()}


@pytest.mark.slow
def test_one_prompt_on_a_terminal_is_rendered_and_asks(user, mock_agent):
    rendered = user.terminal("run", "-p", "mock", "a **bold** word")
    assert rendered.exit_code() == 0 and rendered.text == "echo: a bold word"
    user.run("agent", "set", ".", "provider_config.scenario=approval")
    asking = user.terminal("run", "go")
    asking.enter("y", at="[n]o:")
    assert asking.exit_code() == 0 and asking.text.endswith("allowed")


@pytest.mark.parametrize("command", ["{} | cat >log", pytest.param("TERM=dumb {}", marks=pytest.mark.slow)])
def test_without_the_terminal_to_itself_a_chat_takes_a_line_at_a_time(user, workspace, tmp_path, command):
    async def answer(agent):
        agent.say(f"got {agent.prompt.text}.")
        if agent.prompt.text == "ask":
            await agent.wait_for_file("typed")
            agent.say((await agent.host.ask(sdk.Ask("command", "Run?"))).decision)
        elif agent.prompt.text == "stall":
            await trio.sleep_forever()

    user.env |= plug_in(tmp_path / "plug-ins")
    user.run("agent", "create", "-p", "left", f"provider_config.script={play(answer)}")
    (log := workspace / "log").touch()
    shell = ["bash", "-o", "pipefail", "-c", command.format(f"{user.program} run")]
    chat = Terminal(shell, user.env, user.workspace)
    user.cleanup.callback(chat.close)

    def answers(text):
        chat.wait(lambda: text in log.read_text() + chat.text, repr(text))

    chat.enter("ask")
    answers("got ask.")
    chat.press("y\r**plain**\r")  # Typed ahead, these are prompts and no answer.
    (workspace / "typed").touch()
    chat.enter("n", at="[n]o:")
    chat.sees("Denied.")
    answers("got y.")
    answers("got **plain**.")
    chat.enter("stall")
    answers("got stall.")
    chat.press(CTRL_C)
    chat.sees("Interrupted.")
    chat.awaits()
    chat.press(UP)
    chat.awaits("> stall")
    chat.press(CTRL_C + CTRL_D)
    assert chat.exit_code() == 0 and "Go on with: hostler run --resume" in chat.text


def test_a_refused_file_a_prompt_right_after_esc_and_a_deleted_session(user, server, workspace, tmp_path):
    async def answer(agent):
        if agent.prompt.text == "stall":
            await stall(agent)
        await ask_to_run(agent)

    async def take_a_while(agent):
        await agent.wait_for_file("queued")

    user.env |= plug_in(tmp_path / "plug-ins")
    options = f"provider_config.script={play(answer)}", f"provider_config.interrupting={play(take_a_while)}"
    user.run("agent", "create", "-p", "left", *options)
    (workspace / "private.txt").touch()
    (workspace / "latin.txt").write_bytes(b"caf\xe9")
    chat = user.terminal("run", "--file", "latin.txt")
    chat.enter("stall")
    chat.sees("no longer attached")
    chat.enter("", at="> stall")
    chat.sees("stalled")
    chat.press(ESC)
    chat.sees("Interrupting")
    chat.press(pasted("See @private.txt\n" * 20) + "\r")
    chat.sees("See @private.txt")
    (workspace / "queued").touch()
    chat.enter("y", at="[n]o:")
    chat.sees("Allowed.")
    (session,) = server.call("session/list")["sessions"]
    assert [part["type"] for part in inputs(server, session)[-1]] == ["text"]  # A hidden @ attaches nothing.

    chat.awaits()
    chat.press("half a thought")
    chat.awaits("> half a thought")
    server.call("session/delete", session_id=session["session_id"])
    assert chat.exit_code() == 1 and "Not sent: half a thought" in chat.text


@pytest.mark.slow
def test_a_mention_attaches_a_file_of_another_server(user, server, workspace):
    (workspace / "a.py").touch()
    chat = user.terminal("run", "-p", "mock", "--server", f"{user.program} serve")
    chat.say("Is @a.py, a @property?")
    chat.enter("Add @types/node")
    chat.sees("Press Enter again")
    chat.enter("", at="> Add @types/node")
    chat.sees("echo: Add @types/node")
    chat.leave()
    first, second = inputs(server, *server.call("session/list")["sessions"])
    assert (first[1:], second[1:]) == ([{"type": "file", "path": "a.py"}], [])


@pytest.mark.slow
def test_the_draft_outlasts_ctrl_z_a_resize_and_another_editor(user):
    shell = Terminal(["bash", "--norc"], user.env | {"EDITOR": "sed -i s/draft/prompt/"}, user.workspace)
    user.cleanup.callback(shell.close)
    shell.press(f"{user.program} run -p mock\r")
    shell.awaits()
    shell.press("a draft\x1a")
    shell.sees("Stopped")
    shell.press("fg\r")
    shell.awaits("> a draft")
    shell.resize(24, 150)
    shell.press("\x05")
    shell.offers("mode default\n  model default")
    shell.press("\x07")
    shell.enter("", at="> a prompt")
    shell.sees("echo: a prompt")


@pytest.mark.slow
def test_a_bell_sounds_when_a_long_turn_ends(user, tmp_path):
    async def take_long(agent):
        await trio.sleep(10.5)

    user.env |= plug_in(tmp_path / "plug-ins")
    user.run("agent", "create", "-p", "left", f"provider_config.script={play(take_long)}")
    chat = user.terminal("run")
    chat.say("/status")
    assert b"\a" not in chat.raw
    chat.say("go")
    assert chat.raw.count(b"\a") == 1
    chat.leave()
