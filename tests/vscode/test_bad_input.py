import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.testing import eventually
from playwright.sync_api import expect

from tests.sessions.test_detached import NEWER_RELEASE, customised
from tests.support.detached import workers
from tests.support.puppet import play, say, write

pytestmark = pytest.mark.vscode

HTML = "<img src=x onerror=alert(1)><b id=planted>"
COMMAND = "[run](command:workbench.action.terminal.new)"


async def count(agent):
    for n in range(100_000):
        agent.emit(p.MessageDelta(item_id="count", text=f"{n} "))
        await trio.sleep(0.05)


def test_a_turn_goes_on_through_a_killed_server_and_a_reload(open_window, puppet, editor):
    def expect_more():
        counted = chat.locator(".turn-running .message")
        expect(counted).to_contain_text("3 4 5")
        expect(counted).to_contain_text(f" {len(counted.text_content().split()) + 20} ")
        expect(chat.composer).to_have_value("A draft\nwith two lines")

    puppet("Counting")
    window = open_window()
    chat = window.open_chat("Counting")
    chat.send(play(count))
    expect(chat.locator(".turn-running .message")).to_contain_text("3 4 5")
    chat.composer.fill("A draft\nwith two lines")
    eventually(lambda: "A draft" in editor.drafts(), "the draft to be stored")
    (running,) = editor.servers()
    running.kill()
    expect_more()
    window.reload()
    chat = window.chat()
    expect_more()

    chat.button("Interrupt").click()
    expect(chat.finished).to_contain_text("Interrupted")
    numbers = chat.messages.text_content().split()
    assert numbers == [str(n) for n in range(len(numbers))]
    chat.send(play(say, "Still here"))
    expect(chat.messages.last).to_have_text("Still here")
    expect(chat.prompts).to_have_count(2)


@pytest.mark.slow
def test_with_detaching_off_a_killed_server_and_a_reload_end_the_turn_and_double_nothing(open_window, puppet, editor):
    session = puppet("Counting")
    session.call("session/update", patch={"detached": True})
    window = open_window({"hostler.detachSessions": False})
    chat = window.open_chat("Counting")

    def reload():
        window.reload()
        return window.chat()

    def kill():
        (running,) = editor.servers()
        running.kill()
        return chat

    for turns, disturb in enumerate([kill, reload], 1):
        chat.send(play(count))
        expect(chat.locator(".turn-running .message")).to_contain_text("3 4 5")
        chat.composer.fill(f"Draft {turns}\nwith two lines")
        eventually(lambda turns=turns: f"Draft {turns}" in editor.drafts(), "the draft to be stored")
        chat = disturb()

        expect(chat.finished).to_have_count(turns)
        expect(chat.finished.last).to_contain_text("Interrupted")
        events = [entry["event"] for entry in session.journal()]
        said = [event["text"].strip() for event in events if event["type"] == "message_completed"]
        assert chat.messages.all_text_contents() == said
        expect(chat.prompts).to_have_count(turns)
        expect(chat.composer).to_have_value(f"Draft {turns}\nwith two lines")

    chat.send(play(say, "Still here"))
    expect(chat.messages.last).to_have_text("Still here")
    assert not workers(session.server.home)


@pytest.mark.slow
def test_an_upgrade_that_waits_for_a_turn_says_so_and_goes_on(open_window, puppet, server, server_env, tmp_path):
    async def work(agent):
        agent.say("Working")
        await agent.wait_for_file(go_on)

    go_on = tmp_path / "go on"
    session = puppet("Begun before")
    session.call("session/update", patch={"detached": True})
    session.start(play(work)).wait("message_completed")
    server.stop()
    newer = customised(tmp_path, NEWER_RELEASE)
    server_env.update(newer)
    server.env.update(newer)
    window = open_window()
    window.show_sidebar()
    expect(window.sidebar).to_contain_text("waits for the detached turns")
    window.look("upgrade")
    go_on.touch()
    window.row("Begun before").click()
    expect(window.chat().finished).to_contain_text("Working")
    expect(window.sidebar).not_to_contain_text("waits for")


def test_foreign_text_stays_text(open_window, puppet, model, workspace):
    (workspace / "real.txt").write_text("one\ntwo\n")
    picture = f"{model.url}/seen.png"
    links = f"{COMMAND} [js](javascript:alert(1)) <vscode://settings> ![far]({picture}) [file](real.txt#L2)"
    text = f"{HTML}\n\n<script>alert(1)</script>\n\n{links}\n\n```<b>\n{HTML}\n```"
    svg = f"<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><image href='{picture}'/></svg>"

    def show_everywhere(agent):
        write(agent, {HTML: "x", "made.svg": svg})
        agent.emit(p.ToolStarted(item_id="t", kind="other", title=HTML, input={"a": HTML}))
        agent.emit(p.ToolCompleted(item_id="t", status="failed", output="\x1b[31m" + text))
        agent.emit(p.Notice(code="new", message=text), p.FileMade(path=str(agent.workspace / "made.svg")))
        agent.say(text)

    session = puppet(title := f"{COMMAND} {HTML} $(bug)")
    session.run(f"{play(show_everywhere)} {HTML}")
    window = open_window()
    chat = window.open_chat(title)

    for selector in ".message", ".tool .tail", ".notice", ".changes", ".prompt":
        expect(chat.locator(selector)).to_contain_text(HTML)
    expect(chat.locator(".made-file img")).to_have_js_property("naturalWidth", 9)
    expect(chat.log.locator("#planted, script, img:not([src^='data:'])")).to_have_count(0)
    assert chat.log.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))") == [picture, "#"]
    refused = chat.frame.evaluate(
        """url => new Promise(resolve => {
            const refused = new Set();
            addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
                if (refused.add(effectiveDirective).size === 3) resolve([...refused].sort());
            });
            new Image().src = url;
            fetch(url).catch(() => {});
            document.body.append(Object.assign(document.createElement("script"), { textContent: "1" }));
        })""",
        picture,
    )
    assert refused == ["connect-src", "img-src", "script-src-elem"]
    assert not model.other_requests
    window.look("inert")

    chat.frame.get_by_role("link", name="file", exact=True).click()
    expect(window.page.locator('[id="status.editor.selection"]')).to_contain_text("Ln 2")

    window.command("View: Join All Editor Groups")
    window.tab("real.txt").click()
    expect(window.tab("real.txt")).to_have_attribute("aria-selected", "true")
    session.start(play(lambda agent: agent.host.ask(sdk.Ask("other", "May I?"))))
    expect(window.notifications).to_contain_text("needs your answer")
    expect(window.notifications.locator(".notification-list-item-message a")).to_have_count(0)
    window.status.click()
    expect(chat.button("Allow")).to_be_visible()
