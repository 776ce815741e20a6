"""Records real traffic that has every method, event type and provider config, for each client to carry."""

import json
import subprocess
from dataclasses import dataclass

from hostler.testing import Server
from hostler.testing.server import RpcError

from tests.support.worker import edit, plug_in, work

AWKWARD_TEXT = 'a\u2028b\u2029c\x85d\r\n"\\ \x00 \U0001f40e ${x} </script>'
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@dataclass
class Corpus:
    calls: list[dict]
    """Each has `method`, `params`, and `result` or `error`. The first is `initialize` and the last `shutdown`."""
    notifications: list[dict]

    @property
    def changes(self):
        return [each for each in self.notifications if each["method"] != "session/event"]


class _RecordingServer(Server):
    def __init__(self, user_home, env):
        self.calls = []
        super().__init__(user_home, env, watch=True, client_info={"name": "corpus", "version": "1"})

    def call(self, method, /, **params):
        try:
            result = super().call(method, **params)
        except RpcError as refusal:
            self.calls.append({"method": method, "params": params, "error": refusal.error})
            raise
        self.calls.append({"method": method, "params": params, "result": result})
        return result

    def attempt(self, method, /, **params):
        """For a call whose refusal is as good traffic as its result."""
        try:
            return self.call(method, **params)
        except RpcError:
            return None


def record(folder):
    home, workspace = folder / "home", folder / "workspace"
    home.mkdir()
    subprocess.run(["git", "init", "--quiet", workspace], check=True)
    with _RecordingServer(home, plug_in(folder / "plug-ins")) as server:
        _configure_each_provider(server, workspace)
        _import_an_unknown_provider(server, workspace)
        _converse(server, workspace)
        _undo(server, workspace)
        _control(server, workspace)
        _apply(server, workspace)
        _look_back(server, workspace)
        server.call("shutdown")
        server.stop()
        return Corpus(list(server.calls), list(server.notifications))


def _configure_each_provider(server, workspace):
    """Sets each option alone, since some exclude others."""
    for provider in server.call("provider/list")["providers"]:
        name, schema = provider["name"], provider["config_schema"]
        if name in ("left", "right", "worker"):
            continue  # The clients have no types for the tests' own providers.
        required = {key: _sample(schema["properties"][key], schema) for key in schema.get("required", [])}
        for option, shape in schema["properties"].items():
            options = required | {option: _sample(shape, schema), "type": name}
            server.attempt(
                "agent/create", config={"workspace": str(workspace), "provider": name, "provider_config": options}
            )


def _sample(shape, root):
    match shape:
        case {"$ref": reference}:
            return _sample(root["$defs"][reference.rpartition("/")[2]], root)
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return _sample(first, root)
        case {"const": value} | {"enum": [*_, value]}:
            return value
        case {"type": "array"}:
            return [_sample(shape["items"], root)]
        case {"type": "object"}:
            return {key: _sample(each, root) for key, each in shape.get("properties", {}).items()}
    return {"string": "text", "integer": 4096, "number": 0.5, "boolean": True}[shape["type"]]


def _import_an_unknown_provider(server, workspace):
    options = {"type": "stranger", "nested": {"list": [1, None, 0.1]}}
    agent = {"session_id": "old", "session_name": "old", "agent_class": "Coder", "folder": str(workspace)}
    state = workspace.parent / "state.json"
    state.write_text(json.dumps([agent | {"provider": "stranger", "provider_config": options}]))
    server.call("config/import", path=str(state))
    server.call("config/export", agent_ids=["old"])
    server.error(
        "agent/create", config={"workspace": str(workspace), "provider": "stranger", "provider_config": options}
    )


def _undo(server, workspace):
    session = server.spawn({"workspace": str(workspace), "provider": "worker"})
    turn = session.run(work(edit("made.txt", AWKWARD_TEXT), edit("../outside.txt", "")))
    server.call("workspace/saved", paths=[str(workspace / "a.txt")])
    session.call("turn/diff", turn_id=turn.id)
    session.call("turn/file", turn_id=turn.id, path="made.txt")
    session.call("turn/revert", turn_id=turn.id, later_turns=True)
    session.call("turn/reapply", paths=["made.txt"], dry_run=True)


def _apply(server, workspace):
    ready = {"copy_ignored": [".env"], "setup": "echo ready"}
    session = server.spawn({"workspace": str(workspace), "provider": "worker", "worktree": ready}, worktree=True)
    session.run(work(edit("applied.txt", AWKWARD_TEXT)))
    session.call("session/diff")
    session.call("session/file", path="applied.txt")
    session.call("session/check", command="cat applied.txt; exit 3")
    session.error("session/delete")
    session.call("session/apply")
    session.call("session/delete", discard=True)


def _look_back(server, workspace):
    session = server.spawn({"workspace": str(workspace), "provider": "mock"}, detached=False)
    session.run("Feed the mare")
    session.turn(session.call("session/compact", instructions="Keep the mare")["turn_id"]).finish()
    server.call("session/search", query="mare", workspace=str(workspace))
    server.call("session/list", by_last_use=True, limit=1)
    server.call("usage/read")
    server.attempt("provider/sessions", provider="mock", workspace=str(workspace))


def _control(server, workspace):
    options = {"type": "mock", "tool_calls": [{"name": "look", "input": {"id": 1}}], "answer": '{"late": [true, null]}'}
    config = {"workspace": str(workspace), "provider": "mock", "provider_config": options}
    tools = [{"name": "look", "description": "Looks", "input_schema": {"type": "object"}}]
    session = server.spawn(config, tools=tools, limits={"seconds": 600.5, "tool_calls": 9})
    turn = session.start("go", output_schema={"type": "object"})
    call_id = turn.wait("tool_requested")["call_id"]
    session.call("session/read")
    session.call("tool/respond", call_id=call_id, output=[{"type": "image", "media_type": "image/png", "data": PIXEL}])
    turn.finish()

    deny = [{"type": "command", "prefix": "touch"}, {"type": "read", "path": ".env"}, {"type": "web"}]
    session.call("session/update", patch={"permissions": {"mode": "edit", "deny": deny}, "tools": None})
    session.call("session/switch", override={"provider_config": {"type": "mock", "scenario": "approval"}})
    session.run("go")
    session.journal()


def _converse(server, workspace):
    config = {
        "workspace": str(workspace),
        "name": "guide",
        "provider": "mock",
        "effort": "high",
        "provider_config": {"type": "mock", "scenario": "tour"},
        "isolation": {"type": "none"},
        "env": {"COLOUR": "blue"},
        "mcp_servers": {
            "local": {"type": "stdio", "command": "docs", "args": ["--quiet"]},
            "remote": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"X-Team": "a"}},
        },
    }
    broken = config | {"workspace": "relative", "isolation": {"type": "bubblewrap", "network": True}}
    server.call("config/validate", config=broken)
    server.error("agent/create", config=broken)
    server.call("provider/models", provider="mock")

    session = server.spawn(config)
    server.call("context/preview", agent_id=session.agent_id)
    tour = session.start(
        [
            {"type": "text", "text": AWKWARD_TEXT},
            {"type": "image", "media_type": "image/png", "data": PIXEL},
            {"type": "file", "path": "a.txt", "text": "one\ntwo\n", "range": {"start_line": 1, "end_line": 2}},
        ],
        idempotency_key="tour",
    )
    tour.wait("approval_requested")
    session.call("session/read")
    tour.finish("allow")
    session.call("file/read", path=tour.one("file")["path"])
    session.call("session/readable", paths=["notes.txt"])

    server.call("config/update", agent_id=session.agent_id, patch={"provider_config": {"scenario": "rate_limit"}})
    session.run("again", status="failed")
    echo = {"provider": "mock", "provider_config": {"type": "mock", "scenario": "echo"}}
    session.call("session/switch", override=echo, handoff=False)
    session.run(AWKWARD_TEXT)
    session.steer("more")
    session.error("turn/start", input=[{"type": "text", "text": "/compcat"}], check_command=True)
    session.call("session/status")
    session.call("session/commands")
    server.call("session/prompts", workspace=str(workspace))
    session.call("turn/interrupt")
    session.call("session/rename", title="Tour")
    server.attempt("session/launch", session_id=session.id)
    session.call("session/stop")
    session.call("events/unsubscribe")
    session.call("events/subscribe", after_seq=session.last_seq)
    session.resume()
    session.journal()
    session.fork(before_turn_id=tour.id).call("session/delete")
    server.call("session/list", limit=1)

    clone = server.call("agent/clone", agent_id=session.agent_id, patch={"effort": None})["agent"]
    server.call("config/read", agent_id=clone["agent_id"])
    server.call("agent/delete", agent_id=clone["agent_id"], discard=False)
    server.call("settings/update", default_provider="mock")
    server.call("settings/read")
    server.call("agent/find", name="guide")
    server.call("agent/list")
