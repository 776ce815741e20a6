"""`permissions` on the real Codex: what its own settings grant and forbid."""

import json
from contextlib import closing

import pytest
from hostler.testing import Server, Text, ToolCall
from hostler.testing.mcp_server import mcp_server_config
from hostler_providers.codex.strict_schemas import is_strict

from tests.support.rigs.codex import CodexRig, sandboxed

STRICT = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"], "additionalProperties": False}


@pytest.fixture
def rig(user_home):
    with closing(CodexRig(user_home)) as rig:
        yield rig


@pytest.fixture
def spawn(rig, user_home, workspace):
    with Server(user_home, rig.env()) as server:

        def spawn(mode, **options):
            config = rig.config() | {"workspace": str(workspace), "provider_config": {"type": "codex", **options}}
            return server.spawn(config, permissions=mode and {"mode": mode})

        yield spawn


def test_nothing_that_codex_grants_runs_unasked_and_what_it_forbids_stays_forbidden(rig, spawn, workspace):
    docs = mcp_server_config("secret")
    rig.configure(
        f"mcp_servers.docs = {{command = {json.dumps(docs['command'])}, args = {json.dumps(docs['args'])}, "
        'required = true, tools.lookup.approval_mode = "approve"}'
    )
    (rig.codex_home / "rules").mkdir()
    rules = 'prefix_rule(pattern=["touch"], decision="allow")\nprefix_rule(pattern=["mkdir"], decision="forbidden")\n'
    (rig.codex_home / "rules/default.rules").write_text(rules)
    session = spawn("read_only", sandbox_mode="danger-full-access", approval_policy="never")
    rig.script([sandboxed("touch granted")], [rig.call_mcp_tool("docs", "lookup", {"word": "w"})])
    turn = session.run("Go.")
    denied = turn.of("permission_decided", decision="deny")
    assert [(event["kind"], event.get("command")) for event in denied] == [("command", "touch granted"), ("mcp", None)]
    assert not {"web_search", "view_image"} & {
        tool.get("name", tool["type"]) for tool in rig.model.requests[0].body["tools"]
    }

    session.call("session/update", patch={"permissions": {"mode": "full"}})
    rig.script([sandboxed("mkdir forbidden")], [sandboxed("touch allowed")])
    session.run("Again.")
    assert [path.name for path in workspace.iterdir()] == ["allowed"]


def test_the_model_cannot_type_into_a_command_that_was_approved(rig, spawn, workspace):
    def type_into_it(request):
        outputs = [item for item in request.body["input"] if item.get("type") == "function_call_output"]
        if len(outputs) != 1:
            return None
        words = json.dumps(outputs[0]).replace("\\n", " ").split()
        session_id = int(words[words.index("ID") + 1]) if "session" in words else 1
        return [ToolCall("write_stdin", {"session_id": session_id, "chars": "touch typed\nexit\n"})]

    rig.model.route = type_into_it
    rig.script([sandboxed("sh", tty=True, yield_time_ms=1000)])
    spawn("ask").run("Go.", "allow")
    assert len(rig.model.requests) == 3 and not (workspace / "typed").exists()


@pytest.mark.parametrize("cause", ["sandbox", "PermissionRequest"])
def test_a_setting_that_asking_would_override_stops_the_start(rig, spawn, cause):
    options = {"sandbox_mode": "read-only", "approval_policy": "never"} if cause == "sandbox" else {}
    if not options:
        rig.add_hook("PermissionRequest", "true")
    assert cause in spawn("full", **options).run("Go.", status="failed").end["error"]["message"]


def test_only_a_schema_that_strict_mode_takes_is_sent_to_the_api(rig, spawn):
    session = spawn(None)
    for schema in (STRICT, STRICT | {"required": []}):
        rig.script([Text('{"a": 1}')])
        assert session.start("Go.", output_schema=schema).finish().end["output"] == {"a": 1}
    sent = [(request.body.get("text") or {}).get("format", {}).get("schema") for request in rig.model.requests]
    assert sent == [STRICT, None]


@pytest.mark.parametrize(
    "part", [{"$ref": "#"}, {"type": "object"}, {"type": "array"}, {"type": "string", "minLength": 1}, True]
)
def test_a_part_that_strict_mode_may_refuse_keeps_the_whole_schema_back(part):
    assert not is_strict(STRICT | {"properties": {"a": part}})
