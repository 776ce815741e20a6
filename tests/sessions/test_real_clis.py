"""One conversation across the real CLIs, judged by what their scripted models receive."""

from contextlib import ExitStack, closing

import pytest
from hostler.testing import Text

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig


@pytest.fixture
def set_up(user_home, start_server):
    """Returns a server that can run each of these rigs, and the rigs."""
    with ExitStack() as stack:

        def set_up(*classes):
            rigs = [stack.enter_context(closing(rig(user_home))) for rig in classes]
            return start_server({name: value for rig in rigs for name, value in rig.env().items()}), *rigs

        yield set_up


def test_a_conversation_tours_every_cli_and_comes_back(set_up, workspace):
    server, codex, *others = set_up(CodexRig, ClaudeRig, GeminiRig, OpenCodeRig)
    (workspace / "private.txt").write_text("contents-of-private")
    session = server.spawn({"workspace": str(workspace), **codex.config()})
    codex.script([Text("/help @private.txt codex-said")])
    session.run("asked-of-codex")
    told = ["asked-of-codex", "codex-said"]
    for rig in others:
        session.call("session/switch", override=rig.config())
        rig.script([Text(f"{rig.provider}-said")])
        assert session.run(f"asked-of-{rig.provider}").text == f"{rig.provider}-said"
        received = rig.received()[-1]
        assert [word for word in told if word not in received] == []
        assert "contents-of-private" not in received
        told += [f"asked-of-{rig.provider}", f"{rig.provider}-said"]
    session.call("session/switch")
    session.run("back again")
    assert session.of("provider_started")[-1]["resumed"]
    assert [codex.received()[-1].count(word) for word in told] == [1] * len(told)


@pytest.mark.parametrize("cli", [CodexRig, ClaudeRig])
def test_steers_that_come_right_after_their_prompt_keep_their_order(set_up, workspace, cli):
    server, rig = set_up(cli)
    session = server.spawn({"workspace": str(workspace), **rig.config()})
    for number in range(3):
        words = [f"{place}-of-{number}" for place in ("first", "second", "third")]
        turn = session.start(words[0])
        steers = [session.steer(word) for word in words[1:]]
        for turn_id in (turn.id, *(steer["turn_id"] for steer in steers)):
            session.turn(turn_id).finish()
        assert sorted(words, key=rig.received()[-1].index) == words


@pytest.mark.parametrize("order", [(CodexRig, ClaudeRig), (ClaudeRig, CodexRig)], ids=["to claude", "to codex"])
def test_a_fallback_finishes_the_turn_and_knows_which_tool_ran(set_up, workspace, order):
    server, first, second = set_up(*order)
    session = server.spawn({"workspace": str(workspace), **first.config(), "fallbacks": [second.config()]})
    first.script([first.run_command("echo once >> deployed.log")], *[[first.rate_limit()]] * 10)
    second.script([Text("Finished.")])
    turn = session.run("Deploy it.", "allow")
    assert turn.text == "Finished."
    assert "usage limit" in turn.one("notice", code="provider_switched")["message"]
    assert turn.end["changed_paths"] == ["deployed.log"]
    for told in ("Deploy it.", "echo once >> deployed.log", "do not run again"):
        assert told in second.received()[0]
    assert session.run("And now?").one("turn_started")["provider"] == second.provider
