import re
import subprocess

import pytest
from hostler import protocol as p
from hostler.testing import Text, eventually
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

    window.focus_chat("Fix the greeting")  # Of a click inside a web view, VS Code hears only later.
    window.command("hostler: Open in Terminal")
    window.expect_codex_to_show("Fixed it.")


@pytest.mark.slow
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
    turn.get_by_role("button", name="Revert", exact=True).click()
    expect(chat.frame.get_by_role("alert")).to_contain_text("changed since: new.txt")
    assert [path.read_text() for path in workspace.iterdir()] == ["third"]
    window.look("review")

    (workspace / "new.txt").write_text("by hand")
    turn.get_by_role("button", name="Rewind").click()
    expect(window.dialog).to_contain_text(re.compile("cannot be reverted.*changed since: new.txt", re.S))
    expect(window.dialog.get_by_role("button", name="Rewind and Revert Files")).to_have_count(0)
    window.look("rewind-conflict")
    window.confirm("Cancel")
    assert [path.read_text() for path in workspace.iterdir()] == ["by hand"]

    (workspace / "new.txt").write_text("third")
    turn.get_by_role("button", name="Rewind").click()
    expect(window.dialog).to_contain_text(re.compile(r"2 files will be put back:\s*new.txt\s*old.txt"))
    window.look("rewind")
    window.confirm("Rewind and Revert Files")
    expect(window.tab("Fork of Three turns")).to_be_visible()
    fork = window.chat(having=".turn:only-child")
    expect(fork.messages).to_have_text("Kept")
    expect(fork.composer).to_have_value(second)
    assert [path.read_text() for path in workspace.iterdir()] == ["old\n"]


@pytest.mark.slow
def test_a_turn_that_ends_while_the_dialog_is_open_is_not_reverted(open_window, puppet, workspace):
    def confirm_after_another_turn(button, named, new):
        expect(window.dialog).to_contain_text(named)
        session.run(play(write, {new: "new"}))
        window.confirm(button)
        expect(chat.frame.get_by_role("alert")).to_contain_text("nothing was reverted")
        chat.button("Dismiss").click()

    session = puppet("Meanwhile")
    session.run(play(write, {"a.txt": "new"}))
    window = open_window()
    chat = window.open_chat("Meanwhile")
    chat.button("Rewind").click()
    confirm_after_another_turn("Rewind and Revert Files", "a.txt", "b.txt")
    chat.send("/undo")
    confirm_after_another_turn("Revert", "b.txt", "c.txt")
    assert sorted(path.name for path in workspace.iterdir()) == ["a.txt", "b.txt", "c.txt"]


def test_the_users_saves_stay_and_single_files_are_reverted_and_redone(open_window, puppet, workspace):
    def git(*args):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *args], cwd=workspace, check=True)

    async def command(agent):
        agent.emit(p.ToolStarted(item_id="c", kind="command", title="make"))
        write(agent, {"a.txt": "agent", "b.txt": "agent", ".env": "KEY=new-secret"})
        await agent.wait_for_file(go_on)
        agent.emit(p.ToolCompleted(item_id="c", status="completed"))

    def texts():
        return [(workspace / name).read_text() for name in ("a.txt", "b.txt", ".env")]

    def in_explorer(name):
        window.sidebar.get_by_role("treeitem", name=name).click()

    go_on = workspace.parent / "go on"
    before = {"a.txt": "a", "b.txt": "b", ".env": "KEY=old-secret", ".gitignore": ".env", "notes.md": "", "old.md": ""}
    for name, text in before.items():
        (workspace / name).write_text(text)
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "First")
    puppet("Side by side")
    window = open_window({"explorer.confirmDelete": False, "files.enableTrash": False})
    window.open_file("notes.md")
    chat = window.open_chat("Side by side")
    chat.send(play(command))
    eventually(lambda: texts()[2] == "KEY=new-secret")

    window.tab("notes.md").click()
    window.page.keyboard.type("mine")
    window.page.keyboard.press("Control+s")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    in_explorer("old.md")
    window.page.keyboard.press("F2")
    window.sidebar.get_by_role("textbox").fill("renamed.md")
    window.page.keyboard.press("Enter")
    expect(window.tab("renamed.md")).to_be_visible()
    # Nothing shows that a report has arrived, but a later request on the same connection is answered after it.
    window.focus_chat("Side by side")
    window.command("hostler: Rename Session…")
    window.type_in_picker("Reported", "title")
    expect(window.tab("Reported")).to_be_visible()
    git("commit", "-qm", "Second", "--allow-empty")
    go_on.touch()

    card = chat.locator(".changes")
    expect(card.locator(".outside-changes")).to_contain_text("notes.md, old.md, renamed.md")
    expect(card.locator(".changed-file")).to_contain_text([".env ignored by git", "a.txt", "b.txt"])
    assert "KEY=" not in card.inner_html()
    chat.button("Revert a.txt").click()
    expect(card).to_contain_text("3 files changed, 1 reverted")
    assert texts() == ["a", "agent", "KEY=new-secret"]
    window.look("one-file")

    chat.button("Revert").click()
    expect(window.dialog).to_contain_text(re.compile(r"put back:\s*\.env\s*b.txt\s*Not reverted:.*HEAD", re.S))
    window.look("revert")
    window.confirm("Revert")
    expect(card).to_contain_text("3 files reverted")
    expect(window.notifications).to_contain_text(re.compile("Not reverted: .*HEAD"))
    assert texts() == ["a", "b", "KEY=old-secret"]
    assert (workspace / "notes.md").read_text() == "mine"
    assert (workspace / "renamed.md").exists() and not (workspace / "old.md").exists()
    window.look("reverted")

    chat.button("Redo b.txt").click()
    expect(card).to_contain_text("3 files changed, 2 reverted")
    chat.button("Redo").click()
    expect(chat.button("Redo")).to_have_count(0)
    assert texts() == ["agent", "agent", "KEY=new-secret"]
