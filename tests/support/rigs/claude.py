"""The real Claude Code, on a subscription token, pointed at the scripted model."""

import json
import os
import shutil
import time

from hostler.testing import HttpError, ToolCall
from hostler.testing.contract.stage import write
from hostler_providers.claude.disk import ROTATE_BYTES

from tests.support.rigs.base import CliRig


class ClaudeRig(CliRig):
    provider = cli = "claude"
    instruction_file = "CLAUDE.md"
    local_command = "/usage"
    has_subagents = True

    def env(self):
        return super().env() | {
            "ANTHROPIC_BASE_URL": self.model.url,
            # Claude reads quotas and their reset times only for a subscription.
            "CLAUDE_CODE_OAUTH_TOKEN": "dummy-subscription-token",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(self.user_home),
        }

    def configure(self, settings):
        """Writes the user's settings."""
        write(self.user_home / ".claude/settings.json", json.dumps(settings))

    def log_in(self, token):
        """Stores a subscription's login. It counts only without CLAUDE_CODE_OAUTH_TOKEN."""
        login = {"accessToken": token, "refreshToken": f"refresh-{token}", "expiresAt": 4e12}
        login |= {"scopes": ["user:inference"], "subscriptionType": "max"}
        write(self.user_home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))

    def run_command(self, command):
        return ToolCall("Bash", {"command": command})

    def write_file(self, path, text):
        return ToolCall("Write", {"file_path": str(path), "content": text})

    def read_file(self, path):
        return ToolCall("Read", {"file_path": str(path)})

    def will_delegate(self, *replies):
        self.script([ToolCall("Agent", {"description": "Try", "prompt": "Try.", "run_in_background": False})], *replies)

    def read_image(self, path):
        return ToolCall("Read", {"file_path": str(path)})

    def update_plan(self, steps):
        todos = [{"content": step, "activeForm": step, "status": "pending"} for step in steps]
        return ToolCall("TodoWrite", {"todos": todos})

    def ask_question(self, question, options):
        choices = [{"label": label, "description": label} for label in options]
        asked = {"question": question, "header": "Choice", "options": choices, "multiSelect": False}
        return ToolCall("AskUserQuestion", {"questions": [asked]})

    def call_mcp_tool(self, server, tool, arguments):
        return ToolCall(f"mcp__{server}__{tool}", arguments)

    def endpoint_config(self):
        return {
            **self.config(),
            "endpoint": {"base_url": self.model.url, "api_key_env": "TEST_KEY"},
            "unset_env": ["ANTHROPIC_BASE_URL"],
        }

    def received_effort(self):
        return self.model.requests[-1].body.get("output_config", {}).get("effort")

    def rate_limit(self):
        reset = int(time.time()) + 18000
        limit = {
            "status": "rejected",
            "reset": reset,
            "representative-claim": "five_hour",
            "5h-utilization": 1,
            "5h-reset": reset,
        }
        return HttpError(429, headers={f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()})

    def forget_conversations(self):
        shutil.rmtree(self.user_home / ".claude/projects")

    def outgrow_transcript(self):
        for transcript in self.user_home.glob(".claude/projects/*/*.jsonl"):
            os.truncate(transcript, ROTATE_BYTES + 1)
