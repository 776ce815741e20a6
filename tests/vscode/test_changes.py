import pytest
from hostler.testing import Text
from playwright.sync_api import expect

from tests.support.puppet import play, say, write
from tests.support.rigs.codex import patch

pytestmark = pytest.mark.vscode

BEFORE = '"""Greetings."""\n' + "\n" * 8 + 'def greet(name):\n    return f"Helo, {name}!"\n'
FIX = patch("*** Update File: greet.py", "@@", '-    return f"Helo, {name}!"', '+    return f"Hello, {name}!"')


def test_an_edit_by_codex_is_approved_shown_and_reverted(codex, open_window, workspace):
    (greet := workspace / "greet.py").write_text(BEFORE)
    codex.configure(f'projects."{workspace}".trust_level = "trusted"')  # Or its terminal UI asks first.
    codex.script([FIX], [Text("Fixed ", "it.")])
    window = open_window({"terminal.integrated.env.linux": {"HOME": str(codex.user_home)}})
    window.command("hostler: New Session")
    expect(window.picker).to_contain_text("Codex")
    window.look("new-session")
    window.pick("Codex")
    chat = window.chat()
    chat.button("Set effort: default").click()
    window.pick("High")
    expect(chat.button("Set effort: high")).to_be_visible()

    chat.send("Fix the greeting")
    expect(chat.locator(".approval .diff-added")).to_contain_text("Hello")
    chat.button("Open in the diff editor").click()
    before, after = window.diff_editor()
    expect(before).to_contain_text("Helo")
    expect(after).to_contain_text("Hello")
    expect(after).to_contain_text("Greetings")  # The whole file, and not just the hunk.
    assert greet.read_text() == BEFORE
    assert codex.received_effort() == "high"
    window.look("proposal")

    chat.button("Allow").click()
    expect(chat.locator(".changed-file")).to_have_text("greet.py +1 \N{MINUS SIGN}1")
    assert greet.read_text() == BEFORE.replace("Helo", "Hello")
    chat.button("Show the changes to greet.py").click()
    expect(window.tab("after the turn")).to_have_attribute("aria-selected", "true")
    expect(before).to_contain_text("Helo")
    expect(after).to_contain_text("Hello")
    window.look("diff")

    chat.button("Revert").click()
    window.confirm("Revert")
    expect(chat.locator(".changes")).to_contain_text("1 file reverted")
    assert greet.read_text() == BEFORE

    window.tab("Fix the greeting").click()  # Of a click inside a web view, VS Code hears only later.
    window.command("hostler: Open in Terminal")
    window.expect_codex_to_show("Fixed it.")


def test_a_conflict_changes_nothing_and_rewind_takes_later_turns_back(open_window, puppet, workspace):
    def replace(agent):
        (agent.workspace / "old.txt").unlink()
        (agent.workspace / "new.txt").write_text("second")

    (workspace / "old.txt").write_text("old\n")
    session = puppet("Three turns")
    session.run(play(say, "Kept"))
    session.run(second := play(replace))
    session.run(play(write, {"new.txt": "third"}))
    window = open_window()
    chat = window.open_chat("Three turns")
    turn = chat.finished.nth(1)

    turn.get_by_role("button", name="Review").click()
    expect(window.page.locator(".multiDiffEntry:visible")).to_contain_text(["second", "old"])
    turn.get_by_role("button", name="Revert").click()
    window.confirm("Revert")
    expect(chat.frame.get_by_role("alert")).to_contain_text("changed since: new.txt")
    assert [path.read_text() for path in workspace.iterdir()] == ["third"]
    window.look("review")

    turn.get_by_role("button", name="Rewind").click()
    window.confirm("Rewind and Revert Files")
    expect(window.tab("Fork of Three turns")).to_be_visible()
    fork = window.chat(having=".turn:only-child")
    expect(fork.messages).to_have_text("Kept")
    expect(fork.composer).to_have_value(second)
    assert [path.read_text() for path in workspace.iterdir()] == ["old\n"]
