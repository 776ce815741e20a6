"""`hostler run` on a terminal."""

import re
import signal

import psutil
from hostler import sdk
from hostler.testing import Text, eventually
from hostler.testing.processes import expect_gone

from tests.cli.terminal import CTRL_C, CTRL_R, ESC, UP, pasted
from tests.support.puppet import play, plug_in
from tests.support.rigs.claude import ClaudeRig

ALLOW = "[n]o:"
COLOUR = re.compile(rb"\x1b\[[0-9;]*\b3[1-6](;[0-9]+)*m")


def test_a_new_user_picks_a_provider_chats_and_comes_back(user):
    chat = user.terminal("run")
    chat.enter("9", at="[1]:")
    chat.sees("Type a number")
    chat.enter("mock", at="[1]:")
    assert chat.say("hello wörld").startswith("echo: hello wörld\n")
    assert "/undo" in chat.say("/help")
    assert "Unknown provider: codx" in chat.say("/provider codx")
    assert "has no changes" in chat.say("/undo")
    assert "new conversation" in chat.say("/clear")
    chat.press(pasted("pasted\rlines") + "\nand\x1b\rmore\\\rof them\r")
    chat.sees("echo: pasted\nlines\nand\nmore\nof them")
    chat.leave()
    assert COLOUR.search(chat.raw)

    user.env["NO_COLOR"] = "1"
    again = user.terminal(*re.search(r"Go on with: hostler (.*)", chat.text)[1].split())
    again.sees("> pasted\n> lines\n")
    assert again.say("more").startswith("echo: more\n")
    again.press(UP)
    again.awaits("> more")
    again.press(CTRL_C + CTRL_R + "WÖR")
    again.offers("▸ hello wörld")
    again.press("\r")
    again.awaits("> hello wörld")
    again.press(", half a thought" + CTRL_C + CTRL_C)
    again.sees("Ctrl-C again")
    again.awaits()
    again.press(CTRL_C)
    assert again.exit_code() == 0
    assert not COLOUR.search(again.raw)


def test_a_chat_with_no_prompt_leaves_no_session(user, server):
    chat = user.terminal("run", "--provider", "mock")
    chat.enter("/exit")
    assert chat.exit_code() == 0
    assert server.call("session/list")["sessions"] == []


def test_a_chat_that_ends_on_a_failed_turn_exits_with_1(user, mock_agent):
    mock_agent(scenario="rate_limit")
    chat = user.terminal("run")
    assert "rate_limit" in chat.say("go")
    chat.enter("/exit")
    assert chat.exit_code() == 1


def test_tools_diffs_and_each_answer_to_an_approval(user, server, mock_agent):
    mock_agent(scenario="tour", delay_ms=5)
    chat = user.terminal("run", rows=300)
    chat.awaits()
    chat.press("go\ry\r")  # Typed ahead, it is a message and never an answer.
    chat.enter("", at=ALLOW)
    chat.sees("Type y, a, g or n")
    assert "$ pytest -q\n  FAILED test_greet.py::test_greet\n  1 failed, 11 passed\n  exit code 1\n" in chat.text
    assert '  -    return f"Helo, {name}!"\n  +    return f"Hello, {name}!"\n' in chat.text
    chat.enter("no, not that file", at=ALLOW)
    chat.sees("I would fix")
    chat.sees("> y\n")
    chat.awaits()
    chat.enter("again")
    chat.enter("yes and more", at=ALLOW)
    chat.awaits(f"{ALLOW} yes and more")
    chat.press(ESC)
    chat.awaits(ALLOW)
    chat.press(ESC)
    chat.sees("Interrupted.")
    for answer in "ya":
        chat.enter("again")
        chat.enter(answer, at=ALLOW)
    assert "I fixed" in chat.say("unasked")
    assert chat.say("/output") == "$ pytest -q\nFAILED test_greet.py::test_greet\n1 failed, 11 passed"
    chat.leave()

    (session,) = server.call("session/list")["sessions"]
    events = [entry["event"] for entry in server.journal(session["session_id"])]
    answers = [
        (event["decision"], event.get("message") or event.get("add_rules"))
        for event in events
        if event["type"] == "approval_resolved"
    ]
    assert answers == [("deny", "not that file"), ("cancelled", None), ("allow", None), ("allow", "session")]


def test_a_plan_is_not_allowed_for_the_whole_session(user, tmp_path):
    async def propose(agent):
        agent.say((await agent.host.ask(sdk.Ask("plan", "Go ahead?"))).decision)

    user.env |= plug_in(tmp_path / "plug-ins")
    user.run("agent", "create", "-p", "left", f"provider_config.script={play(propose)}")
    chat = user.terminal("run")
    chat.enter("plan it")
    chat.enter("a", at="Allow? [y]es, [n]o:")
    chat.sees("Type y or n")
    chat.enter("y", at=ALLOW)
    chat.sees("Allowed.\n\nallow\n")
    chat.leave()


def test_another_window_prompts_and_answers(user, server, mock_agent):
    mock_agent(scenario="approval")
    chat = user.terminal("run")
    chat.awaits()
    chat.press("my draft")
    chat.sees("> my draft")
    session_id = server.call("session/list")["sessions"][0]["session_id"]

    server.call("turn/start", session_id=session_id, input=[{"type": "text", "text": "from afar"}])
    chat.sees("It waits for your answer")
    chat.awaits("> my draft")
    chat.wait(lambda: chat.up_to_cursor.endswith(ALLOW) or chat.press("\t"), "answer to Tab")  # Not at once.
    (request,) = server.call("session/read", session_id=session_id)["pending_approvals"]
    server.call("approval/respond", session_id=session_id, approval_id=request["approval_id"], decision="allow")

    chat.sees("to what runs unasked.\n  Allowed.\n\nallowed\n")
    chat.awaits("> my draft")
    assert "> from afar\n\n? Run `touch mock.txt`?\n  Always adds 'command:touch mock.txt' to" in chat.text
    assert chat.text.count("my draft") == 1
    children = psutil.Process(chat.process.pid).children(recursive=True)
    chat.process.send_signal(signal.SIGTERM)
    assert chat.exit_code() == 128 + signal.SIGTERM
    expect_gone(children)


def test_ctrl_c_ends_the_turn_and_a_killed_server_is_replaced(user, mock_agent):
    mock_agent(delay_ms=50)
    chat = user.terminal("run")
    chat.awaits()
    endless = pasted("w " * 1900) + "\r"
    chat.press(endless)
    chat.sees("echo: w w")
    chat.press(CTRL_C)
    chat.sees("Interrupted.")
    chat.awaits()
    assert "Connecting again" not in chat.text

    chat.press(endless)
    chat.sees("echo: w w", times=2)
    psutil.Process(chat.process.pid).children()[0].kill()
    chat.sees("Connected again.")
    chat.sees("Interrupted.", times=2)
    assert chat.say("still there").startswith("echo: still there")
    chat.leave()


def test_a_real_cli_asks_edits_is_undone_interrupted_and_left(user, workspace):
    rig = user.rig(ClaudeRig)
    chat = user.terminal("run", "--provider", "claude")

    rig.script([rig.ask_question("Which colour?", ["Red", "Teal"])], [Text("\x1b]0;title\x07\x1b[2JNoted.")])
    chat.enter("ask me")
    chat.enter("3", at="decline):")
    chat.sees("from 1 to 2")
    chat.enter("2", at="decline):")
    chat.sees(r"\x1b]0;title\x07\x1b[2JNoted.")
    assert re.search(r'Which colour\?"="Teal', rig.received()[-1])
    assert b"\x1b]" not in chat.raw

    for name in "one.txt", "two.txt":
        rig.script([rig.write_file(workspace / name, f"in {name}\n")], [Text(f"Wrote {name}.")])
        chat.enter("write")
        chat.enter("y", at=ALLOW)
        chat.sees(f"Wrote {name}.\n1 file changed")
    assert "+in two.txt" in chat.say("/diff")
    assert "Reverted 1 file" in chat.say("/undo")
    assert [path.name for path in workspace.iterdir()] == ["one.txt"]
    assert "two.txt" in chat.say("/redo")
    assert (workspace / "two.txt").read_text() == "in two.txt\n"
    chat.say("/undo")
    assert "+in one.txt" in chat.say("/diff")
    (workspace / "one.txt").write_text("mine")
    assert "have changed since: one.txt" in chat.say("/undo")
    assert (workspace / "one.txt").read_text() == "mine"

    rig.script([rig.run_command("touch begun && sleep 600")])
    chat.enter("wait")
    chat.enter("y", at=ALLOW)
    chat.sees("Allowed.", times=3)
    eventually((workspace / "begun").exists)
    chat.press(CTRL_C)
    chat.sees("Interrupted.")

    assert "Going on with" in chat.say("/provider mock")
    assert chat.say("and you?").startswith("echo: and you?")
    chat.leave()
