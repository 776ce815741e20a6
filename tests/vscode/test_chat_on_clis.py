"""A day's habits from the CLIs' own terminal UIs, in the chat, on each real CLI."""

import re

import pytest
from hostler.testing import Hold, Text
from playwright.sync_api import expect

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.opencode import OpenCodeRig
from tests.vscode.editor import QUIET

pytestmark = [pytest.mark.vscode, pytest.mark.slow]

LIGHT, NARROW = {"workbench.colorTheme": "Light Modern"}, {"hostler.chatLocation": "sideBar"}
ALL_DEFAULTS = dict.fromkeys(QUIET)
SETTINGS = {"claude": ALL_DEFAULTS, "codex": LIGHT | NARROW, "opencode": LIGHT}
SKILL = "---\nname: release\ndescription: Cut a release\n---\nTag it with a horseshoe.\n"


@pytest.fixture(params=[ClaudeRig, CodexRig, OpenCodeRig], ids=lambda rig: rig.provider)
def rig(request, user_home, server_env):
    rig = request.param(user_home)
    server_env.update(rig.env())
    yield rig
    rig.close()


def test_a_job_from_the_first_prompt_to_the_next_session(rig, open_window, server, workspace, tmp_path):
    (skill := tmp_path / "shared/.agents/skills/release").mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)
    config = {"workspace": str(workspace), "include_directories": [str(tmp_path / "shared")], "name": "Builder"}
    session = server.spawn(rig.config() | config)
    session.call("session/rename", title="Job")
    session.call("session/stop")
    window = open_window(SETTINGS[rig.provider])
    if SETTINGS[rig.provider] is ALL_DEFAULTS:
        window.dialog.get_by_role("button", name=re.compile("^Yes, I trust")).click()
        expect(window.dialog).to_have_count(0)
    window.page.keyboard.press("F1")  # By default the title bar has another search box than `Window.command` clicks.
    window.picker.locator("input[type=text]").fill(">hostler: Open Session…")
    window.pick("hostler: Open Session…")
    window.pick("Job")
    chat = window.chat()

    def finish(text, *replies):
        done = chat.finished.count()
        rig.script(*replies)
        chat.send(text)
        expect(chat.finished).to_have_count(done + 1)

    # The mode changes by a key, and holds for the next action.
    chat.composer.press("Shift+Tab")
    expect(chat.button("Set mode: Ask")).to_be_visible()
    rig.script([rig.run_command("touch one")], [rig.run_command("touch one")], [Text("Made it.")])
    chat.send("Make the file")
    expect(chat.locator(".always-allow")).to_contain_text("commands that begin with touch")
    window.look("always-allow")
    chat.button("For This Agent").click()
    expect(chat.finished).to_contain_text(["Made it."])
    (rule,) = server.call("agent/find", name="Builder")["agent"]["config"]["permissions"]["allow"]
    assert rule["type"] == "command" and (workspace / "one").exists()
    chat.composer.press("Shift+Tab")
    finish("Write the notes", [rig.write_file(workspace / "notes.md", "Notes\n")], [Text("Written.")])
    expect(chat.locator(".tool .diff-added")).to_contain_text("Notes")
    window.look("edit")
    expect(chat.locator(".meters")).to_contain_text(re.compile(r"Context.*(\$|tokens)"))

    chat.send("/undo")
    window.confirm("Revert")
    expect(chat.locator(".changes").last).to_contain_text("1 file reverted")
    assert not (workspace / "notes.md").exists()
    chat.send("/redo")
    expect(chat.locator(".changes").last).to_contain_text("1 file changed")
    assert (workspace / "notes.md").exists()

    # A steer that an interrupt overtakes is not sent, and says so.
    # Codex cuts an answer short to read a steer at once, so there it has to wait behind an approval.
    hold = Hold()
    rig.script([rig.run_command("mkdir db") if rig.provider == "codex" else Text("Migrating ", hold, "the tables.")])
    chat.send("Migrate")
    expect(chat.locator(".turn-running").locator(".message, .approval")).to_be_visible()
    chat.send("do not touch the database")
    expect(chat.locator(".delivery")).to_have_text("Waiting to be read")
    window.look("waiting")
    chat.composer.press("Escape")
    expect(chat.locator(".delivery")).to_contain_text("Not sent")
    expect(chat.locator(".turn-done").last).to_contain_text("Interrupted")
    assert not any("touch the database" in request for request in rig.received())
    window.look("not-sent")
    hold.release()
    rig.script([Text("I will leave it alone.")])
    chat.button("Send Again").click()
    expect(chat.finished.last).to_contain_text("I will leave it alone.")
    expect(chat.locator(".delivery")).to_have_text("Not sent. Sent again below")
    assert rig.received()[-1].count("touch the database") == 1

    chat.composer.press_sequentially("/rele")
    expect(chat.frame.get_by_role("option").first).to_have_text(re.compile("^/release Cut a release.*skill"))
    finish("/release", [Text("Released.")])
    assert "Tag it with a horseshoe." in rig.received()[-1]

    if rig.provider != "opencode":  # Its scripted model has no efforts.
        chat.send("/effort high")
        finish("Think", [Text("Thought.")])
        assert rig.received_effort() == "high"
    chat.composer.press_sequentially("/")
    expect(chat.frame.get_by_role("option").filter(has_text="/release")).to_have_count(1)
    window.look("commands")
    chat.send("/model")
    expect(window.picker).to_contain_text("models")
    window.look("models")
    window.page.keyboard.press("Escape")
    chat.send("/status")
    expect(chat.frame.get_by_role("region", name="Status")).to_contain_text(re.compile("Edit.*touch.*tokens in"))
    window.look("status")
    rig.will_summarise("We made two files.")
    chat.send("/compact")
    expect(chat.frame.get_by_role("note").filter(has=chat.locator(".codicon-fold"))).to_be_visible()

    chat.send("/new")
    fresh = window.chat(having=".greeting")
    expect(fresh.button("Set mode: Edit")).to_be_visible()
    fresh.composer.press("ArrowUp")
    expect(fresh.composer).to_have_value("/compact")
    fresh.send("/resume")
    expect(window.chat(having=".turn").prompts.first).to_have_text("Make the file")
