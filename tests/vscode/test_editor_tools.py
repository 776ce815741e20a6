"""What the editor lends a session: its tools, the quick fix and a terminal's output."""

import re
import subprocess

import pytest
from hostler.testing import Session, Text, eventually
from hostler.testing.processes import command_line
from playwright.sync_api import expect

from tests.client.test_tools import call_tools
from tests.sessions.test_app_tools import TOOLS
from tests.support.puppet import play, say

pytestmark = pytest.mark.vscode

DENY = [{"type": "read", "path": "secret.*"}]
COPY_AN_IMAGE = """async () => {
  const canvas = new OffscreenCanvas(1, 1);
  canvas.getContext("2d");
  await navigator.clipboard.write([new ClipboardItem({"image/png": await canvas.convertToBlob()})]);
}"""


def answers(turn):
    return [each.get("error") or each["output"][0]["text"] for each in turn.of("tool_resolved")]


def ask(session, name, **input):
    """The prompt comes from another client, as from a terminal."""
    return answers(session.run(play(call_tools, (name, input))))[0]


def test_the_editor_tells_only_what_the_session_may_read(open_window, puppet, workspace):
    for name in "secret.json", "bad.json":
        (workspace / name).write_text('{"a": 1,}\n')
    session = puppet("Eyes")
    session.call("session/update", patch={"permissions": {"mode": "read_only", "deny": DENY}})
    window = open_window()
    window.open_file("secret.json")
    window.open_file("bad.json")
    window.page.keyboard.press("Shift+End")
    expect(window.page.get_by_role("button", name=re.compile("^Errors: 2"))).to_be_visible()
    chat = window.open_chat("Eyes")
    chat.send(play(say, "Hello"))
    expect(chat.finished).to_have_count(1)

    calls = ("editor_diagnostics", {}), ("editor_open_files", {}), ("editor_diagnostics", {"path": "secret.json"})
    assert answers(session.run(play(call_tools, *calls))) == [
        "bad.json:1:8: error: Trailing comma (json 519)",
        'bad.json, active, selected from 1:1 to 1:10:\n<selection>\n{"a": 1,}\n</selection>',
        "secret.json is not a file of the workspace that this session may read.",
    ]


@pytest.mark.slow
def test_codex_finds_problems_definitions_and_references(codex, open_window, server, workspace, tmp_path):
    def uses_greet(name):
        return f'import {{ greet }} from "{workspace}/greet";\nexport const {name}: number = greet();\n'

    (workspace / "tsconfig.json").write_text("{}")
    (workspace / "greet.ts").write_text('export function greet() {\n  return "hi";\n}\n')
    (workspace / "main.ts").write_text(uses_greet("count"))
    (workspace / "secret.ts").write_text(uses_greet("password"))
    (tmp_path / "outside.ts").write_text(uses_greet("outside"))
    (workspace / "linked.ts").symlink_to(tmp_path / "outside.ts")
    config = {"workspace": str(workspace), "provider": "codex", "permissions": {"mode": "read_only", "deny": DENY}}
    server.call("agent/create", config=config | {"name": "Reader"})
    window = open_window()
    for name in "secret.ts", "linked.ts", "main.ts":
        window.open_file(name)
    expect(window.page.get_by_role("button", name=re.compile("^Errors: 3"))).to_be_visible()

    window.command("Go to Next Problem (Error, Warning, Info)")
    window.page.keyboard.press("Escape")
    window.page.get_by_role("listbox", name="Show Code Actions").click()
    expect(fix := window.page.locator(".action-widget").get_by_text("Fix with hostler")).to_be_visible()
    window.look("quick-fix")
    fix.hover(force=True)
    window.page.keyboard.press("Enter")
    window.pick("Reader")
    chat = window.chat()
    problem = "error: Type 'string' is not assignable to type 'number'. (ts 2322)"
    expect(chat.composer).to_have_value(f"Fix this {problem}")
    expect(chat.locator(".chip.attached")).to_contain_text("main.ts:2")

    greet = {"path": "main.ts", "line": 2, "symbol": "greet"}
    calls = {"diagnostics": {}, "open_files": {}, "definitions": greet, "references": greet}
    codex.script(
        *([codex.call_mcp_tool("app", f"editor_{name}", input)] for name, input in calls.items()), [Text("Seen.")]
    )
    chat.composer.press("Enter")
    expect(chat.messages).to_have_text("Seen.")
    window.look("tools")
    (session,) = server.call("session/list")["sessions"]
    events = [entry["event"] for entry in server.journal(session["session_id"])]
    found = [event["output"][0]["text"] for event in events if event["type"] == "tool_resolved"]
    assert found[:3] == [f"main.ts:2:14: {problem}", "main.ts, active, cursor at 2:14", "greet.ts:1:17"]
    assert sorted(found[3].split()) == ["greet.ts:1:17", "main.ts:1:10", "main.ts:2:30"]
    assert [event["type"] for event in events].count("provider_started") == 1
    received = codex.received()[-1]
    assert "main.ts:2:30" in received and "export const count" in received
    assert "secret.ts" not in received and "linked.ts" not in received

    frozen = [each for each in window.editor.processes() if "tsserver.js" in command_line(each)]
    for process in frozen:
        process.suspend()
    codex.script([codex.call_mcp_tool("app", "editor_references", greet)], [Text("Went on.")])
    chat.send("Again")
    expect(chat.messages.last).to_have_text("Went on.")
    assert "The editor did not answer in time" in codex.received()[-1]


@pytest.mark.slow
def test_the_tools_follow_the_window_and_the_setting_and_yield_to_an_app(open_window, puppet, server, workspace):
    def tools_of(session):
        return session.call("session/read")["session"].get("tools")

    def greet(chat):
        turns = chat.finished.count()
        chat.send(play(say, "Hello"))
        expect(chat.finished).to_have_count(turns + 1)

    (workspace / ".gitignore").write_text(".env\n")
    (workspace / ".env").write_text("KEY=hunter2")
    subprocess.run(["git", "init", "-q", workspace], check=True)
    session, apps = puppet("Eyes"), puppet("An app's")
    apps.call("session/update", patch={"tools": TOOLS})
    window = open_window()
    window.row(".env").dblclick()
    expect(window.page.locator('.monaco-editor.focused[data-uri$=".env"]')).to_be_visible()
    window.page.keyboard.press("Control+A")
    greet(window.open_chat("An app's"))
    assert tools_of(apps) == TOOLS
    window.command("View: Close Editor")
    greet(window.open_chat("Eyes"))
    window.command("View: Close Editor")
    withheld = ".env, active, selected from 1:1 to 1:12 (the text is withheld, since the file may hold secrets)"
    assert ask(session, "editor_open_files") == withheld

    fork = Session(server, session.call("session/fork", worktree=True)["session"])
    assert ask(fork, "editor_open_files") == "No file of the workspace is open."
    with window.away():
        assert ask(session, "editor_open_files") == "The app that has this tool is no longer connected."
    eventually(lambda: ask(session, "editor_open_files").startswith(".env"), "the new window to lend its tools")

    window.command("Preferences: Open User Settings")
    expect(window.page.locator(".settings-editor .monaco-editor.focused")).to_be_visible()
    window.page.keyboard.insert_text("hostler.editorTools")
    window.page.get_by_role("checkbox", name="hostler.editorTools").uncheck()
    eventually(lambda: ask(session, "editor_open_files") == "The user has turned this tool off.", "the setting")
    window.page.locator(".monaco-modal-editor-block").click(position={"x": 5, "y": 400})
    window.open_chat("Eyes").send(play(say, "Hello"))
    eventually(lambda: tools_of(session) is None, "the tools to be taken back")


@pytest.mark.slow
def test_a_terminals_output_is_attached_and_the_clipboard_kept(open_window, puppet):
    session = puppet("Output")
    window = open_window()
    chat = window.open_chat("Output")
    window.page.evaluate("navigator.clipboard.writeText('mine')")
    window.command("Terminal: Create New Terminal")
    expect(window.page.locator(".terminal-command-decoration")).to_have_count(1)
    window.command("hostler: Add Last Terminal Output to hostler Chat")
    expect(window.notifications).to_contain_text("no finished command")
    command = r"printf '\e[31m1%%\r100%%\e[0m\nfailed\n'; false"
    window.page.locator(".xterm-helper-textarea").press_sequentially(command + "\n")
    expect(window.page.locator(".terminal-command-decoration.error")).to_be_visible()
    window.command("hostler: Add Last Terminal Output to hostler Chat")
    expect(chat.locator(".chip.attached")).to_have_text("Terminal output")

    line = window.page.locator(".xterm-rows").get_by_text("failed", exact=True).first
    line.dblclick(force=True)
    line.click(button="right", force=True)
    window.page.get_by_role("menuitem", name="Add Terminal Selection to hostler Chat").hover()
    window.look("terminal")
    window.page.keyboard.press("Enter")
    expect(chat.locator(".chip.attached")).to_have_count(2)
    chat.send("Why?")
    expect(chat.finished).to_have_count(1)
    (prompt,) = (entry["event"] for entry in session.journal() if entry["event"]["type"] == "user_message")
    assert [part["text"] for part in prompt["input"]] == ["Why?", f"{command}\n100%\nfailed", "failed"]
    assert window.page.evaluate("navigator.clipboard.readText()") == "mine"

    window.page.evaluate(COPY_AN_IMAGE)
    window.command("hostler: Add Last Terminal Output to hostler Chat")
    window.confirm("Cancel")
    assert window.page.evaluate("navigator.clipboard.read().then(([item]) => item.types)") == ["image/png"]
    window.command("hostler: Add Last Terminal Output to hostler Chat")
    window.confirm("Replace")
    expect(chat.locator(".chip.attached")).to_have_text("Terminal output")
