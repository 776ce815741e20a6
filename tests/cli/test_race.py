"""`hostler race`."""

import os
import re
import shlex
import signal

import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.cli.racer import Check, Racer
from hostler.testing import Text, eventually
from trio.testing import MockClock

from tests.cli.terminal import CTRL_C
from tests.support.puppet import play, plug_in, write
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig

ALLOW, WHICH = "[n]o:", "Apply which?"
CHECK = "cat answer.txt; grep -q right answer.txt"


@pytest.fixture
def server(start_server, user, tmp_path):
    user.env |= plug_in(tmp_path / "plug-ins")
    return start_server(user.env)


async def solve(agent, gate=None):
    """Writes its provider's name. The model says what else it does."""
    name, model = agent.launch.config.type, agent.launch.model
    if model == "broken":
        raise sdk.ProviderError("auth", "Logged out.")
    if model == "asking" and (await agent.host.ask(sdk.Ask("command", "May I?"))).decision != "allow":
        return
    (agent.workspace / "answer.txt").write_text(f"{name}\n")
    if model == "slow":
        agent.emit(p.ToolStarted(item_id="t", kind="command", title="make " + "全部" * 40))
        await agent.wait_for_file(gate)
    agent.emit(p.Usage(input_tokens=1000, output_tokens=234, cost_usd=0.5))
    agent.say(f"{name} is done")


def sessions(server):
    """By provider, since racers are made side by side, in no order."""
    return sorted(server.call("session/list")["sessions"], key=lambda session: session["provider"])


def way_back(text):
    return shlex.split(re.search(r"Come back with: hostler (.*)", text)[1])


def test_the_user_answers_compares_and_keeps_one(user, server, workspace):
    racers = "-p", "left", "-p", "right:asking", "-p", "left:broken", "-p", "codex"
    race = user.terminal("race", *racers, "--check", CHECK, play(solve), columns=80)
    race.sees("right:asking asks:\n? May I?")
    race.enter("y", at=ALLOW)
    race.awaits(WHICH)
    assert re.search(r"1  left +completed +failed +1 +\+1 -0 +\w+s +1,234 +\$0.500\n", race.text)
    assert re.search(r"2  right:asking +completed +passed ", race.text)
    assert re.search(r"3  left:broken +failed +- +0 ", race.text) and "3. left:broken: Logged out." in race.text
    assert re.search(r"4  codex +not started ", race.text) and "Codex is not installed" in race.text
    assert "Ctrl-C" not in race.text

    race.enter("d 2", at=WHICH)
    race.sees("\n+right\n")
    race.enter("s 1", at=WHICH)
    race.sees("The check exited with code 1.\n  left\n")
    race.enter("4", at=WHICH)
    race.sees("N is one of: 1, 2, 3.")
    race.enter("3", at=WHICH)
    race.sees("has nothing to apply.\nNothing was discarded.")
    (mine := workspace / "answer.txt").write_text("mine\n")
    race.enter("2", at=WHICH)
    race.sees("Nothing was discarded.", times=2)
    assert len(sessions(server)) == 3 and mine.read_text() == "mine\n"

    mine.unlink()
    (left,) = (one["session_id"] for one in sessions(server) if one["provider"] == "left" and "model" not in one)
    user.run("run", "--resume", left, play(write, {"more.txt": "a second try\n"}))
    race.enter("2", at=WHICH)
    assert race.exit_code() == 0 and "left was not discarded" in race.text and "Discarded 1 worktree." in race.text
    assert mine.read_text() == "right\n"
    assert [session["provider"] for session in sessions(server)] == ["left", "right"]


@pytest.mark.slow
def test_a_script_gets_json_and_nothing_is_discarded(user, server, workspace):
    left, right, denied = user.json(
        "race", "-p", "left", "-p", "Right", "-p", "left:asking", "--check", CHECK, play(solve)
    )
    assert (left["check"], right["check"]["exit_code"]) == ({"exit_code": 1, "output": "left\n"}, 0)
    assert (right["outcome"], right["answer"], right["usage"]["cost_usd"]) == ("completed", "right is done", 0.5)
    assert (right["paths"], right["added_lines"], denied["paths"]) == (["answer.txt"], 1, [])
    assert {session["session_id"] for session in sessions(server)} == {
        one["session_id"] for one in (left, right, denied)
    }
    assert list(workspace.iterdir()) == [] and len(server.call("agent/list")["agents"]) == 1


@pytest.mark.slow
def test_ctrl_c_cuts_the_slow_one_short_in_a_narrow_window(user, server, tmp_path):
    race = user.terminal("race", "-p", "right", "-p", "left:slow", play(solve, tmp_path / "never"), columns=40)
    race.sees("✓ right")
    race.sees("$ make 全")
    race.press(CTRL_C)
    race.awaits(WHICH)
    assert race.text.startswith("1. right: completed\n   1 file, +1 -0, ") and "2. left:slow: interrupted" in race.text
    race.press(CTRL_C)
    assert race.exit_code() == 130 and len(sessions(server)) == 2

    again = user.terminal(*way_back(race.raw.decode().replace("\x1b[0m", "")))
    again.awaits(WHICH)
    again.hang_up()
    assert len(sessions(server)) == 2
    last = user.terminal("race", "--resume", *(session["session_id"] for session in sessions(server)))
    last.enter("discard", at=WHICH)
    assert last.exit_code() == 0 and sessions(server) == []


@pytest.mark.slow
def test_a_detached_race_is_come_back_to(user, server, workspace, tmp_path):
    gate = tmp_path / "gate"
    racers = "-p", "left:asking", "-p", "right:slow"
    started = user.run("race", "-d", *racers, "--check", CHECK, "--max-seconds", "600", play(solve, gate))
    assert started.stdout.split() == [session["session_id"] for session in sessions(server)]
    assert "--max-seconds 600 " in started.stderr
    peek = user.terminal(*way_back(started.stderr))
    peek.enter("y", at=ALLOW)
    peek.sees("completed, check failed")
    peek.press(CTRL_C)
    assert peek.exit_code() == 130

    gate.touch()
    race = user.terminal(*way_back(started.stderr))
    race.enter("2", at=WHICH)
    assert race.exit_code() == 0 and re.search(r"right:slow +completed +passed", race.text)
    assert (workspace / "answer.txt").read_text() == "right\n"


@pytest.mark.slow
def test_ctrl_c_ends_a_check_that_hangs_and_the_next_one_runs(user, server, tmp_path):
    first_hangs = f"mkdir {shlex.quote(str(tmp_path / 'once'))} && sleep 600; true"
    race = user.terminal("race", "-p", "left", "-p", "right", "--check", first_hangs, play(solve))
    race.sees("waits for its check")
    eventually((tmp_path / "once").exists)
    race.press(CTRL_C)
    race.enter("q", at=WHICH)
    assert re.search("completed +unfinished", race.text) and re.search("completed +passed", race.text)
    assert race.exit_code() == 130 and len(sessions(server)) == 2


def test_max_seconds_limits_a_check():
    class Hanging:
        async def session_check(self, **params):
            await trio.sleep_forever()

    racer = Racer("mock", None)
    trio.run(racer._check, Hanging(), Check("make", 60), clock=MockClock(autojump_threshold=0))
    assert racer.to_wire()["check"] == {"error": "It ran for over 60 s."}


@pytest.mark.slow
def test_nobody_starting_is_a_failure_and_sigterm_keeps_the_worktrees(user, server, tmp_path):
    results = user.json("race", "-p", "codx", "-p", "codex", "go", code=1)
    assert [one["outcome"] for one in results] == ["not_started"] * 2

    race = user.start("race", "--no-stdin", "-p", "left:slow", "-p", "right:slow", play(solve, tmp_path / "never"))
    eventually(lambda: [session["status"] for session in sessions(server)] == ["running"] * 2)
    os.killpg(race.pid, signal.SIGTERM)
    assert race.wait() == 143 and b"Come back with" in race.stderr.read()
    assert [session["status"] for session in sessions(server)] == ["stopped"] * 2


@pytest.mark.slow
def test_codex_races_claude(user, server, workspace):
    (workspace / "answer.txt").write_text("unknown\n")
    for rig, word in (user.rig(CodexRig), "wrong"), (user.rig(ClaudeRig), "right"):
        rig.script([rig.run_command(f"echo {word} > answer.txt")], [Text(f"It is {word}.")])
    race = user.terminal("race", "-p", "codex", "-p", "claude", "--mode", "ask", "--check", CHECK, "Answer it")
    for asked in 1, 2:
        race.sees(" asks:", times=asked)
        race.enter("y", at=ALLOW)
    race.awaits(WHICH)
    assert re.search(r"1  codex +completed +failed +1 +\+1 -1 +\w+s +\d", race.text)
    assert re.search(r"2  claude +completed +passed +1 +\+1 -1 +\w+s +\d", race.text)
    assert (workspace / "answer.txt").read_text() == "unknown\n"
    race.enter("2", at=WHICH)
    assert race.exit_code() == 0 and (workspace / "answer.txt").read_text() == "right\n"
    assert [session["provider"] for session in sessions(server)] == ["claude"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-p", "mock", "go"], "two or more"),
        (["--resume", "abcd", "-p", "mock"], "--resume starts nothing"),
        (["--resume", "abcd", "--max-cost-usd", "1"], "--resume starts nothing"),
        (["--resume", "abcd", "--effort", "low"], "--resume starts nothing"),
        (["--resume", "abcd", "--check", "true", "--max-seconds", "-1"], "greater than 0"),
    ],
)
def test_bad_arguments(user, args, message):
    assert message in user.run("race", *args, code=2).stderr
