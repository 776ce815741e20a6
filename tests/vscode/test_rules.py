"""The extension follows the server's rules for a folder's own agent, a switch, an approval and an attachment."""

import re

import pytest
from hostler import sdk
from playwright.sync_api import expect

from tests.support.puppet import play

pytestmark = pytest.mark.vscode


@pytest.fixture
def workspace(workspace):
    """The window opens the folder through a symbolic link."""
    (link := workspace.with_name("link")).symlink_to(workspace)
    return link


async def propose_a_plan(agent):
    agent.say((await agent.host.ask(sdk.Ask("plan", "Go ahead?", detail="1. Do it"))).decision)


@pytest.mark.slow
def test_a_session_with_its_own_effort_follows_the_folders_agent(codex, open_window, server, workspace):
    def sessions():
        return server.call("session/list")["sessions"]

    window = open_window()
    window.command("hostler: New Session")
    window.pick("Codex")
    chat = window.chat()
    chat.button("Set effort: default").click()
    window.pick("High")
    expect(chat.button("Set effort: high")).to_be_visible()
    chat.button("Set effort: high").click()
    window.pick("Default")
    chat.button("Set effort: default").click()
    window.pick("Low")
    expect(chat.button("Set effort: low")).to_be_visible()

    window.command("hostler: Edit Agent")
    form = window.view("form")
    form.get_by_label("Name", exact=True).fill("Renamed")
    form.get_by_label("Provider", exact=True).select_option("Left")
    form.get_by_role("button", name="Save").click()
    expect(window.page.locator(".tab").filter(has_text="Agent:")).to_have_count(0)

    expect(chat.button("Switch provider or model: Left")).to_be_visible()  # Before any prompt has gone there.
    chat.send(play(propose_a_plan))
    expect(chat.locator(".approval").get_by_role("button")).to_have_text(["Allow", "Deny"])
    window.look("plan")
    chat.button("Allow").click()
    expect(chat.messages).to_have_text("allow")

    # This is the agent that `hostler run` finds in the real folder.
    agent = server.call("agent/find", workspace=str(workspace.resolve()))["agent"]
    assert agent["config"]["name"] == "Renamed" and agent["config"].get("memory", True)
    window.show_sidebar()
    window.command("hostler: New Session")
    expect(window.picker.get_by_role("option").first).to_contain_text("Left")
    window.pick("Left")
    window.expect_status("New session", "Ready")
    assert [session["agent_id"] for session in sessions()] == [agent["agent_id"]] * 2


@pytest.mark.slow
def test_a_file_that_is_not_utf_8_is_sent_as_the_editor_reads_it(open_window, puppet, workspace):
    (workspace / "gbk.txt").write_bytes("你好".encode("gbk"))
    session = puppet("Encodings")
    window = open_window({"files.encoding": "gbk"})
    window.open_file("gbk.txt")
    chat = window.open_chat("Encodings")
    chat.button(re.compile("gbk.txt")).click()
    chat.send("Translate")
    expect(chat.finished).to_have_count(1)
    (prompt,) = (entry["event"] for entry in session.journal() if entry["event"]["type"] == "user_message")
    assert prompt["input"][1] == {"type": "file", "path": "gbk.txt", "text": "你好"}
