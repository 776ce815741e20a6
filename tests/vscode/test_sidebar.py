import json
import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.vscode


def test_it_follows_other_servers_and_manages_agents_and_sessions(open_window, server, mock_config, tmp_path):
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

    state = tmp_path / "state.json"
    state.write_text(json.dumps([{"session_id": "w", "session_name": "Imported", "folder": str(tmp_path)}, None]))
    window.command("hostler: Import Agents from Wardian…")
    expect(window.picker.get_by_role("option", name="..")).to_be_visible()
    window.picker.locator("input[type=text]").fill(str(state))
    window.pick("state.json")
    expect(window.notifications).to_contain_text("Imported 1 agent, with 1 problem")
    expect(window.row("Imported")).to_be_visible()
    window.look("sidebar")

    window.row_menu("Helper", "Delete Agent…")
    window.confirm("Delete")
    left = "Twin", "Imported", "From the terminal"
    expect(window.sidebar.get_by_role("treeitem")).to_have_text([re.compile(f"^{name}") for name in left])
    assert titles() == []
    expect(window.page.locator(".editor-group-container")).to_have_class(re.compile("^(?!.*locked).*empty"))
