"""The chat in the side bar."""

import re

import pytest
from hostler import protocol as p
from hostler import sdk
from hostler.testing import eventually
from playwright.sync_api import expect

from tests.support.puppet import play, say, write
from tests.vscode.window import Chat

pytestmark = [pytest.mark.vscode, pytest.mark.slow]


def test_a_chat_moves_between_a_tab_and_either_side_bar_with_its_draft(open_window, puppet, server, workspace):
    def in_side_bar(having="#composer"):
        return Chat(window.view(f".chat.in-side-bar:has({having})"))

    def expect_draft(chat):
        expect(chat.composer).to_have_value("Half a thought")
        expect(chat.locator(".chip.attached")).to_have_text("notes.txt")

    (workspace / "notes.txt").write_text("one\n")
    puppet("First").run(play(say, "In the first"))
    (second := puppet("Second")).run(play(say, "In the second"))
    window = open_window()
    window.open_file("notes.txt")
    chat = window.open_chat("First")
    chat.button("Attach notes.txt").click()
    chat.composer.fill("Half a thought")
    window.page.get_by_role("button", name="Move Chat to Side Bar").click()
    expect_draft(chat := in_side_bar())
    expect(window.tab("First")).to_have_count(0)
    expect(chat.composer).to_be_focused()
    window.look("side-bar")

    window.row("Second").click()
    chat = in_side_bar(".message:has-text('In the second')")
    expect(chat.composer).to_have_value("")
    second.call("session/stop")  # Starting it again takes the server longer than the next click takes.
    chat.send("Sent while leaving")
    window.row("First").click()
    eventually(lambda: second.call("session/read")["session"]["status"] == "idle")
    eventually(lambda: "leaving" not in window.editor.drafts(), "the sent message to leave its draft")
    expect_draft(in_side_bar(".message:has-text('In the first')"))

    window.command("View: Move View")
    window.pick("Chat")
    window.pick("New Secondary Side Bar Entry")
    secondary = window.page.locator(".part.auxiliarybar")
    expect(secondary).to_contain_text(re.compile("First", re.I))
    expect_draft(in_side_bar())
    window.reload()
    expect_draft(chat := in_side_bar())
    window.focus_editor("notes.txt")
    window.page.keyboard.press("Control+Alt+h")
    expect(chat.composer).to_be_focused()
    window.look("secondary-side-bar")

    secondary.get_by_role("button", name="Move Chat to a Tab").click()
    expect(window.tab("First")).to_be_visible()
    expect_draft(Chat(window.view(".chat:not(.in-side-bar) #composer")))
    window.command("hostler: Move Chat to Side Bar")
    in_side_bar().send("/resume")
    expect(in_side_bar(".message:has-text('In the second')").composer).to_have_value("")
    second.call("session/delete")
    empty = window.view("a[href='command:hostler.openSession']")
    window.look("empty-side-bar")
    empty.get_by_role("link", name="open one").click()
    window.pick("First")
    chat = in_side_bar()
    expect(chat.composer).to_have_value("")
    expect(chat.locator(".chip.attached")).to_have_text("notes.txt")


def test_an_edit_and_the_changes_card_fit_in_the_side_bar(open_window, puppet):
    async def edit(agent):
        agent.emit(p.PlanUpdated(steps=[p.PlanStep(text=f"Step {n}", status="pending") for n in range(5)]))
        change = p.FileChange(path="a.txt", kind="add", diff=f"@@ -0,0 +1 @@\n+{'word ' * 20}\n")
        await agent.host.ask(sdk.Ask("edit", "Edit a.txt", changes=[change]))
        write(agent, {"a.txt": "a", "b.txt": "b"})

    def is_cut_off(selector):
        return chat.locator(selector).evaluate_all("all => all.some(each => each.scrollWidth > each.clientWidth)")

    puppet("Narrow").start(play(edit))
    window = open_window({"hostler.chatLocation": "sideBar"})
    window.command("hostler: Open Session…")
    window.pick("Narrow")
    chat = window.chat(having=".approval")
    expect(chat.button("Plan: 0 of 5 done")).to_have_attribute("aria-expanded", "false")
    assert not is_cut_off(".diff > pre")
    chat.button("Allow").click()
    chat.button("Show the changes to a.txt").hover()
    chat.button("Revert a.txt").click()
    expect(chat.button("Redo")).to_be_visible()
    assert not is_cut_off(".changes .box-head, .changes .box-head > *")
