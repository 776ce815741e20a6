"""The real OpenCode CLI, whose user has the scripted model as their own provider."""

import json
import shutil

from hostler.testing.steps import Text, ToolCall

from tests.support.clis import CLI_BIN
from tests.support.rigs.base import CliRig

CONTEXT_WINDOW = 200_000


class OpenCodeRig(CliRig):
    provider = "opencode"
    cli = "opencode"
    has_subagents = True

    def __init__(self, user_home):
        super().__init__(user_home)
        self.config_file = user_home / ".config/opencode/opencode.json"
        # With these in place OpenCode does not try to fetch its plug-in package, a good part of a start's work.
        (self.config_file.parent / "node_modules").mkdir(parents=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self.config_file.with_name("package-lock.json").write_text(json.dumps(lock))
        # Its own catalogue has thousands of models, and is parsed at each start.
        (user_home / "models.json").write_text("{}")
        # Its skill and search tools would download ripgrep. Codex's package has one.
        (tools := user_home / ".cache/opencode/bin").mkdir(parents=True)
        (tools / "rg").symlink_to(next(CLI_BIN.parent.glob("@openai/codex-*/vendor/*/*/rg")))
        self.configure()

    def configure(self, **settings):
        """Write the user's own config, with these settings added."""
        main = {
            "limit": {"context": CONTEXT_WINDOW, "output": 0},
            "modalities": {"input": ["text", "image"], "output": ["text"]},
            "cost": {"input": 3, "output": 15},
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url + "/v1", "apiKey": "dummy"},
            "models": {"main": main, "plain": {}},
        }
        config = {"$schema": "https://opencode.ai/config.json", "model": "scripted/main"}
        self.config_file.write_text(json.dumps(config | {"provider": {"scripted": provider}} | settings))

    def reset(self):
        """For the next test in this HOME."""
        self.configure()
        self.script()
        self.model.route_side = lambda request: None
        self.model.requests.clear()
        self.model.other_requests.clear()

    def env(self):
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        frugal = {"OPENCODE_MODELS_PATH": str(self.user_home / "models.json")}
        # Its optimising compiler and its garbage collector cost a short-lived process more than they save.
        frugal |= {"BUN_JSC_useDFGJIT": "0", "BUN_JSC_useGC": "0"}
        return super().env() | frugal | {f"OPENCODE_DISABLE_{name}": "1" for name in off}

    def run_command(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def write_file(self, path, text):
        return ToolCall("write", {"filePath": str(path), "content": text})

    def read_file(self, path):
        return ToolCall("read", {"filePath": str(path)})

    def will_delegate(self, *replies):
        self.script([self.delegate("Try.")], *replies)

    def will_summarise(self, summary):
        super().will_summarise(summary)
        self.model.route_side = lambda request: [Text(summary)]  # Its own request for one offers no tools.

    def read_image(self, path):
        return ToolCall("read", {"filePath": str(path)})

    def update_plan(self, steps):
        todos = [{"content": step, "status": "pending", "priority": "high"} for step in steps]
        return ToolCall("todowrite", {"todos": todos})

    def ask_question(self, question, options):
        options = [{"label": option, "description": option} for option in options]
        return ToolCall("question", {"questions": [{"question": question, "header": "Choice", "options": options}]})

    def call_mcp_tool(self, server, tool, arguments):
        return ToolCall(f"{server}_{tool}", arguments)

    def delegate(self, task, agent="general"):
        return ToolCall("task", {"description": "Delegate", "prompt": task, "subagent_type": agent})

    def forget_conversations(self):
        shutil.rmtree(self.user_home / ".local/share/opencode")

    def endpoint_config(self):
        endpoint = {"base_url": self.model.url, "api_key_env": "TEST_KEY"}
        return self.config() | {"model": "library/local:1b", "endpoint": endpoint}


class OpenCodeRunRig(OpenCodeRig):
    """The same through `opencode run`."""

    lacks = frozenset({"deltas", "approvals", "denial_message"})

    def configure(self, **settings):
        # OpenCode's own snapshots are a tenth of a turn's work. The other rig leaves them on.
        super().configure(snapshot=settings.pop("snapshot", False), **settings)

    def config(self):
        return {"provider": "opencode", "provider_config": {"type": "opencode", "transport": "run"}}

    def unattended_config(self):
        return {"provider": "opencode", "provider_config": {"type": "opencode", "transport": "run", "auto": True}}
