import re

import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from playwright.sync_api import expect

from tests.support.puppet import play

pytestmark = pytest.mark.vscode

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PASTE = """(box, data) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "image.png", { type: "image/png" }));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""
MARKDOWN = (
    "Hi\n==\n\n- a\n\n- b\r\n\r\n  more\n\n```\nx\n\ny\n```\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n3. c\n4. d\n\nEnd"
)


async def ask_two_questions(agent):
    options = [p.QuestionOption(label="SQLite", description="One file, no server"), p.QuestionOption(label="Postgres")]
    extras = [p.QuestionOption(label="Tests"), p.QuestionOption(label="Docs")]
    questions = [p.Question(id="db", text="Which database?", options=options)]
    questions.append(p.Question(id="also", text="What else?", options=extras, multiple=True))
    answer = await agent.host.ask(sdk.Ask("question", "Two questions", questions=questions))
    agent.say(repr(answer.answers))


async def ask_in_the_background(agent):
    agent.tasks.start_soon(
        agent.host.ask, sdk.Ask("command", "Run a late command?", command="make late", background=True)
    )
    await trio.sleep(0.01)


async def trickle(agent):
    for character in MARKDOWN:
        agent.emit(p.MessageDelta(item_id="m", text=character))
        await trio.sleep(0.015)
    await trio.sleep_forever()


def offer_a_command(agent):
    agent.commands = [p.SlashCommand(name="review", description="Look it over")]


def run_out(agent):
    raise sdk.ProviderError("rate_limit", "No quota is left.", resets_at=4e9)


def say_700_messages(agent):
    for n in range(700):
        agent.emit(p.MessageCompleted(item_id=str(n), text=f"Message {n}"))


async def stream_two_messages(agent):
    for n in range(600):
        agent.emit(p.MessageDelta(item_id=str(n % 2), text="x"))
    await trio.sleep_forever()


def prompts(session):
    events = (entry for entry in session.journal() if entry["event"]["type"] == "user_message")
    return [(entry["turn_id"], entry["event"]["input"]) for entry in events]


def test_the_chat(open_window, server, puppet, mock_config, workspace):
    """One window serves both parts, since opening it takes longer than either."""
    window = open_window()
    attach_steer_queue_and_interrupt(window, server.spawn(mock_config(scenario="approval")), workspace)
    window.command("View: Close All Editors")
    window.confirm("Don't Save")
    answer_run_commands_fail_and_switch(window, puppet("Choices", opening=play(offer_a_command)))


def attach_steer_queue_and_interrupt(window, session, workspace):
    (workspace / "notes.txt").write_text("one\ntwo\nthree\n")
    (workspace / "src").mkdir()
    (workspace / "src/saved.py").write_text("SAVED = 1\n")
    session.call("session/rename", title="Talk")
    window.open_file("notes.txt")
    chat = window.open_chat("Talk")
    expect(chat.locator(".greeting")).to_contain_text("Mock")
    window.look("empty")

    window.focus_editor("notes.txt")
    keyboard = window.page.keyboard
    keyboard.type("un")
    for key in "Home", "Shift+ArrowDown", "Shift+ArrowDown":
        keyboard.press(key)
    expect(chat.button("Attach notes.txt:1-2")).to_be_visible()
    keyboard.press("Control+Alt+h")
    expect(chat.composer).to_be_focused()
    chat.composer.press_sequentially("Read @sav")
    expect(chat.frame.get_by_role("option")).to_have_text("saved.py src")
    window.look("completion")
    chat.composer.press("Enter")
    chat.composer.evaluate(PASTE, PIXEL)
    expect(chat.locator(".chip.attached")).to_have_text(["notes.txt:1-2", "saved.py", "Image"])
    window.look("attachments")
    chat.composer.press("Enter")
    expect(chat.button("Allow")).to_be_visible()
    assert prompts(session)[0][1] == [
        {"type": "text", "text": "Read src/saved.py "},
        {"type": "file", "path": "notes.txt", "text": "unone\ntwo\n", "range": {"start_line": 1, "end_line": 2}},
        {"type": "file", "path": "src/saved.py"},
        {"type": "image", "media_type": "image/png", "data": PIXEL},
    ]

    chat.send("and hurry")
    chat.send("afterwards", "Alt+Enter")
    expect(chat.locator(".turn-queued")).to_contain_text("afterwards")
    first, steered, queued = (turn_id for turn_id, _ in prompts(session))
    assert first == steered != queued
    chat.frame.get_by_label("Reason to deny").fill("Not that file")
    expect(chat.locator(".turn-running .delivery")).to_have_text("Waiting to be read")
    window.look("queued")
    keyboard.press("Escape")  # It leaves the box, and interrupts nothing.
    expect(chat.composer).to_be_focused()
    chat.frame.get_by_label("Reason to deny").press("Enter")
    expect(chat.messages).to_have_text(["denied", "echo: and hurry"])
    assert session.wait("approval_resolved")["message"] == "Not that file"

    expect(chat.locator(".turn-running .approval")).to_be_visible()
    expect(chat.locator(".delivery")).to_have_count(0)
    chat.send("too late")
    expect(chat.locator(".delivery")).to_have_text("Waiting to be read")
    chat.composer.press("Control+ArrowUp")
    expect(chat.button("Allow")).to_be_focused()
    chat.composer.press("Escape")
    expect(chat.finished.nth(1)).to_contain_text(re.compile("Not sent.*Send Again.*Interrupted"))
    for key, recalled in ("ArrowUp", "too late"), ("ArrowUp", "afterwards"), ("ArrowDown", "too late"):
        chat.composer.press(key)
        expect(chat.composer).to_have_value(recalled)


def answer_run_commands_fail_and_switch(window, session):
    chat = window.open_chat("Choices")

    chat.send(play(ask_two_questions))
    expect(chat.button("Answer")).to_be_disabled()
    chat.frame.get_by_role("radio", name="SQLite").check()
    chat.frame.get_by_role("checkbox", name="Docs").check()
    chat.frame.get_by_label("Your own answer").last.fill("A changelog")
    window.look("questions")
    chat.button("Answer").click()
    expect(chat.messages).to_have_text("{'db': ['SQLite'], 'also': ['Docs', 'A changelog']}")
    expect(chat.finished).to_have_count(1)  # Or the next message would steer this turn.

    chat.composer.press_sequentially("/")
    expect(chat.frame.get_by_role("option")).to_contain_text(["/model", "/undo", "/compact", "/review"])
    window.look("commands")
    chat.composer.press("ArrowUp")
    chat.composer.press("Tab")
    expect(chat.composer).to_have_value("/review ")
    chat.composer.fill("/reveiw it")
    chat.composer.press("Enter")
    expect(chat.frame.get_by_role("status")).to_contain_text("There is no command /reveiw")
    window.look("unknown")
    chat.button("Use /review").click()
    expect(chat.composer).to_have_value("/review it")
    chat.composer.fill("/mode fast")
    chat.composer.press("Enter")
    expect(chat.frame.get_by_role("alert")).to_contain_text("Choose read_only, ask, edit, full or default")
    expect(chat.composer).to_have_value("/mode fast")
    for _ in range(3):  # Past Ask and Edit, and never to Full Access.
        chat.composer.press("Shift+Tab")
    expect(chat.button("Set mode: Read Only")).to_be_visible()
    chat.send("/mode ask")
    expect(chat.button("Set mode: Ask")).to_be_visible()
    assert len(prompts(session)) == 1

    chat.send(play(ask_in_the_background))
    expect(chat.finished).to_have_count(2)
    chat.locator(".column > .approval").get_by_role("button", name="In This Session").click()
    expect(chat.button(re.compile("^Always allowed for this session: commands that begin with make"))).to_be_visible()
    chat.send("/mode default")

    chat.send(play(trickle))
    expect(chat.messages.last).to_contain_text("End")
    streamed = chat.messages.last.inner_html()
    chat.button("Interrupt").click()
    expect(chat.finished).to_have_count(3)
    assert chat.messages.last.inner_html() == streamed
    tags = chat.messages.last.locator(".markdown > *").evaluate_all("all => all.map(each => each.localName)")
    assert tags == ["h1", "ul", "div", "div", "ol", "p"]

    chat.send(play(run_out))
    expect(chat.frame.get_by_role("region", name="Failure")).to_contain_text(re.compile("No quota is left.*2096"))
    chat.button("Switch Provider…").click()
    expect(window.picker).to_contain_text("Mock")
    window.look("switch")
    window.pick("Mock")
    window.type_in_picker("my-model", "Mock Model")
    expect(chat.button("Switch provider or model: Mock · my-model")).to_be_visible()
    chat.button("Try Again").dblclick()
    expect(chat.messages.last).to_contain_text("echo: !run_out")
    expect(chat.button("Try Again")).to_have_count(0)
    assert session.call("session/read")["session"]["model"] == "my-model"
    assert len(prompts(session)) == 5


@pytest.mark.slow
def test_history_comes_by_page_and_keeps_the_readers_place(open_window, puppet):
    session = puppet("Long")
    session.run(play(say_700_messages))
    session.start(play(stream_two_messages))
    server = session.server
    server.wait(lambda: len(session.of("message_delta", text="x")) == 600)
    window = open_window()
    chat = window.open_chat("Long")

    expect(chat.messages.last).to_have_text("x" * 300)
    expect(chat.messages.last).to_be_in_viewport()
    assert chat.messages.count() < 702
    while chat.button("Load earlier messages").count():
        top = chat.log.evaluate("log => (log.scrollTop = 0, log.querySelector('.message').textContent)")
        expect(chat.messages.first).not_to_have_text(top)
        expect(chat.log.get_by_text(top, exact=True)).to_be_in_viewport()
    assert chat.messages.all_text_contents() == [f"Message {n}" for n in range(700)] + ["x" * 300] * 2
    chat.button("Scroll to the end").click()
    expect(chat.messages.last).to_be_in_viewport()
