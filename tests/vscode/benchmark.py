"""`make bench-vscode`: how fast a long session opens, and whether typing keeps up with a flood."""

import os
import statistics

import trio
from hostler import protocol as p
from hostler.testing import eventually
from playwright.sync_api import expect

from tests.support.puppet import play

ROUNDS = 9
DELTAS = 20_000

FLOODS = {
    "paragraphs, lists and code": "\n\n- an **item**\n- and `another`\n\n```python\nprint(1)\n```\n\n",
    "unbroken text": "",
}

# code-server serves its web views from the window's own origin, so the window can watch them.
NOTE_OPENINGS = """() => addEventListener("click", () => {
    const clickedAt = performance.now();
    window.openedIn = undefined;
    clearInterval(window.looking);
    window.looking = setInterval(() => {
        const view = document.querySelector("iframe.webview")?.contentDocument?.querySelector("#active-frame");
        if (!view?.contentDocument?.querySelector(".turn-done")) return;
        clearInterval(looking);
        requestAnimationFrame(() => setTimeout(() => (window.openedIn = performance.now() - clickedAt)));
    }, 5);
}, true)"""
NOTE_KEYS = """box => {
    window.delays = [];
    box.onkeydown = ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
}"""


def take_steps(agent):
    for n in range(11):
        agent.emit(p.ToolStarted(item_id="t", kind="command", title=f"make step{n}"))
        agent.emit(p.ToolCompleted(item_id="t", status="completed", output="ok\n" * 20))
        agent.say(f"Step **{n}** is done.\n\n```python\ndef step():\n    return {n}\n```")


async def flood(agent, gap):
    """Two messages take turns, since the server would merge adjacent deltas of one."""
    for n in range(DELTAS):
        agent.emit(p.MessageDelta(item_id=str(n % 2), text=f"word{n} " + (gap if n % 80 >= 78 else "")))
        if n % 20 == 0:
            await trio.sleep(0.005)


def fill(session, events):
    while session.last_seq < events:
        last = [session.start(play(take_steps)) for _ in range(5 if events - session.last_seq > 250 else 1)][-1]
        eventually(lambda last=last: last.of("turn_completed"))
    session.call("session/stop")
    return session.last_seq


def test_opening(open_window, puppet):
    sizes = {"Short": fill(puppet("Short"), 1000), "Long": fill(puppet("Long"), 10_000)}
    window = open_window()
    window.page.evaluate(NOTE_OPENINGS)

    times = {title: [] for title in sizes}
    for _ in range(ROUNDS + 1):
        for title in sizes:
            window.command("hostler: Open Session…")
            window.pick(title)
            times[title].append(window.page.wait_for_function("() => window.openedIn", polling=100).json_value())
            window.command("View: Close All Editors")
            expect(window.tab(title)).to_have_count(0)

    medians = {title: statistics.median(each[1:]) for title, each in times.items()}
    print(f"\nFrom the click to the painted transcript, median of {ROUNDS} (load {os.getloadavg()[0]:.1f}):")
    for title, events in sizes.items():
        print(f"  {events:6} events: {medians[title]:.0f} ms")
    print(f"  ratio: {medians['Long'] / medians['Short']:.2f}")
    assert medians["Long"] <= 1.5 * medians["Short"]


def test_typing(open_window, puppet):
    sessions = {name: puppet(name) for name in FLOODS}
    window = open_window()

    def type_until(chat, done, name):
        chat.composer.fill("")
        chat.composer.evaluate(NOTE_KEYS)
        typed = ""
        while not done(typed):
            window.page.keyboard.type("keep ", delay=50)
            typed += "keep "
        expect(chat.composer).to_have_value(typed)
        delays = chat.frame.evaluate("delays")
        median, p95 = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
        print(f"  {name}: median {median:.0f} ms, p95 {p95:.0f} ms, worst {max(delays):.0f} ms ({len(delays)} keys)")

    print(f"\nFrom a key to the next painted frame (load {os.getloadavg()[0]:.1f}):")
    for name, session in sessions.items():
        chat = window.open_chat(name)
        type_until(chat, lambda typed: len(typed) >= 100, "at rest")
        chat.send(play(flood, FLOODS[name]))
        expect(chat.messages.first).to_be_attached()
        type_until(chat, lambda typed, chat=chat: chat.finished.count(), f"{DELTAS} deltas of {name}")
        assert sum(entry["event"]["type"] == "message_delta" for entry in session.journal()) == DELTAS
        assert f"word{DELTAS - 1}" in chat.messages.last.text_content()
        window.command("View: Close All Editors")
