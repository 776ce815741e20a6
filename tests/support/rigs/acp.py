"""`opencode acp`, as an agent that the `acp` provider knows nothing about."""

import json
import shutil

from tests.support.model import ToolCall
from tests.support.rigs.base import CliRig


class AcpRig(CliRig):
    provider = "acp"
    cli = "opencode"
    lacks = frozenset({"denial_message", "resets_at", "plans", "slash_commands"})  # Its commands all call the model.

    def __init__(self, user_home):
        super().__init__(user_home)
        model = {
            "modalities": {"input": ["text", "image"], "output": ["text"]},
            "limit": {"context": 99000, "output": 0},
        }
        scripted = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"first": model, "second": model},
        }
        settings = {
            "provider": {"scripted": scripted},
            "model": "scripted/first",
            "permission": {"edit": "ask", "bash": "ask"},
            "snapshot": False,
        }
        folder = user_home / ".config" / "opencode"
        folder.mkdir(parents=True)
        (folder / "opencode.json").write_text(json.dumps(settings))

    def env(self):
        return super().env() | {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}

    def config(self):
        return {"provider": "acp", "provider_config": {"type": "acp", "command": ["opencode", "acp"]}}

    def run_command(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def write_file(self, path, text):
        return ToolCall("write", {"filePath": str(path), "content": text})

    def read_image(self, path):
        return ToolCall("read", {"filePath": str(path)})

    def update_plan(self, steps):
        todos = [{"content": step, "status": "pending", "priority": "medium"} for step in steps]
        return ToolCall("todowrite", {"todos": todos})

    def call_mcp_tool(self, server, tool, arguments):
        return ToolCall(f"{server}_{tool}", arguments)

    def forget_conversations(self):
        shutil.rmtree(self.user_home / ".local" / "share" / "opencode")
