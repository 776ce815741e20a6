"""Steers, settings and commands on the real CLIs, judged by what their scripted models receive."""

import json
import time
from contextlib import ExitStack, closing

import pytest
from hostler.testing import Hold, Text
from hostler.testing.contract.stage import write

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

SKILL = "---\nname: deploy\ndescription: Deploys\n---\nFollow deploy-steps. !`touch by-skill`\n"


@pytest.fixture
def open_on(user_home, workspace, start_server):
    with ExitStack() as stack:

        def open_on(cli, prepare=lambda rig: None, **config):
            rig = stack.enter_context(closing(cli(user_home)))
            prepare(rig)
            return start_server(rig.env()).spawn({"workspace": str(workspace), **rig.config(), **config}), rig

        yield open_on


def commands_of(session):
    session.wait("provider_started")
    return {each["name"]: each["source"] for each in session.call("session/commands")["commands"]}


def steer_during_a_command(session, rig, text):
    """The turn waits for an approval, so no model call can take the steer."""
    rig.script([rig.run_command("touch made")])
    turn = session.start("Begin.")
    turn.wait("approval_requested")
    steer = session.steer(text)
    time.sleep(1)  # The result is the same without it, but this lets the steer reach the CLI.
    assert not turn.of("steer_resolved")
    return turn, steer["seq"]


@pytest.mark.slow
@pytest.mark.parametrize("cli", [ClaudeRig, CodexRig, OpenCodeRig])
def test_a_steer_waits_until_the_model_has_it_and_one_that_is_cut_off_stays_away(open_on, cli):
    session, rig = open_on(cli)
    turn, seq = steer_during_a_command(session, rig, "steer-kept")
    rig.script([hold := Hold(), Text("Done.")])
    session.respond(turn.unanswered[0], "allow")
    hold.wait_until_reached()
    assert turn.wait("steer_resolved", seq=seq)["delivered"]
    assert "steer-kept" in rig.received()[-1]
    hold.release()
    turn.finish()

    turn, seq = steer_during_a_command(session, rig, "steer-interrupted")
    session.call("turn/interrupt")
    assert not turn.wait("steer_resolved", seq=seq)["delivered"]
    turn.wait("turn_completed")

    turn, seq = steer_during_a_command(session, rig, "steer-crashed")
    session.server.kill()
    session.server.start()
    session.resume()
    assert not turn.wait("steer_resolved", seq=seq)["delivered"]
    session.run("Go on.")
    assert "steer-interrupted" not in "".join(rig.received())
    assert ("steer-kept" in rig.received()[-1], "steer-crashed" in rig.received()[-1]) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("cli", [ClaudeRig, CodexRig])
def test_a_steer_that_a_hook_blocks_is_not_delivered(open_on, cli, user_home):
    command = "if grep -q steer-blocked; then echo no >&2; exit 2; fi"

    def add_hook(rig):
        if cli is CodexRig:
            return rig.add_hook("UserPromptSubmit", command)
        hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
        return write(user_home / ".claude/settings.json", json.dumps({"hooks": hooks}))

    session, rig = open_on(cli, add_hook)
    turn, seq = steer_during_a_command(session, rig, "steer-blocked")
    delivered = turn.finish("allow").one("steer_resolved", seq=seq)["delivered"]
    assert (delivered, "steer-blocked" in "".join(rig.received())) == (False, False), turn

    queued = session.turn(session.steer("steer-blocked, as a turn of its own")["turn_id"]).finish(status=None)
    assert not queued.one("steer_resolved")["delivered"], queued
    session.run("Go on.")
    assert "steer-blocked" not in "".join(rig.received())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cli", "other"),
    [
        (ClaudeRig, "claude-sonnet-4-6"),
        (CodexRig, "gpt-5.4"),
        (OpenCodeRig, "scripted/plain"),
        (GeminiRig, "gemini-2.5-flash"),
    ],
)
def test_mode_model_and_effort_change_and_go_back(open_on, cli, other, workspace):
    session, rig = open_on(cli)

    def observe():
        """What the model is asked with, and who decides on a command that writes and on one that reads."""
        rig.script([rig.run_command("touch made")], [rig.read_file(write(workspace / "a.txt", "a"))])
        turn, request = session.run("Go.", "deny"), rig.model.requests[-1]
        deciders = {event["type"] for event in turn.events} & {"approval_requested", "permission_decided"}
        status = session.call("session/status")
        effort = rig.received_effort() if status["efforts"] else None
        return request.body.get("model") or request.path, effort, deciders, status.get("model"), status["efforts"]

    before = observe()
    assert before[2] == {"approval_requested"}
    effort = "low" if before[4] else None
    session.call("session/update", patch={"permissions": {"mode": "full"}, "model": other, "effort": effort})
    model, asked_effort, deciders, shown, _ = observe()
    assert (other.rpartition("/")[2] in model, asked_effort, shown) == (True, effort, other)
    assert deciders == {"permission_decided"}
    session.call("session/update", patch={"permissions": {"mode": None}, "model": None, "effort": None})
    assert observe() == before


def test_codex_runs_a_skill_of_the_workspace_and_a_review_within_the_permissions(open_on, workspace):
    write(workspace / ".agents/skills/deploy/SKILL.md", SKILL)
    session, rig = open_on(CodexRig, permissions={"mode": "read_only"})
    session.start("/deploy staging", check_command=True).finish()
    assert "deploy-steps" in rig.received()[-1]
    assert commands_of(session).items() >= {"deploy": "skill", "review": "provider"}.items()

    rig.script([rig.write_file(workspace / "by-review", "x")], [Text("It is sound.")])
    turn = session.run("/review the parser")
    assert (turn.text, turn.one("permission_decided")["decision"]) == ("It is sound.", "deny"), turn
    assert not (workspace / "by-review").exists()
    assert turn.end["usage"]["output_tokens"]
    assert "Review: the parser" in rig.received()[-1]


@pytest.mark.slow
def test_opencode_runs_its_commands_within_the_permissions(open_on, workspace):
    write(workspace / ".opencode/skills/deploy/SKILL.md", SKILL)
    commands = {
        "ship": {"template": "Ship $ARGUMENTS now. !`touch shipped; echo shell-output`", "description": "Ships"},
        "join": {"template": "Join !$1`touch joined`"},
    }
    session, rig = open_on(OpenCodeRig, lambda rig: rig.configure(command=commands), permissions={"mode": "ask"})
    assert commands_of(session).items() >= {"deploy": "skill", "ship": "provider", "init": "provider"}.items()
    session.run("/deploy staging")
    assert "deploy-steps" in rig.received()[-1]
    assert "was not allowed" in session.run("/ship it", "deny", "failed").end["error"]["message"]
    assert session.run("/join", "deny", "failed").one("approval_requested")["command"] == "touch joined"
    assert not [name for name in ("by-skill", "shipped", "joined") if (workspace / name).exists()]
    session.run("/join", "allow")
    assert (workspace / "joined").exists()

    attached = {"type": "file", "path": "a.txt", "text": "attached-text !`touch by-file`"}
    assert session.run([{"type": "text", "text": "/ship parcel"}, attached], "allow").text == "ok"
    assert not [word for word in ("Ship parcel now. shell-output", "attached-text") if word not in rig.received()[-1]]
    assert not (workspace / "by-file").exists()

    review = session.run("/review", "allow")
    assert (review.text, review.of("provider_event")) == ("ok", [])
    hold = rig.will_stall()
    turn = session.start("/init")
    hold.wait_until_reached()
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    assert session.run("Go on.").text == "ok"
    assert len(session.of("provider_started")) == 1


@pytest.mark.parametrize("cli", [CodexRig, pytest.param(OpenCodeRig, marks=pytest.mark.slow)])
def test_an_mcp_server_that_answers_404_is_told_of_in_plain_words(open_on, cli, model):
    session, _ = open_on(cli, mcp_servers={"docs": {"type": "http", "url": f"{model.url}/mcp"}})
    notice = session.wait("notice", code="mcp_failed")
    assert notice["message"].startswith("The MCP server docs answered HTTP 404, so its tools are missing."), notice
    assert "404" in notice["detail"]
