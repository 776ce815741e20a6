"""The promises that the runner keeps, however an adapter behaves."""

import base64
import json

import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.testing import eventually

from tests.support.puppet import emit, given, play, say, stall


def test_deltas_add_up_when_a_provider_gives_too_few_or_takes_them_back(session):
    def stumble(agent):
        agent.emit(p.MessageDelta(item_id="a", text="Hel"), p.MessageCompleted(item_id="a", text="Hello"))
        agent.emit(p.MessageDelta(item_id="a", text="No"), p.MessageCompleted(item_id="a", text="Yes"))
        agent.emit(p.MessageDelta(item_id="a", text="Unfinished"))

    turn = session.run(play(stumble))
    assert turn.text == "Hello\nNo\nYes\nUnfinished"
    assert len({event["item_id"] for event in turn.of("message_completed")}) == 4


def test_an_interrupt_closes_open_items(session):
    async def leave_open(agent):
        agent.emit(p.ReasoningDelta(item_id="r", text="hm"), p.ToolStarted(item_id="t", kind="command", title="sleep"))
        await trio.sleep_forever()

    turn = session.start(play(leave_open))
    turn.wait("tool_started")
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    assert turn.one("tool_completed")["status"] == "interrupted"
    assert turn.one("reasoning_completed")["text"] == "hm"


def test_tool_output_keeps_its_head_and_tail(session):
    def cat(agent):
        text = "head" + "é" * 3_000_000
        agent.emit(p.ToolStarted(item_id="t", kind="command", title="cat"), p.ToolOutput(item_id="t", text=text))
        agent.emit(p.ToolCompleted(item_id="t", status="completed", output=text + "tail"))

    turn = session.run(play(cat))
    output = turn.one("tool_completed")["output"]
    assert output.startswith("head") and output.endswith("tail") and "bytes cut" in output
    assert max(len(event["text"].encode()) for event in turn.of("tool_output")) <= 64 * 1024 >= len(output.encode())
    assert turn.one("notice")["code"] == "output_dropped"


def test_output_that_was_only_streamed_keeps_its_true_tail(session):
    def make(agent):
        agent.emit(p.ToolStarted(item_id="t", kind="command", title="make"))
        for text in "head", *["x" * 10_000] * 300, "tail":
            agent.emit(p.ToolOutput(item_id="t", text=text))
        agent.emit(p.ToolCompleted(item_id="t", status="completed"))

    turn = session.run(play(make))
    head, note, tail = turn.one("tool_completed")["output"].splitlines()
    assert head.startswith("head") and tail.endswith("tail")
    assert note == f"[... {3_000_008 - len(head + tail)} bytes cut ...]"


def test_a_background_commands_later_output_has_no_turn(session, workspace):
    async def print_later(agent):
        await agent.wait_for_file("go")
        agent.emit(p.ToolOutput(item_id="t", text="late"))

    def serve(agent):
        agent.emit(p.ToolStarted(item_id="t", kind="command", title="serve"))
        agent.tasks.start_soon(print_later, agent)

    session.run(play(serve))
    (workspace / "go").touch()
    session.wait("tool_output", text="late")
    assert "turn_id" not in session.entries[-1]


def test_line_separators_and_lone_surrogates(server, mock_config, session):
    echo = server.spawn(mock_config())
    assert echo.run("a\u2028b\u2029c\x85d \ud800").text == "echo: a\u2028b\u2029c\x85d \ufffd"
    assert session.run(play(say, "x\ud800😀")).text == "x\ufffd😀"


def test_a_payload_that_could_not_be_sent_is_left_out(session):
    def overdo(agent):
        deep = {}
        for _ in range(150):
            deep = {"a": deep}
        agent.emit(p.ProviderEvent(provider="left", payload=deep))
        agent.emit(p.ProviderEvent(provider="left", payload={"a": "x" * 2_000_000}))

    turn = session.run(play(overdo))
    assert ["omitted" in event["payload"] for event in turn.of("provider_event")] == [True, True]


def test_a_key_that_a_provider_prints_is_not_journalled(start_server, left):
    async def leak(agent):
        key = agent.launch.env["SOME_API_KEY"]
        for part in "It is " + key[:9], key[9:] + ".":
            agent.emit(p.MessageDelta(item_id="m", text=part))
            await trio.sleep(0.05)
        raise sdk.ProviderError("auth", "Refused " + key)

    key = "sk-0123456789abcdefghij"
    server = start_server({"SOME_API_KEY": key})
    turn = server.spawn(left()).run(play(leak), status="failed")
    assert turn.text == "It is [redacted]."
    server.stop()
    assert key[:9] not in json.dumps(turn.events)
    assert not [path for path in server.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]


@pytest.mark.parametrize("where", ["script", "opening"])
def test_a_bug_in_an_adapter_costs_one_turn_and_shows_no_traceback(server, left, mock_config, workspace, where):
    def buggy(agent):
        if not (agent.workspace / "mended").exists():
            raise KeyError("private")

    other = server.spawn(mock_config())
    session = server.spawn(left(**{where: play(buggy)}))
    error = session.run("one", status="failed").end["error"]
    assert error["kind"] == "protocol" and "private" not in error["message"]
    assert other.run("hi").text == "echo: hi"
    (workspace / "mended").touch()
    assert given(session.run("two"))["text"] == "two"


def test_a_handshake_has_a_deadline_and_quotes_stderr(start_server, left):
    async def hang(agent):
        async with agent.spawn("sh", "-c", "echo stuck >&2; sleep 300"):
            await trio.sleep_forever()

    server = start_server({"HOSTLER_HANDSHAKE_SECONDS": "2"})
    error = server.spawn(left(opening=play(hang))).run("hi", status="failed").end["error"]
    assert "handshake" in error["message"] and error["stderr_tail"] == "stuck"
    # The turn's own helper process may still be exiting.
    eventually(lambda: not server.descendants(), "the provider's processes to end")


def test_a_provider_that_cannot_be_interrupted_is_replaced(server, left):
    def stuck(agent):
        raise OSError("stuck")

    session = server.spawn(left(interrupting=play(stuck)))
    before = given(session.run("one"))
    turn = session.start(play(stall))
    turn.wait("message_completed")
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    after = given(session.run("two"))
    assert after["life"] != before["life"] and after["resume"] == before["id"]


@pytest.mark.parametrize(
    ("retry", "kind", "resets"),
    [
        (sdk.Retry("auth", "No key.", 1, futile=True), "auth", False),
        (sdk.Retry("rate_limit", "Wait.", 18000), "rate_limit", True),
    ],
)
def test_a_retry_that_is_not_worth_the_wait_ends_the_turn(session, retry, kind, resets):
    async def wait_to_retry(agent):
        agent.emit(retry)
        await trio.sleep_forever()

    turn = session.run(play(wait_to_retry), status="failed")
    assert turn.one("notice")["code"] == "retrying"
    assert (turn.end["error"]["kind"], "resets_at" in turn.end["error"]) == (kind, resets)


def test_work_that_a_provider_begins_is_a_turn_of_its_own(session, workspace):
    async def begin_later(agent):
        async def own_work():
            agent.say("own work")
            await agent.wait_for_file("go")

        await agent.wait_for_file("begin")
        agent.host.begin_turn(own_work)

    first = session.run(play(lambda agent: agent.tasks.start_soon(begin_later, agent)))
    (workspace / "begin").touch()
    session.wait("message_completed", text="own work")
    own = session.turn(next(e["turn_id"] for e in session.entries if e.get("turn_id", first.id) != first.id))
    prompted = session.start("next")
    (workspace / "go").touch()
    assert given(prompted.finish())["text"] == "next"
    assert own.text == "own work" and not own.of("user_message")
    assert own.entries[-1]["seq"] < prompted.entries[1]["seq"]


def test_only_an_announced_file_can_be_read(session, workspace):
    (workspace / "made.png").write_bytes(b"\x89PNG")
    (workspace / "other.png").write_bytes(b"other")
    path = session.run(play(emit, p.FileMade(path=str(workspace / "made.png")))).one("file")["path"]
    assert session.call("file/read", path=path) == {
        "media_type": "image/png",
        "data": base64.b64encode(b"\x89PNG").decode(),
    }
    assert session.error("file/read", path=str(workspace / "other.png"))["data"]["type"] == "not_found"


def test_pages_of_events(server, mock_config):
    session = server.spawn(mock_config(delay_ms=20))
    session.run("one two three")
    session.call("session/stop")
    journal = session.journal()

    def read(**params):
        page = session.call("events/read", **params)
        return page["events"], page["has_more"]

    assert read(after_seq=2, limit=3) == (journal[2:5], True)
    assert read(limit=2) == (journal[-2:], True)
    assert read(before_seq=4) == (journal[:3], False)
    assert read(after_seq=len(journal)) == ([], False)
    assert read(deltas=False)[0] == [entry for entry in journal if entry["event"]["type"] != "message_delta"]


def test_a_page_is_bounded_in_bytes(session):
    session.run(play(lambda agent: [agent.say("x" * 1_000_000) for _ in range(4)]))
    page = session.call("events/read", after_seq=0)
    assert page["has_more"] and len(json.dumps(page)) < 4.2 * 2**20


def test_unsubscribing_and_subscribing_from_a_seq(server, mock_config):
    session = server.spawn(mock_config(scenario="approval"))
    turn = session.start("hi")
    request = turn.wait("approval_requested")
    session.call("events/unsubscribe")
    seen = session.last_seq
    session.respond(request, "allow")
    session.call("session/stop")
    assert session.last_seq == seen
    last_seq = session.call("events/subscribe", after_seq=seen)["last_seq"]
    server.wait(lambda: session.last_seq == last_seq)
    assert session.entries == session.journal()


def test_a_key_that_a_provider_prints_or_raises_is_not_logged(start_server, left):
    async def leak(agent):
        async with agent.spawn("sh", "-c", "echo using $SOME_API_KEY; echo {}") as child:
            await child.receive()
        raise ValueError(agent.launch.env["SOME_API_KEY"])

    server = start_server({"SOME_API_KEY": "sk-0123456789abcdefghij"})
    server.spawn(left()).run(play(leak), status="failed")
    server.stop()
    assert "using [redacted]" in server.log and "ValueError: [redacted]" in server.log and "sk-0" not in server.log
