"""Whole requests, drawn from the schema and then bent, against a server that has something to act on."""

import copy
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hostler.protocol import METHODS
from hostler.schema import json_schema
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.stress.probes import piped, text
from tests.support.sizes import sized

DEFINITIONS = json_schema()["$defs"]
WORDS = [
    "",
    " ",
    "\0",
    "a\0b",
    "\ud800",
    "é😀",
    "..",
    "../..",
    "x" * 5000,
    "~nobody-here",
    "'",
    "-1",
    "٣",
    "%s{0}",
    "a\nb",
]
NUMBERS = [0, 1, 2, -1, 2**31, 2**32, 2**53, 2**63, 10**30]
JUNK = [None, True, 1.5, [], {}, [[]], [None], {"type": None}, {"type": {}}, {"type": []}, {"": ""}, *WORDS, *NUMBERS]
# These name programs to run and places to reach, which are not for chance to choose.
LEFT_OUT = ("executable", "command", "setup", "endpoint", "mcp_servers", "isolation")
# Other requests soon take away what these act on, so they go first.
OF_A_WORKTREE = ["session/diff", "session/file", "session/check", "session/apply"]
PERISHABLE = ["turn/file", "turn/steer", "tool/respond", "approval/respond", "turn/revert", "turn/reapply"]
TOOLS = [{"name": "wait", "description": "Waits.", "input_schema": {"type": "object"}}]
CALLS_A_TOOL = {"type": "mock", "tool_calls": [{"name": "wait"}]}
TOUR = {"type": "mock", "scenario": "tour"}


class World:
    """Real ids and paths for the fields that need one. The mock is the only provider that can be started."""

    def __init__(self, pipe, folder):
        self.pipe, self.folder = pipe, folder
        (folder / "note.txt").write_text("one\ntwo\n")
        (folder / "state.json").write_text(json.dumps([{"session_id": "a", "folder": str(folder), "provider": "mock"}]))
        (folder.parent / "elsewhere").mkdir()
        self.values, self.calling, self.in_worktree = {}, None, None

    def renew(self):
        pipe, config = self.pipe, {"workspace": str(self.folder), "provider": "mock"}
        for session in pipe.call("session/list", limit=1000)["sessions"]:
            pipe.call("session/delete", session_id=session["session_id"], discard=True)
        for agent in pipe.call("agent/list")["agents"]:
            pipe.call("agent/delete", agent_id=agent["agent_id"])
        config["provider_config"] = CALLS_A_TOOL
        agent_id = pipe.call("agent/create", config=config)["agent"]["agent_id"]
        session_id = pipe.call("session/spawn", agent_id=agent_id, tools=TOOLS)["session"]["session_id"]
        done = self._change_a_file(session_id)
        pipe.call("session/switch", session_id=session_id, override={"provider_config": TOUR})

        def start():
            turn_id = pipe.call("turn/start", session_id=session_id, input=text("hello"))["turn_id"]
            return turn_id, pipe.until("approval_requested")["event"]["approval_id"]

        _, answered = start()
        pipe.send("approval/respond", session_id=session_id, approval_id=answered, decision="allow")
        made = pipe.until("file")["event"]["path"]
        running, pending = start()
        paths = ["note.txt", "note.txt", str(self.folder / "state.json"), str(self.folder), made, made]
        self.calling, call_id = self._start_a_tool_call()
        self.in_worktree = self._work_in_a_worktree()
        self.values = {
            "agent_id": [agent_id],
            "name": [agent_id],
            "session_id": [session_id],
            "call_id": [call_id],
            "turn_id": [done, running],
            "approval_id": [answered, pending],
            "workspace": [str(self.folder)],
            "provider": ["mock", " MOCK "],
            "path": paths,
            "include_directories": paths,
            "media_type": ["image/png"],
            "data": ["AAAA"],
            "text": ["hello", "/clear", "/compact"],
            "query": ["hello"],
            "cursor": ["1", "99"],
        }

    def _change_a_file(self, session_id):
        """While a tool runs, so that the change is the turn's."""
        turn_id = self.pipe.call("turn/start", session_id=session_id, input=text("hello"))["turn_id"]
        call_id = self.pipe.until("tool_requested")["event"]["call_id"]
        (self.folder / "note.txt").write_text(f"one\n{turn_id}\n")
        self.pipe.send("tool/respond", session_id=session_id, call_id=call_id, output="done")
        assert self.pipe.until("turn_completed")["event"]["changed_paths"] == ["note.txt"]
        return turn_id

    def _start_a_tool_call(self):
        workspace = str(self.folder.parent / "elsewhere")
        config = {"workspace": workspace, "provider": "mock", "provider_config": CALLS_A_TOOL}
        session_id = self.pipe.call("session/spawn", config=config, tools=TOOLS)["session"]["session_id"]
        self.pipe.call("turn/start", session_id=session_id, input=text("hello"))
        return session_id, self.pipe.until("tool_requested")["event"]["call_id"]

    def _work_in_a_worktree(self):
        config = {"workspace": str(self.folder.parent / "elsewhere"), "provider": "mock"}
        session = self.pipe.call("session/spawn", config=config, worktree=True)["session"]
        Path(session["worktree"], "note.txt").write_text("new\n")
        return session["session_id"]

    def draw(self, rng, schema, name=""):
        if name and rng.random() < 0.04:
            return copy.deepcopy(rng.choice(JUNK))
        if name == "patch":
            fields = self.draw(rng, DEFINITIONS[rng.choice(["AgentConfig", "SessionSpawnParams"])])
            share = rng.random()
            return {key: value for key, value in fields.items() if rng.random() < share}
        if name == "provider_config":
            return {"type": "mock", "scenario": rng.choice(["echo", "approval", "rate_limit", *JUNK[:9]])}
        if "$ref" in schema:
            return self.draw(rng, DEFINITIONS[schema["$ref"].rpartition("/")[2]], name)
        if "const" in schema or "enum" in schema:
            return rng.choice(schema.get("enum") or [schema["const"]])
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return self.draw(rng, rng.choice(choices), name)
        return self._draw_plain(rng, schema, name)

    def _draw_plain(self, rng, schema, name):
        match schema.get("type"):
            case "object" if "properties" in schema:
                required = (*schema.get("required", ()), "type", "provider")
                return {
                    key: self.draw(rng, field, key)
                    for key, field in schema["properties"].items()
                    if key not in LEFT_OUT and rng.random() < (0.98 if key in required else 0.3)
                }
            case "object":
                values = schema.get("additionalProperties")
                return {rng.choice(WORDS): self.draw(rng, values if isinstance(values, dict) else {}, "value")}
            case "array":
                return [self.draw(rng, schema["items"], name) for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))]
            case "string":
                known = next(
                    (values for key, values in self.values.items() if name.rstrip("s").endswith(key.rstrip("s"))), None
                )
                return rng.choice(known if known and rng.random() < 0.85 else [*WORDS, "plain", "plain", "plain"])
            case "integer":
                return rng.choice(NUMBERS)
            case "boolean":
                return rng.random() < 0.5
        return copy.deepcopy(rng.choice(JUNK))


@pytest.mark.timeout(sized(900, 3600))  # Thousands of requests, many of which start a process.
def test_no_request_is_an_internal_error_or_goes_unanswered(user_home, workspace, record_property):
    methods = sorted(METHODS.keys() - {"shutdown"})
    # A CLI on the developer's PATH must stay out of reach.
    (programs := user_home / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    with piped(user_home, {"PATH": str(programs)}, watch=True) as pipe:
        world, answers = World(pipe, workspace), Counter()

        @settings(max_examples=settings().max_examples // 10, phases=[Phase.generate])
        @given(st.randoms(use_true_random=True))
        def fuzz(rng):
            world.renew()
            weights = [0.1 if name.endswith("/delete") else 1 for name in methods]
            for method in PERISHABLE * 4 + OF_A_WORKTREE * 2 + rng.choices(methods, weights, k=130):
                params = world.draw(rng, DEFINITIONS[METHODS[method].params.__name__])
                if "call_id" in params and rng.random() < 0.7:
                    params["session_id"] = world.calling
                if method in OF_A_WORKTREE and rng.random() < 0.7:
                    params["session_id"] = world.in_worktree
                if method == "session/check":
                    params["command"] = "exit 3"
                reply = pipe.ask(method, **params)
                assert reply.get("error", {}).get("code") != -32603, (method, params)
                assert reply.get("error", {}).get("data", {}).get("type") != "storage", (method, params, reply)
                answers[method, "result" in reply] += 1

        fuzz()
    # Otherwise it would only be testing validation. The mock has no terminal and keeps no conversations.
    never_accepted = {name for name in methods if not answers[name, True]}
    assert never_accepted <= {"initialize", "session/launch", "provider/sessions", "agent/delete"}
    record_property("requests", answers.total())
    record_property("accepted", sum(count for (_, accepted), count in answers.items() if accepted))
