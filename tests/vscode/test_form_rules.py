"""The form's rules that need no editor. They run in Node."""

import json
import subprocess

import pytest

from tests.support.clis import REPOSITORY

pytestmark = pytest.mark.vscode

EXTENSION = REPOSITORY / "clients/vscode"
MODULES = "common/config-edits", "common/messages", "webview/agent/codecs"
CLAUDE = {"provider": "claude", "model": "opus", "permissions": {"mode": "ask"}}
CODEX = {"provider": "codex", "permissions": {"mode": "ask"}}


@pytest.fixture(scope="module")
def call():
    source = "".join(f'export * from "./{module}";' for module in MODULES)
    command = [EXTENSION / "node_modules/.bin/esbuild", "--bundle", "--global-name=rules"]
    bundle = subprocess.check_output(command, input=source, text=True, cwd=EXTENSION)

    def call(name, *args):
        script = f"{bundle}console.log(JSON.stringify(rules.{name}(...{json.dumps(args)}) ?? null))"
        return json.loads(subprocess.check_output(["node"], input=script, text=True))

    return call


@pytest.mark.parametrize(
    ("mine", "theirs", "conflicts"),
    [
        (CLAUDE | {"model": "sonnet"}, CODEX, True),
        (CODEX, CLAUDE | {"custom_args": "--verbose"}, True),
        (CLAUDE | {"name": "Mine"}, CLAUDE | {"name": "Theirs"}, True),
        ({"provider": "claude", "model": "opus"}, CLAUDE | {"permissions": {"mode": "read_only"}}, True),
        (CLAUDE | {"name": "Mine"}, CODEX, False),
        (CLAUDE | {"name": "Both"}, CLAUDE | {"name": "Both"}, False),
    ],
)
def test_which_changes_conflict(call, mine, theirs, conflicts):
    assert call("hasConflict", {"base": CLAUDE, "values": mine}, theirs) is conflicts


def test_a_rule_that_was_added_elsewhere_stays_beside_a_new_mode(call):
    draft = {"base": CLAUDE, "values": CLAUDE | {"permissions": {"mode": "edit"}}}
    theirs = CLAUDE | {"permissions": {"mode": "ask", "deny": [{"type": "web"}]}}
    assert call("merged", draft, theirs, "draft")["permissions"] == {"mode": "edit", "deny": [{"type": "web"}]}


def test_a_model_is_never_sent_without_its_provider(call):
    assert call("configPatch", CLAUDE, CLAUDE | {"model": "sonnet"}) == {"provider": "claude", "model": "sonnet"}
    assert call("configPatch", CLAUDE, CLAUDE | {"name": "New"}) == {"name": "New"}


def test_pasted_pairs(call):
    assert call("pairsIn", "export A=b=c\r\n\r\nB=one\ntwo\n", "=") == [["A", "b=c"], ["B", "one\ntwo"]]
    assert call("pairsIn", "Referer: http://a/?b=c", ":") == [["Referer", "http://a/?b=c"]]
    assert call("pairsIn", "ONLY_A_NAME", "=") == []


def test_only_the_first_line_of_a_message_is_in_sight(call):
    assert call("splitMessage", "It failed.\r\nat a\nat b") == {"summary": "It failed.", "details": "at a\nat b"}
    long = call("splitMessage", "word " * 100)
    assert long["summary"].endswith(" word…") and long["details"] == "word " * 100
