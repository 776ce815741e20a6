"""The options of `hostler run` for permissions, limits and typed answers."""

import json
import re
import shlex

import pytest
from hostler import protocol as p
from hostler.cli import parse
from hostler.cli.control import format_rule, parse_rule
from pydantic import TypeAdapter

from tests.support.puppet import ask_to_send_mail, play, plug_in, say

REPORT = {"type": "object", "properties": {"late": {"type": "boolean"}}, "required": ["late"]}


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("command:git log --format=a:b", {"type": "command", "prefix": "git log --format=a:b"}),
        ("Read: **/.env", {"type": "read", "path": "**/.env"}),
        ("edit:src/**", {"type": "edit", "path": "src/**"}),
        ("tool:docs/search", {"type": "tool", "server": "docs", "name": "search"}),
        ("tool:docs/*", {"type": "tool", "server": "docs"}),
        ("tool:search", {"type": "tool", "name": "search"}),
        ("web", {"type": "web"}),
    ],
)
def test_a_rule_is_read_and_shown_alike(text, rule):
    assert parse_rule(text) == rule
    (shown,) = shlex.split(format_rule(TypeAdapter(p.Rule).validate_python(rule)))
    assert parse_rule(shown) == rule


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--deny", "rm"], "'rm' is not a rule"),
        (["--allow", "command:"], "is not a rule"),
        (["--deny", "web:example.com"], "is not a rule"),
        (["--output-schema", "missing.json"], "cannot read missing.json"),
        (["--output-schema", "{"], "is not JSON"),
        (["--max-cost-usd", "nan"], "--max-cost-usd: Input should be a finite number"),
        (["--max-seconds", "0"], "--max-seconds: Input should be greater than 0"),
        (["--max-tokens", "1.5"], "--max-tokens: Input should be a valid integer"),
        (["--max-tool-calls", "-1"], "--max-tool-calls: Input should be greater than or equal to 0"),
        (["--effort", "huge"], "--effort: invalid choice"),
    ],
)
def test_a_bad_value_is_named(argv, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(["run", *argv])
    assert message in capsys.readouterr().err


def test_modes_and_rules_decide_and_a_later_run_lifts_no_ban(user, server, mock_agent):
    agent = mock_agent(scenario="approval")
    for mode in [], ["--mode", "ask"]:
        asked = user.run("run", *mode, "go", code=3)
        suggested = shlex.split(re.search(r"This would allow it: (.*)", asked.stderr)[1])
        assert user.run("run", *mode, *suggested, "go").stdout == "allowed\n"
    assert "Refused by the mode read_only: touch mock.txt" in user.run("run", "--mode", "read_only", "go").stderr

    user.run("run", "--mode", "full", "--deny", "command:touch", "go")
    again = user.run("run", "--resume", "--deny", "web", "--", "go")
    assert again.stdout == "denied\n" and "Refused by the rule command:touch" in again.stderr
    assert server.call("config/read", agent_id=agent["agent_id"])["agent"] == agent
    assert "mode" in user.fails("run", "--deny", "web", "go")


def test_a_limit_fails_the_turn(user, mock_agent):
    mock_agent(delay_ms=50)
    done = user.run("run", "--effort", "low", "--max-seconds", "0.2", "w " * 10_000, code=1)
    assert "The turn failed (limit)" in done.stderr
    (session,) = user.json("sessions")
    assert (session["limits"], session["override"]["effort"]) == ({"seconds": 0.2}, "low")


def test_stdout_has_only_the_typed_answer(user, workspace, tmp_path):
    user.env |= plug_in(tmp_path / "plug-ins")
    (workspace / "report.json").write_text(json.dumps(REPORT), encoding="utf-8-sig")
    done = user.run("run", "-p", "left", "--output-schema", "report.json", play(say, '```json\n{"late": true}\n```'))
    assert done.stdout == '{"late": true}\n'
    assert "(invalid_output)" in user.fails("run", "--output-schema", json.dumps(REPORT), play(say, "Prose"))


def test_an_approval_shows_a_tools_input(user, tmp_path):
    user.env |= plug_in(tmp_path / "plug-in")
    done = user.run("run", "-p", "left", play(ask_to_send_mail), code=3)
    assert '? mail: send\n  {\n    "to": "Zoë"\n  }\n' in done.stderr
