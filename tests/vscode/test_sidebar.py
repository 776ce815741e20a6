import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.puppet import play
from tests.vscode.form import Form
from tests.vscode.test_worktrees import git

pytestmark = pytest.mark.vscode


def test_it_follows_other_servers_and_manages_agents_and_sessions(open_window, server, mock_config):
    def titles():
        return [each.get("title") for each in server.call("session/list")["sessions"]]

    window = open_window()
    window.show_sidebar()
    window.command("hostler: New Session")
    expect(window.picker).to_contain_text("Set Up Providers")  # It waits for their list, which redraws the tree.
    window.page.keyboard.press("Escape")
    session = server.spawn(mock_config(scenario="approval") | {"name": "Helper"})
    turn = session.start("First words")
    expect(window.row("First words")).to_contain_text("Needs your answer")
    turn.finish("allow")
    session.call("session/stop")
    window.expect_status("First words", "Stopped")

    window.row_menu("First words", "Rename Session…")
    window.type_in_picker("Renamed", "title")
    window.row_menu("Renamed", "Resume Session")
    window.expect_status("Renamed", "Ready")
    expect(window.chat().messages).to_have_text("allowed")
    window.row_menu("Renamed", "Fork Session")
    expect(window.tab("Fork of Renamed")).to_be_visible()
    window.expect_status("Fork of Renamed", "Ready")
    window.chat()
    window.row_menu("Helper", "New Session")
    window.expect_status("New session", "Ready")
    window.chat(having=".greeting")  # Until it has loaded, it could take the focus from a menu.
    assert titles() == [None, "Fork of Renamed", "Renamed"]

    window.row_menu("Fork of Renamed", "Delete Session…")
    window.confirm("Delete")
    expect(window.tab("Fork of Renamed")).to_have_count(0)
    expect(window.row("Fork of Renamed")).to_have_count(0)
    window.row_menu("Helper", "Clone Agent…")
    window.type_in_picker("Twin", "copy")
    expect(window.row("Twin")).to_be_visible()

    session.start("Once more")
    window.expect_status("Renamed", "Needs your answer")
    window.row_menu("Helper", "Delete Agent…")
    expect(window.dialog).to_contain_text("“Renamed” is in a turn, which is interrupted.")
    window.confirm("Delete")
    expect(window.sidebar.get_by_role("treeitem")).to_have_text([re.compile("^Twin"), "From the terminal"])
    assert titles() == []
    expect(window.page.locator(".editor-group-container")).to_have_class(re.compile("^(?!.*locked).*empty"))


@pytest.mark.slow
def test_a_wardian_home_is_imported_and_each_thing_is_named(open_window, workspace, tmp_path):
    home = tmp_path / "wardian"
    entry = {"session_id": "w", "session_name": "Coder", "folder": str(workspace), "provider": "codex"}
    files = {
        "settings/state.json": json.dumps([entry | {"resume_session": "gone", "debug": True}, None]),
        "agents/w/AGENTS.md": "Mind the tests.",
        "common/AGENTS.md": "Be kind.",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    window = open_window()
    window.show_sidebar()
    window.command("hostler: Import Agents from Wardian…")
    window.pick("Choose a Wardian Home…")
    expect(window.picker.get_by_role("option", name="..")).to_be_visible()
    window.picker.locator("input[type=text]").fill(f"{home}/")
    expect(window.picker.get_by_role("option", name="settings")).to_be_visible()
    window.picker.get_by_role("button", name="OK").click()
    expect(window.notifications).to_contain_text("Imported 1 agent, with 2 problems")
    window.notifications.get_by_role("button", name="Show Problems").click()
    text = window.page.locator(".monaco-editor.focused .view-lines")
    expect(text).to_contain_text('"Coder", debug: Has no effect here')
    expect(text).to_contain_text("Agent number 2: The agent is skipped")
    window.look("import")

    for choice, words in ("Instructions for this agent", "Mind the tests."), ("Common instructions", "Be kind."):
        window.row_menu("Coder", "Open Instructions…")
        window.pick(choice)
        expect(text).to_have_text(words)
    expect(window.row("Conversation from Wardian")).to_be_visible()


@pytest.mark.slow
def test_a_session_is_found_under_a_collapsed_agent_and_keeps_its_last_use(open_window, server, mock_config, tmp_path):
    def last_uses():
        return [session["used_at"] for session in server.call("session/list")["sessions"]]

    (elsewhere := tmp_path / "elsewhere").mkdir()
    server.spawn(mock_config() | {"workspace": str(elsewhere)}).run("Shoe the mare")
    older, newer = (server.spawn(mock_config() | {"name": "Helper"}) for _ in range(2))
    for session, prompt in (older, "Begun first"), (newer, "Begun second"), (older, "Used last"):
        session.run(prompt)
    server.call("session/stop", session_id=newer.id)
    before = last_uses()
    window = open_window({"hostler.detachSessions": False})
    window.show_sidebar()
    window.row_menu("Begun second", "Resume Session")
    window.expect_status("Begun second", "Ready")
    window.reload()
    rows = "Helper", "Begun first", "Begun second", "Mock in elsewhere", "From the terminal"
    expect(window.sidebar.get_by_role("treeitem")).to_have_text([re.compile(f"^{row}") for row in rows])
    window.expect_status("Begun second", "Stopped")
    assert last_uses() == before

    window.chat()
    window.sidebar.get_by_role("tree").press("Control+Alt+f")
    window.type_in_picker("mare", "Words from a title")
    window.expect_status("Shoe the mare", "Ready")
    window.look("found")


@pytest.mark.slow
def test_new_session_offers_a_new_cli_and_runs_it_as_the_renamed_agent(
    codex, open_window, server, user_home, workspace
):
    (link := user_home / "bin/codex").rename(aside := user_home / "codex")
    first = server.call("session/spawn", workspace=str(workspace), override={"provider": "mock"})["session"]
    window = open_window()
    window.command("hostler: Edit Agent")
    window.pick(workspace.name)
    form = Form(window)
    form.field("Name").fill("Renamed")
    form.button("Save").click()
    expect(window.tab("Agent: ")).to_have_count(0)
    window.command("hostler: New Session")
    expect(window.picker).to_contain_text("as Renamed")
    expect(window.picker).not_to_contain_text("Codex")
    window.page.keyboard.press("Escape")

    aside.rename(link)
    window.command("hostler: New Session")
    expect(window.picker).to_contain_text("Codex")
    window.look("new-session")
    window.pick("Codex")
    expect(window.chat().locator(".greeting")).to_contain_text("Codex")
    sessions = server.call("session/list")["sessions"]
    assert [(each["agent_id"], each["provider"]) for each in sessions] == [
        (first["agent_id"], "codex"),
        (first["agent_id"], "mock"),
    ]


@pytest.mark.slow
def test_a_fallback_and_a_failed_mcp_server_are_told_in_plain_words(codex, open_window, server, mock_config):
    docs = {"type": "http", "url": f"{codex.model.url}/missing"}
    config = mock_config(scenario="rate_limit") | {"fallbacks": [{"provider": "codex"}], "mcp_servers": {"docs": docs}}
    server.spawn(config).run("Fall back")
    window = open_window()
    chat = window.open_chat("Fall back")
    expect(chat.finished).to_have_count(1)
    window.look("fallback")
    notices = chat.locator(".notice")
    expect(notices.filter(has_text="Mock")).to_contain_text("Codex")
    failed = notices.filter(has_text="MCP server docs")
    expect(failed).to_contain_text("404")
    assert not re.search("rate_limit|::|[0-9a-f]{8}-[0-9a-f]{4}", chat.log.inner_text())
    failed.get_by_text("Details").click()
    expect(failed).to_contain_text("rmcp::")


@pytest.mark.slow
def test_a_failed_command_says_what_to_do_and_folds_its_details(open_window, server, mock_config, workspace):
    git(workspace, "init")
    git(workspace, "commit", "--allow-empty", "--message=Begin")
    failing = {"name": "Mender", "worktree": {"setup": "echo one; echo Missing module; exit 3"}}
    for config in mock_config() | failing, {"name": "Absent", "workspace": str(workspace), "provider": "codex"}:
        server.call("agent/create", config=config)
    window = open_window()
    window.command("hostler: New Session in a Worktree")
    window.pick("Mender")
    expect(window.notifications).to_contain_text("Worktree setup: The set-up command exited with code 3")
    expect(window.notifications).not_to_contain_text("Missing module")
    window.notifications.get_by_role("button", name="Show Details").click()
    expect(window.dialog).to_contain_text("Missing module")
    window.look("details")
    window.page.keyboard.press("Escape")
    expect(window.page.get_by_text("Setting up the worktree…", exact=True)).to_have_count(0)

    window.command("hostler: New Session")
    window.pick("Absent")
    expect(window.notifications).to_contain_text("Codex is not installed")
    window.look("not-installed")
    window.notifications.get_by_role("button", name="Open Setup").click()
    expect(window.tab("hostler Setup")).to_be_visible()


@pytest.mark.slow
def test_the_end_of_a_long_turn_is_told_when_its_chat_is_out_of_sight(open_window, puppet, tmp_path):
    go_on = tmp_path / "go on"
    session = puppet("Long work")
    puppet("In front")
    window = open_window()
    window.open_chat("Long work")
    window.open_chat("In front")
    session.start(play(lambda agent: agent.wait_for_file(go_on)))
    expect(window.status).to_contain_text("1 working")
    window.page.wait_for_timeout(30_000)  # What makes a turn a long one.
    go_on.touch()
    expect(window.notifications).to_contain_text("“Long work” finished.")
    window.notifications.get_by_role("button", name="Show").click()
    expect(window.tab("Long work")).to_have_attribute("aria-selected", "true")
