"""The real Codex CLI, with the scripted model as the model provider in the user's own config."""

import json
import shutil
import subprocess
import time
from collections import deque

from hostler.testing import Hold, HttpError, Text, ToolCall, clean_env

from tests.support.rigs.base import CliRig


def patch(*lines):
    return ToolCall("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def sandboxed(command, **arguments):
    """A command that asks for nothing beyond the sandbox."""
    return ToolCall("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000, **arguments})


class CodexRig(CliRig):
    provider = cli = "codex"
    has_subagents = True

    def __init__(self, user_home):
        super().__init__(user_home)
        self.codex_home = user_home / ".codex"
        self.codex_home.mkdir(exist_ok=True)
        self.user_config = self.codex_home / "config.toml"
        self.configure()

    def configure(self, toml=""):
        """Writes the user's config, with these lines in it."""
        # Newer models reach their tools only from JavaScript. Plug-ins are fetched from the internet at each start.
        self.user_config.write_text(
            'model = "gpt-5.5"\n'
            'model_provider = "scripted"\n'
            "features.plugins = false\n"
            f'model_providers.scripted = {{name = "scripted", base_url = "{self.model.url}/v1"}}\n'
            f"{toml}\n"
        )

    def add_hook(self, event, command):
        """Gives the user one hook, and trusts it as Codex's terminal UI would."""
        hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
        (self.codex_home / "hooks.json").write_text(json.dumps({"hooks": hooks}))
        (hook,) = self._request("hooks/list", cwds=[str(self.user_home)])["data"][0]["hooks"]
        self.configure(f'hooks.state."{hook["key"]}".trusted_hash = "{hook["currentHash"]}"')

    def _request(self, method, **params):
        hello = {"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "rig", "version": "1"}}}
        argv, env, pipe = [self.executable, "app-server"], clean_env(self.user_home), subprocess.PIPE
        with subprocess.Popen(argv, env=env, cwd=self.user_home, stdin=pipe, stdout=pipe, text=True) as codex:
            for request in (hello, {"id": 1, "method": method, "params": params}):
                print(json.dumps(request), file=codex.stdin, flush=True)
            return next(frame["result"] for frame in map(json.loads, codex.stdout) if frame.get("id") == 1)

    def run_command(self, command):
        return sandboxed(command, sandbox_permissions="require_escalated", justification="It has to write.")

    def write_file(self, path, text):
        return patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def forget_conversations(self):
        shutil.rmtree(self.codex_home / "sessions")

    def will_delegate(self, *replies):
        """A subagent runs beside its parent, whose last answer is held until the subagent has asked for its own."""
        waiting, done = deque(replies), Hold()

        def route(request):
            if "x-openai-subagent" not in request.headers:
                return None
            if waiting:
                return waiting.popleft()
            done.release()
            return [Text("Tried.")]

        self.model.route = route
        self.script([ToolCall("spawn_agent", {"message": "Try."}, "multi_agent_v1")], [done, Text("ok")])

    def read_image(self, path):
        return ToolCall("view_image", {"path": str(path)})

    def update_plan(self, steps):
        return ToolCall("update_plan", {"plan": [{"step": step, "status": "pending"} for step in steps]})

    def ask_question(self, question, options):
        options = [{"label": label, "description": f"Choose {label}."} for label in options]
        asked = {"id": "choice", "header": "Choice", "question": question, "options": options}
        return ToolCall("request_user_input", {"questions": [asked]})

    def call_mcp_tool(self, server, tool, arguments):
        return ToolCall(tool, arguments, namespace=f"mcp__{server}")

    def endpoint_config(self):
        return self.config() | {"endpoint": {"base_url": self.model.url, "api_key_env": "TEST_KEY"}}

    def unattended_config(self):
        return self.config() | {"provider_config": {"type": "codex", "full_auto": True}}

    def received_effort(self):
        return self.model.requests[-1].body["reasoning"]["effort"]

    def rate_limit(self):
        return HttpError(429, fields={"type": "usage_limit_reached", "resets_at": int(time.time()) + 18_000})
