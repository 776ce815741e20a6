"""Gemini CLI, with an API key and no settings of its own but for statistics."""

import json
import shutil

from hostler.testing import HttpError, ToolCall

from tests.support.rigs.base import CliRig

MODEL = "gemini-2.5-pro"


class GeminiRig(CliRig):
    provider = "gemini"
    cli = "gemini"
    instruction_file = "GEMINI.md"
    lacks = frozenset({"denial_message"})
    local_command = "/help"
    # Its file tools refuse these paths before its policy is consulted.
    refuses = frozenset({"read outside", "read outside through a link", "edit outside", "edit in .git"})

    def __init__(self, user_home):
        super().__init__(user_home)
        self.folder = user_home / ".gemini"
        self.folder.mkdir()
        self.write_settings()

    def write_settings(self, **settings):
        (self.folder / "settings.json").write_text(
            json.dumps({"privacy": {"usageStatisticsEnabled": False}} | settings)
        )

    def env(self):
        return super().env() | {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def config(self):
        return {"provider": "gemini", "model": MODEL}

    def endpoint_config(self):
        endpoint = {"base_url": self.model.url, "api_key_env": "TEST_KEY"}
        return self.config() | {"endpoint": endpoint, "unset_env": ["GOOGLE_GEMINI_BASE_URL"]}

    def run_command(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def write_file(self, path, text):
        return ToolCall("write_file", {"file_path": str(path), "content": text})

    def read_file(self, path):
        return ToolCall("read_file", {"file_path": str(path)})

    def read_image(self, path):
        return ToolCall("read_file", {"file_path": str(path)})

    def call_mcp_tool(self, server, tool, arguments):
        return ToolCall(f"mcp_{server}_{tool}", arguments)

    def rate_limit(self):
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "18000s"}
        return HttpError(429, "Quota exceeded.", fields={"details": [retry]})

    def forget_conversations(self):
        shutil.rmtree(self.folder / "tmp")
