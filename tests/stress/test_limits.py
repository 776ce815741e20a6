"""Each stated limit at its edge and one past it, with a cap on the server's memory and CPU time.

tests/serve has a message's size and nesting, tests/sessions the queue, and tests/workspace the snapshots' limits.
"""

import json
import os
from base64 import b64decode
from contextlib import contextmanager

import pytest
from hostler import protocol as p
from hostler import sdk

from tests.stress.probes import MIB, piped, text
from tests.support.puppet import play, plug_in, write
from tests.support.sizes import sized


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    with piped(folder, plug_in(folder / "plug-ins")) as pipe:
        yield pipe


@pytest.fixture
def pipe(shared):
    shared.on_event = lambda entry: None
    return shared


@contextmanager
def within(pipe, mib, cpu_seconds=10):
    """CPU time, unlike the clock's, does not depend on what else the machine is doing."""
    pipe.reset_peak_memory()
    memory, cpu = pipe.memory, pipe.cpu_seconds
    yield
    assert pipe.peak_memory - memory < mib * MIB and pipe.cpu_seconds - cpu < cpu_seconds


def refusal(reply):
    return reply["error"].get("data", {}).get("type", reply["error"]["code"])


def events_of(pipe, config, scenario, *args):
    events = []
    session_id = pipe.spawn(config)
    pipe.on_event = lambda entry: events.append(entry["event"])
    pipe.run(session_id, play(scenario, *args))
    return session_id, lambda type: [event for event in events if event["type"] == type]


def test_a_batch_of_10_000(pipe):
    def batch(size):
        pipe.write(json.dumps([{"id": id, "method": "session/read"} for id in range(size)]).encode())
        return pipe.reply()

    with within(pipe, 60):
        assert sorted(reply["id"] for reply in batch(10_000)) == list(range(10_000))
        assert refusal(batch(10_001)) == "too_large"


@pytest.mark.parametrize("id", [b"007", b'"a\tb"', b'"\xff"'])
def test_a_message_past_the_limit_whose_id_is_not_json(pipe, id):
    with within(pipe, 200):
        pipe.write(b'{"id":%b,"method":"agent/list"%b}' % (id, b" " * 64 * MIB))
        assert refusal(pipe.reply()) == "too_large"


def test_a_result_that_would_pass_the_message_limit(pipe, left):
    session_id, _ = events_of(pipe, left, lambda agent: agent.say("x" * MIB))
    with within(pipe, 300):
        reads = [{"id": id, "method": "events/read", "params": {"session_id": session_id}} for id in range(40)]
        pipe.write(json.dumps(reads).encode())
        assert {"result" in reply or refusal(reply) for reply in pipe.reply()} == {True, "too_large"}


@pytest.mark.parametrize("method, field", [("turn/start", "input"), ("agent/list", None)])
def test_a_message_of_200_000_values_that_are_all_wrong(pipe, method, field):
    def ask(values):
        """The message, its id, its method and its params are four."""
        params = {field: [1] * (values - 5)} if field else dict.fromkeys(map(str, range(values - 4)))
        return pipe.ask(method, **params)

    with within(pipe, 250):
        reply = ask(200_000)
        assert refusal(reply) == -32602 and len(reply["error"]["message"]) < 2000
    with within(pipe, 60, 2):
        assert refusal(ask(200_001)) == "too_large"


def test_a_config_of_one_mib(pipe, left):
    room = MIB - len(json.dumps(left | {"env": {"A": ""}}))
    with within(pipe, 30):
        assert pipe.call("config/validate", config=left | {"env": {"A": "x" * room}})["problems"] == []
        assert refusal(pipe.ask("agent/create", config=left | {"env": {"A": "x" * (room + 1)}})) == "invalid_config"


def test_custom_args_of_32_kib(pipe, left):
    with within(pipe, 30):
        assert pipe.call("config/validate", config=left | {"custom_args": "x" * 32_768})["problems"] == []
        assert refusal(pipe.ask("agent/create", config=left | {"custom_args": "x" * 32_769})) == "invalid_config"


def test_a_title_of_1000_characters(pipe, left):
    session_id = pipe.spawn(left)
    assert pipe.call("session/rename", session_id=session_id, title="é" * 1000)["session"]["title"] == "é" * 1000
    assert refusal(pipe.ask("session/rename", session_id=session_id, title="é" * 1001)) == -32602


def test_a_state_file_of_32_mib(pipe, tmp_path):
    with within(pipe, 120):
        (file := tmp_path / "state.json").write_bytes(b"[]".ljust(32 * MIB))
        assert pipe.call("config/import", path=str(file)) == {"agents": [], "problems": []}
    with within(pipe, 5):
        file.write_bytes(b"[]".ljust(32 * MIB + 1))
        assert refusal(pipe.ask("config/import", path=str(file))) == "too_large"


def test_a_state_file_of_20_000_agents_and_a_page_of_1000_sessions(user_home, workspace):
    sound = sized(1001, 20_000)
    entry = {"folder": str(workspace), "provider": "mock", "resume_session": "earlier"}
    entries = [entry | {"session_id": f"agent-{n}"} for n in range(sound)] + [None] * (20_000 - sound)
    with piped(user_home) as pipe, within(pipe, 300, sized(10, 100)):
        (file := user_home / "state.json").write_text(json.dumps([*entries, None]))
        assert refusal(pipe.ask("config/import", path=str(file))) == "too_large"
        file.write_text(json.dumps(entries))
        assert len(pipe.call("config/import", path=str(file))["agents"]) == sound
        for limit in (1000, 1001):
            page = pipe.call("session/list", limit=limit)
            assert len(page["sessions"]) == 1000 and page["next_cursor"]


def test_attachments_of_16_mib_each_and_64_mib_in_all(pipe, mock_config, workspace):
    session_id = pipe.spawn(mock_config(scenario="rate_limit"))
    (file := workspace / "big").write_bytes(b"x" * 16 * MIB)

    def attach(times):
        return pipe.ask("turn/start", session_id=session_id, input=[{"type": "file", "path": "big"}] * times)

    with within(pipe, 300):
        assert "result" in attach(3)
        assert pipe.until("turn_completed")["event"]["error"]["kind"] == "rate_limit"
        assert refusal(attach(4)) == refusal(attach(100)) == "too_large"
    with within(pipe, 5):
        os.truncate(file, 16 * MIB + 1)
        assert refusal(attach(1)) == "too_large"


def test_a_file_that_just_fits_in_a_message(pipe, left, tmp_path):
    limit = 48 * MIB - 4096
    (file := tmp_path / "made").write_bytes(bytes(limit))
    session_id, _ = events_of(pipe, left, lambda agent: agent.emit(p.FileMade(path=str(file))))
    with within(pipe, 400):
        assert len(b64decode(pipe.call("file/read", session_id=session_id, path=str(file))["data"])) == limit
    with within(pipe, 5):
        os.truncate(file, limit + 1)
        assert refusal(pipe.ask("file/read", session_id=session_id, path=str(file))) == "too_large"


def test_a_page_of_10_000_events(pipe, left):
    with within(pipe, 60):
        session_id, _ = events_of(pipe, left, lambda agent: agent.emit(*[p.LimitsUpdated()] * 10_001))
        for limit, size in ((9_999, 9_999), (10_000, 10_000), (10_001, 10_000), (None, 1000)):
            page = pipe.call("events/read", session_id=session_id, limit=limit)
            assert len(page["events"]) == size and page["has_more"]


@pytest.mark.parametrize("over", [0, 1])
def test_tool_output_of_64_kib_and_a_payload_of_one_mib(pipe, left, over):
    def call_a_tool(agent):
        agent.emit(p.ToolStarted(item_id="t", kind="other", title="t", input={"a": "x" * (MIB - 8 + over)}))
        agent.emit(p.ToolCompleted(item_id="t", status="completed", output="x" * (65_536 + over)))

    with within(pipe, 30):
        _, of = events_of(pipe, left, call_a_tool)
    output = of("tool_completed")[0]["output"]
    assert ("bytes cut" in output, "omitted" in of("tool_started")[0]["input"]) == (over, over)
    assert len(output) <= 65_536


@pytest.mark.parametrize("over", [0, 1])
def test_a_message_of_8_mi_characters(pipe, left, over):
    """At full size, each takes six bytes as JSON."""
    character = sized("x", "\x01")
    with within(pipe, sized(150, 600), 30):
        _, of = events_of(pipe, left, lambda agent: agent.say(character * (8 * MIB + over)))
    assert len(of("message_completed")[0]["text"]) == 8 * MIB
    assert [notice["code"] for notice in of("notice")] == ["output_dropped"] * over


def test_no_report_makes_an_event_too_large_to_send(pipe, left):
    def overdo(agent):
        huge = "\x01" * 11 * MIB
        agent.emit(p.Notice(code="big", message=huge))
        raise sdk.ProviderError("other", huge)

    session_id = pipe.spawn(left)
    pipe.call("turn/start", session_id=session_id, input=text(play(overdo)))
    assert "bytes cut" in pipe.until("notice")["event"]["message"]
    assert "bytes cut" in pipe.until("turn_completed")["event"]["error"]["message"]
    assert not pipe.call("events/read", session_id=session_id)["has_more"]


@pytest.mark.parametrize("files", [1000, 1001])
def test_1000_changed_paths(pipe, left, files):
    _, of = events_of(pipe, left, write, dict.fromkeys(map(str, range(files)), ""))
    assert len(of("turn_completed")[0]["changed_paths"]) == 1000
