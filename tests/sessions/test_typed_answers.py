"""Answers that have to fit a schema."""

import socket

import pytest
from hostler.engine.typed_answers import value_in
from hostler.testing.session import as_input

from tests.support.puppet import given, play, say

SCHEMA = {"type": "object", "properties": {"days": {"type": "integer"}}, "required": ["days"]}


def answering(*messages):
    """The puppet's script is followed by a message of its own, so each answer here replaces its `run`."""

    def opening(agent):
        waiting = list(messages)

        async def run(prompt):
            (agent.workspace / "told").open("a").write(prompt.joined)
            agent.say(waiting.pop(0))

        agent.run = run

    return play(opening)


@pytest.mark.parametrize(
    "message",
    ['{"a": "```"}', ' \n{"a": "```"}\n', 'So:\n```json\n{"a": "```"}\n```\nDone.', '```\r\n{"a": "```"}\r\n```\r\n'],
)
def test_a_value_is_bare_or_in_one_fence(message):
    assert value_in(message) == {"a": "```"}


@pytest.mark.parametrize("message", ["", "It is 3.", "NaN", "```\n1\n```\n```\n2\n```", "[" * 95 + "]" * 95])
def test_anything_else_is_no_value(message):
    with pytest.raises(ValueError):
        value_in(message)


def test_the_model_is_given_the_schema_and_told_what_is_wrong(server, left, workspace):
    session = server.spawn(left(opening=answering("Three days.", '{"days": "3"}', '{"days": 3, "note": null}')))
    turn = session.start("How late?", output_schema=SCHEMA).finish()
    assert turn.end["output"] == {"days": 3, "note": None}
    assert len(turn.of("notice", code="output_rejected")) == 2
    told = (workspace / "told").read_text()
    assert '"required": ["days"]' in told and "not JSON" in told and "/days: '3' is not of type 'integer'" in told


def test_the_third_wrong_answer_fails_the_turn_and_no_fallback_runs(server, left):
    session = server.spawn(left(opening=answering("a", "b", "{}")) | {"fallbacks": [{"provider": "right"}]})
    end = session.start("How late?", output_schema=SCHEMA).finish(status="failed").end
    assert end["error"]["kind"] == "invalid_output" and "'days' is a required" in end["error"]["message"]
    assert "output" not in end and not session.of("notice", code="provider_switched")


def test_a_schema_is_for_one_turn(session):
    assert session.start(play(say, "7"), output_schema={"type": "integer"}).finish().end["output"] == 7
    assert given(session.run("plain"))["preamble"] == ""


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        ({"type": "nothing"}, "/type"),
        ({"properties": {"a": {"pattern": "("}}}, "/properties/a/pattern"),
        ({"items": {"$ref": "#/$defs/missing"}}, "/items/$ref"),
        ({"description": "x" * 300_000}, ""),
    ],
)
def test_a_bad_schema_is_refused_with_its_path(session, schema, path):
    error = session.error("turn/start", input=as_input("go"), output_schema=schema)
    assert [problem["path"] for problem in error["data"]["problems"]] == [f"/output_schema{path}"]
    assert not session.of("user_message")


def test_a_reference_is_never_fetched(session):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        schema = {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"}
        assert (
            "Nothing is fetched" in session.error("turn/start", input=as_input("go"), output_schema=schema)["message"]
        )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(("schema", "fault"), [({"pattern": "^(a+)+$"}, "too long"), ({"$ref": "#"}, "never ends")])
def test_a_schema_that_cannot_be_checked_stalls_nothing(server, left, schema, fault):
    session = server.spawn(left(opening=answering(f'"{"a" * 100}!"', '"a"', '"a"')))
    turn = session.start("go", output_schema=schema)
    assert fault in turn.wait("notice", code="output_rejected")["message"]
    turn.wait("turn_completed")
