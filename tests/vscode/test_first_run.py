import json
import re

import pytest
from hostler.testing import eventually
from playwright.sync_api import expect

from tests.support.puppet import play, say

pytestmark = pytest.mark.vscode


def test_from_no_server_to_the_end_of_the_tour(open_window, editor, workspace, tmp_path, request):
    planted = tmp_path / "planted"
    (workspace / ".vscode").mkdir()
    (workspace / ".vscode/settings.json").write_text(json.dumps({"hostler.serverCommand": f"touch {planted}"}))
    window = open_window({"hostler.serverCommand": ""})
    window.show_sidebar()
    window.sidebar.get_by_role("button", name="Set Up hostler").click()
    setup = window.view("text=Set up hostler")
    expect(setup.get_by_role("button", name="Install Server")).to_be_visible()
    window.look("no-server")

    installed = editor.home / ".local/bin/hostler"
    installed.parent.mkdir(parents=True, exist_ok=True)
    installed.write_text("#!/bin/sh\nwhile read -r line; do :; done\n")
    installed.chmod(0o755)
    request.addfinalizer(installed.unlink)
    window.sidebar.get_by_text("look again").click()
    eventually(editor.servers, "the command that never answers")
    installed.unlink()
    installed.symlink_to(tmp_path / "hostler")
    window.command("hostler: Restart Server")
    expect(setup.get_by_role("region", name="Codex")).to_contain_text(re.compile("Not installed.*@openai/codex"))
    assert not planted.exists()
    window.look("providers")

    setup.get_by_role("button", name="Take the Tour").click()
    chat = window.chat()
    approval = chat.frame.get_by_role("region", name="Approval: Edit greet.py?")
    expect(approval.locator(".diff-added")).to_contain_text("Hello")
    expect(chat.locator(".tool").first).to_contain_text(re.compile("pytest -q.*exit 1.*1 failed, 11 passed", re.S))
    expect(chat.frame.get_by_role("list", name="Plan")).to_contain_text("Fix it")
    expect(chat.locator("[aria-live=polite]")).to_have_text("Needs your answer: Edit greet.py?")
    expect(window.status).to_contain_text("1 waiting")
    expect(window.sidebar.get_by_role("treeitem", name="Needs your answer")).to_be_visible()
    window.look("approval")

    chat.composer.press("Control+Enter")
    expect(chat.messages.locator("strong")).to_have_text("typo")
    expect(chat.messages.locator("pre .hljs-keyword").first).to_have_text("def")
    expect(chat.frame.get_by_role("img", name="Generated image")).to_have_js_property("naturalWidth", 160)
    expect(chat.frame.get_by_role("note")).to_contain_text("This is the mock")
    expect(chat.frame.get_by_role("meter", name="Context")).to_have_text("Context 12%")
    expect(chat.frame.get_by_role("meter", name="Quota")).to_have_text("Quota 37%")
    expect(chat.locator(".usage")).to_contain_text("8 tokens in, 13 out")
    expect(window.status).to_have_text("hostler")
    expect(chat.locator(".reasoning .markdown")).to_have_count(0)
    chat.button(re.compile("^Thought")).press("Enter")
    expect(chat.locator(".reasoning .markdown")).to_contain_text("then fix it")

    window.page.set_viewport_size({"width": 640, "height": 850})
    editor.configure({"workbench.colorTheme": "Light Modern"})
    expect(chat.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(chat.messages.locator(".hljs-keyword").first).to_have_css("color", "rgb(0, 0, 255)")
    fits = "log => log.scrollWidth === log.clientWidth && log.clientWidth < 320"
    eventually(lambda: chat.log.evaluate(fits), "the chat to fit a narrow window")
    expect(chat.button(re.compile(r"^\W*$"))).to_have_count(0)


def test_no_agent_starts_until_the_workspace_is_trusted(open_window, puppet, tmp_path):
    started = tmp_path / "started"
    session = puppet("Earlier work", opening=play(lambda agent: started.touch()))
    session.run(play(say, "An old answer"))
    session.call("session/stop")
    started.unlink()
    window = open_window({"security.workspace.trust.enabled": True})

    chat = window.open_chat("Earlier work")
    expect(chat.messages).to_have_text("An old answer")
    chat.composer.fill(play(say, "A new answer"))
    chat.composer.press("Enter")
    expect(chat.frame.get_by_role("alert")).to_contain_text("Trust this workspace first")
    expect(chat.composer).to_have_value(play(say, "A new answer"))
    window.command("hostler: Fork Session")
    expect(window.notifications).to_contain_text("Restricted Mode")
    assert not started.exists()
    assert [each["status"] for each in session.server.call("session/list")["sessions"]] == ["stopped"]
    window.look("restricted")

    window.notifications.get_by_role("button", name="Manage Trust").click()
    window.page.get_by_role("button", name=re.compile("^Trust(,| Ctrl|$)")).first.click()
    expect(chat.locator(".banner-warning")).to_have_count(0)
    window.page.locator(".monaco-modal-editor-block").click(position={"x": 5, "y": 400})
    chat.composer.press("Enter")
    expect(chat.messages.last).to_have_text("A new answer")
    assert started.exists()
