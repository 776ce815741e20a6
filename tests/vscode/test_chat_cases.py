"""Ways in which the chat once lost a message, sent the wrong thing or acted twice."""

import re

import pytest
from hostler import protocol as p
from hostler import sdk
from playwright.sync_api import expect

from tests.support.puppet import ask_to_run, given, play, stall

pytestmark = [pytest.mark.vscode, pytest.mark.slow]


def messages(session):
    return [entry["event"]["input"] for entry in session.journal() if entry["event"]["type"] == "user_message"]


def last_preamble(session):
    answers = [entry for entry in session.journal() if entry["event"]["type"] == "message_completed"]
    return given(session.turn(answers[-1]["turn_id"]))["preamble"]


def test_an_attachment_keeps_its_text_through_edits_and_a_rewind(open_window, puppet, server, workspace):
    (workspace / "notes.txt").write_text("one\ntwo\nthree\n")
    session = puppet("Attached")
    window = open_window()
    window.open_file("notes.txt")
    keyboard = window.page.keyboard
    for key in "ArrowDown", "Shift+End":
        keyboard.press(key)
    chat = window.open_chat("Attached")
    chat.button("Attach notes.txt:2").click()
    expect(chat.locator(".chip.attached")).to_have_text("notes.txt:2")
    window.focus_editor("notes.txt")
    keyboard.press("Control+Home")
    keyboard.type("above\n")
    keyboard.press("Control+s")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    chat.send("Explain")
    expect(chat.finished).to_have_count(1)
    assert re.search(r"```\ntwo\n```", last_preamble(session))

    window.focus_editor("notes.txt")
    window.command("File: New Untitled Text File")
    window.focus_editor("Untitled-1")
    keyboard.type("scratch")
    chat.button("Attach Untitled-1").click()
    expect(chat.locator(".chip.attached")).to_have_text("Untitled-1")
    chat.send("And this")
    chat.finished.nth(1).get_by_role("button", name="Rewind").click()
    expect(window.tab("Fork of Attached")).to_be_visible()
    fork = window.chat(having=".turn:only-child")
    expect(fork.composer).to_have_value("And this")
    fork.composer.press("Enter")
    expect(fork.messages.nth(1)).to_contain_text("scratch")
    fork.locator(".prompt").get_by_role("button", name="Untitled-1").click()
    expect(window.page.locator('.monaco-editor[data-uri^="hostler:"] .view-lines')).to_contain_text("scratch")


def test_a_rewind_returns_every_message_of_a_steered_turn(open_window, server, mock_config):
    session = server.spawn(mock_config(scenario="approval"))
    session.call("session/rename", title="Steered")
    turn = session.start("First")
    turn.wait("approval_requested")
    for text in "Second", "Third":
        assert session.steer(text)["steered"]
    session.call("turn/interrupt")
    window = open_window()
    window.open_chat("Steered").button("Rewind").click()
    expect(window.chat(having=".greeting").composer).to_have_value("First\nSecond\nThird")


def test_a_double_click_acts_once(open_window, server, puppet):
    def fail(agent):
        raise sdk.ProviderError("other", "It broke.")

    async def ask_twice(agent):
        await ask_to_run(agent, "make one")
        await ask_to_run(agent, "make two")

    window = open_window()
    window.show_sidebar()
    window.sidebar.get_by_role("button", name="Take the Tour").dblclick()
    expect(window.chat().button("Allow")).to_be_visible()
    assert len(server.call("session/list")["sessions"]) == 1

    session = puppet("Twice")
    session.start(play(fail)).finish(status="failed")
    window.open_chat("Twice")
    chat = window.chat(having=".failure")
    chat.button("Try Again").dblclick()
    expect(chat.finished).to_have_count(2)
    chat.send(play(ask_twice))
    chat.button("Allow").click()
    expect(chat.locator(".approval")).to_contain_text("make two")
    chat.button("Allow").dispatch_event("click", {"detail": 2})  # The first click was on the request before.
    chat.button("Deny").click()
    expect(chat.messages).to_have_text(["allow", "deny"])
    assert len(messages(session)) == 3


def test_a_queued_message_waits_for_the_choice_after_a_reload(open_window, puppet, workspace):
    async def work_on(agent):
        """What is queued meanwhile lies many pages before the journal's end."""
        agent.say("started")
        await agent.wait_for_file("go on")
        for n in range(2000):
            agent.emit(p.MessageCompleted(item_id=str(n), text=f"Step {n}"))
        await stall(agent)

    session = puppet("Queued")
    window = open_window({"hostler.detachSessions": False})
    chat = window.open_chat("Queued")
    chat.send(play(work_on))
    expect(chat.messages).to_have_text("started")
    chat.send("Delete everything", "Alt+Enter")
    expect(chat.locator(".turn-queued")).to_be_visible()
    (workspace / "go on").touch()
    expect(chat.messages.last).to_have_text("stalled")
    with window.away():
        pass

    chat = window.chat()
    expect(chat.button("Resume")).to_be_visible()
    chat.composer.press_sequentially("No, wait")
    chat.composer.press("Enter")
    expect(chat.frame.get_by_role("alert")).to_contain_text("Resume or cancel it first")
    window.look("held")
    chat.button("Cancel the queued message").click()
    expect(chat.finished.nth(1)).to_contain_text("Cancelled")
    chat.composer.press("Enter")
    expect(chat.messages.last).to_contain_text("No, wait")
    assert sum(entry["event"]["type"] == "turn_started" for entry in session.journal()) == 2


def test_send_again_does_not_run_a_queued_message(open_window, server, mock_config):
    session = server.spawn(mock_config(scenario="approval"))
    session.call("session/rename", title="Dropped")
    session.call("session/stop")
    window = open_window({"hostler.detachSessions": False})
    chat = window.open_chat("Dropped")
    chat.send("First")
    expect(chat.button("Allow")).to_be_visible()
    chat.send("A steer")
    chat.send("Delete everything", "Alt+Enter")
    expect(chat.prompts).to_have_count(3)
    with window.away():
        pass

    chat = window.chat()
    expect(chat.button("Resume")).to_be_visible()
    chat.button("Send Again").click()
    expect(chat.frame.get_by_role("alert")).to_contain_text("Resume or cancel it first")
    assert len(messages(session)) == 3


def test_the_model_list_stays_and_keeps_the_keyboard(open_window, puppet):
    puppet("Models")
    window = open_window()
    chat = window.open_chat("Models")
    keyboard = window.page.keyboard
    for n in range(18):
        provider = ("Right", "Left")[n % 2]
        chat.button(re.compile("^Switch provider or model")).click()
        window.pick(provider)
        expect(window.picker).to_contain_text(f"{provider} Model")
        keyboard.type(f"model-{n}", delay=20)
        expect(window.picker).to_contain_text(f"Use “model-{n}”")
        keyboard.press("Enter")
        expect(chat.button(f"Switch provider or model: {provider} · model-{n}")).to_be_visible()
        expect(chat.composer).to_have_value("")


def test_a_review_lists_binary_files(open_window, puppet, workspace):
    def change(agent):
        (agent.workspace / "a.txt").write_text("text")
        (agent.workspace / "logo.png").write_bytes(b"\x89PNG\0new")
        (agent.workspace / "new.bin").write_bytes(b"\0\1")
        (agent.workspace / "old.bin").unlink()

    (workspace / "logo.png").write_bytes(b"\x89PNG\0")
    (workspace / "old.bin").write_bytes(b"\0")
    puppet("Binary").run(play(change))
    window = open_window()
    chat = window.open_chat("Binary")
    expect(chat.locator(".changes")).to_contain_text("4 files changed")
    chat.button("Review").click()
    entries = window.page.locator(".multiDiffEntry:visible")
    expect(entries).to_have_count(4)
    expect(entries.filter(has_text="logo.png")).to_contain_text(re.compile(r"Binary\sfile:\s8\sbytes"))
    window.look("binary")


def test_an_unknown_command_is_sent_only_the_second_time(open_window, puppet):
    session = puppet("Unknown")
    window = open_window()
    chat = window.open_chat("Unknown")
    chat.composer.fill("/frobnicate it")
    chat.composer.press("Enter")
    expect(chat.button("Send Anyway")).to_be_visible()
    assert messages(session) == []
    chat.composer.press("Enter")
    expect(chat.finished).to_have_count(1)
    assert messages(session) == [[{"type": "text", "text": "/frobnicate it"}]]


def test_a_programs_own_words_are_folded(open_window, puppet):
    def complain(agent):
        agent.emit(p.Notice(code="mcp_failed", message="The MCP server docs did not start.", detail="rmcp::Error<404>"))

    puppet("Folded").run(play(complain))
    window = open_window()
    chat = window.open_chat("Folded")
    note = chat.frame.get_by_role("note")
    expect(note).to_have_text("The MCP server docs did not start.Details")
    chat.button("Details").click()
    expect(note).to_contain_text("rmcp::Error<404>")
    window.look("details")


def test_an_approval_shows_all_that_it_allows(open_window, puppet):
    async def ask(agent):
        await agent.host.ask(sdk.Ask("mcp", "db.query", server="db", tool="query", input={"sql": "DROP TABLE <b>"}))
        await agent.host.ask(sdk.Ask("command", f"Run {disguised}", command=disguised))
        change = p.FileChange(path=f"{disguised}.sh", kind="add", diff=f"@@ -0,0 +1 @@\n+{disguised}\n")
        await agent.host.ask(sdk.Ask("edit", "Edit", changes=[change]))

    disguised, spelled = "echo \u202e# ;\rrm x", r"echo \u202e# ;\u000drm x"
    puppet("Hidden").start(play(ask))
    window = open_window()
    chat = window.open_chat("Hidden")
    approval = chat.locator(".approval")
    expect(approval).to_contain_text('"sql": "DROP TABLE <b>"')
    window.look("tool-input")
    for parts in (".approval-title", ".code-block"), (".file-label", ".diff-added"):
        chat.button("Deny").click()
        for part in parts:
            expect(approval.locator(part)).to_contain_text(spelled)
