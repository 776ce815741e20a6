"""Two homes take turns in one conversation of a real CLI. To each, the other is the terminal."""

from contextlib import closing

import pytest
from hostler.testing import Hold, Server, Text, eventually
from hostler.testing.contract.history import prompts_of

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig


def is_saved(rig, text):
    files = (file for pattern in ("*.jsonl", "opencode.db*") for file in rig.user_home.rglob(pattern))
    return any(text.encode() in file.read_bytes() for file in files if ".hostler" not in file.parts)


def stall(rig, session, prompt):
    rig.script([hold := Hold(), Text("Late.")])
    turn = session.start(prompt)
    hold.wait_until_reached()
    eventually(lambda: is_saved(rig, prompt), "the CLI to save the prompt")
    return turn, hold


def answers_of(session):
    return [entry["event"]["text"] for entry in session.journal() if entry["event"]["type"] == "message_completed"]


@pytest.mark.slow
@pytest.mark.parametrize("rig_class", [ClaudeRig, CodexRig, GeminiRig, OpenCodeRig])
def test_each_prompt_and_answer_is_there_once(rig_class, user_home, workspace, tmp_path):
    with (
        closing(rig_class(user_home)) as rig,
        Server(user_home, rig.env()) as server,
        Server(user_home, rig.env(), home=tmp_path / "other home") as other,
    ):
        config = {"workspace": str(workspace), **rig.config()}
        session = server.spawn(config, override={"provider": "mock"})
        session.run("For the handoff.")
        session.call("session/switch", override=None)
        turn, hold = stall(rig, session, "One.")
        (listed,) = other.call("provider/sessions", provider=rig.provider)["sessions"]
        adopted = other.spawn(config, provider_session_id=listed["provider_session_id"])
        adopted.call("session/stop")
        hold.release()
        turn.finish()

        turn, _ = stall(rig, session, "Interrupted.")
        session.call("turn/interrupt")
        turn.finish(status="interrupted")
        stall(rig, session, "Killed.")
        server.kill()
        rig.script([Text("Elsewhere.")])
        adopted.run("Two.")
        adopted.call("session/stop")
        assert prompts_of(adopted) == ["One.", "Interrupted.", "Killed.", "Two."]
        assert answers_of(adopted) == ["Late.", "Elsewhere."]

        server.start()
        for _ in range(2):
            session.resume()
            session.call("session/stop")
        assert prompts_of(session) == ["For the handoff.", "One.", "Interrupted.", "Killed.", "Two."]
        assert answers_of(session)[1:] == ["Late.", "Elsewhere."]
