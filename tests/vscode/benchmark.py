"""`make bench-vscode`: how fast a long session opens, and whether typing keeps up with a flood."""

import os
import statistics

from playwright.sync_api import expect

ROUNDS = 9
DELTAS = 20_000

TURN = """!
for n in range(11):
    emit(p.ToolStarted(item_id="t", kind="command", title=f"make step{n}"))
    emit(p.ToolCompleted(item_id="t", status="completed", output="ok\\n" * 20))
    say(f"Step **{n}** is done.\\n\\n```python\\ndef step():\\n    return {n}\\n```")
"""
# Two messages take turns, since the server would merge adjacent deltas of one.
FLOOD = """!
for n in range({deltas}):
    emit(p.MessageDelta(item_id=str(n % 2), text=f"word{{n}} " + ({gap!r} if n % 80 >= 78 else "")))
    if n % 20 == 0:
        await trio.sleep(0.005)
"""
FLOODS = {
    "paragraphs, lists and code": "\n\n- an **item**\n- and `another`\n\n```python\nprint(1)\n```\n\n",
    "unbroken text": "",
}

NOTE_TIMES = """
addEventListener("click", () => (window.clickedAt = Date.now()), true);
if (window !== top) {
    const look = () => document.querySelector(".turn-done")
        ? setTimeout(() => (window.paintedAt = Date.now()))
        : requestAnimationFrame(look);
    look();
}
"""
NOTE_KEYS = """box => {
    window.delays = [];
    box.onkeydown = ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
}"""


def test_opening(open_window, puppet, browser):
    sizes = {}
    for title, events in ("Short", 1000), ("Long", 10_000):
        session = puppet(title)
        while session.last_seq < events:
            session.run(TURN)
        session.call("session/stop")
        sizes[title] = session.last_seq
    browser.add_init_script(NOTE_TIMES)
    window = open_window()

    times = {title: [] for title in sizes}
    for _ in range(ROUNDS + 1):
        for title in sizes:
            chat = window.open_chat(title)
            painted = chat.frame.wait_for_function("() => window.paintedAt").json_value()
            times[title].append(painted - window.page.evaluate("clickedAt"))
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
        chat.send(FLOOD.format(deltas=DELTAS, gap=FLOODS[name]))
        expect(chat.messages.first).to_be_attached()
        type_until(chat, lambda typed, chat=chat: chat.finished.count(), f"{DELTAS} deltas of {name}")
        assert sum(entry["event"]["type"] == "message_delta" for entry in session.journal()) == DELTAS
        assert f"word{DELTAS - 1}" in chat.messages.last.text_content()
        window.command("View: Close All Editors")
