"""Other people's ACP agents, each pointed at the scripted model."""

import json
import shutil

from hostler.testing import HttpError, ScriptedRig, Text, ToolCall, clean_env

from tests.support.peers import peer_path, with_peers
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig

NO_ACP_FIELD = frozenset({"denial_message", "resets_at"})


class PeerRig(ScriptedRig):
    provider = "acp"
    command: tuple[str, ...]

    def __init__(self, user_home):
        super().__init__(user_home)
        self.executable = peer_path(self.command[0])
        self._scripted_reply, self.model.reply_to = self.model.reply_to, self._reply_to

    def env(self):
        return super().env() | {"PATH": with_peers(clean_env(self.user_home)["PATH"])}

    def config(self):
        return {"provider": "acp", "provider_config": {"type": "acp", "command": list(self.command)}}

    def is_side_request(self, request):
        """Whether a request that offers tools is still not one of the agent's loop."""
        return False

    def _reply_to(self, request):
        return [Text("side")] if self.is_side_request(request) else self._scripted_reply(request)


class ClaudeAcpRig(PeerRig, ClaudeRig):
    command = ("claude-agent-acp",)
    lacks = NO_ACP_FIELD
    local_command = "/context"


class CodexAcpRig(PeerRig, CodexRig):
    command = ("codex-acp",)
    lacks = NO_ACP_FIELD
    local_command = "/status"

    def configure(self, toml=""):
        # These two tools are off until the user turns them on.
        super().configure(f"tools.update_plan.enabled = true\nfeatures.default_mode_request_user_input = true\n{toml}")

    def config(self):
        """The contract expects an edit to ask."""
        config = super().config()
        config["provider_config"]["mode"] = "read-only"
        return config

    def is_side_request(self, request):
        return request.body["model"] != "gpt-5.5"  # A smaller model writes the session's title.


class QwenRig(PeerRig):
    command = ("qwen", "--acp")
    lacks = NO_ACP_FIELD | {"plans"}
    instruction_file = "QWEN.md"
    local_command = "/status"

    def __init__(self, user_home):
        super().__init__(user_home)
        self.folder = user_home / ".qwen"
        self.folder.mkdir()
        settings = {"privacy": {"usageStatisticsEnabled": False}, "security": {"auth": {"selectedType": "openai"}}}
        (self.folder / "settings.json").write_text(json.dumps(settings))

    def env(self):
        model = {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_MODEL": "qwen3-vl-plus"}
        return super().env() | model | {"OPENAI_API_KEY": "dummy"}

    def is_side_request(self, request):
        """Subagents keep its memory, and it guesses the user's next prompt."""
        first, *_, last = map(str, request.body["messages"])
        return "You are Qwen Code" not in first or "[SUGGESTION MODE" in last

    def run_command(self, command):
        return ToolCall("run_shell_command", {"command": command, "is_background": False})

    def write_file(self, path, text):
        return ToolCall("write_file", {"file_path": str(path), "content": text})

    def read_image(self, path):
        return ToolCall("read_file", {"file_path": str(path)})

    def ask_question(self, question, options):
        choices = [{"label": label, "description": label} for label in options]
        asked = {"question": question, "header": "Choice", "options": choices, "multiSelect": False}
        return ToolCall("ask_user_question", {"questions": [asked]})

    def call_mcp_tool(self, server, tool, arguments):
        return ToolCall(f"mcp__{server}__{tool}", arguments)

    def rate_limit(self):
        # It waits out any other 429 in silence.
        return HttpError(402, "Insufficient credits")

    def forget_conversations(self):
        shutil.rmtree(self.folder / "projects")


class CopilotRig(PeerRig):
    command = ("copilot", "--acp")

    def env(self):
        model = {"COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_MODEL": "scripted"}
        return super().env() | model | {"COPILOT_OFFLINE": "true"}

    def run_command(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def write_file(self, path, text):
        return ToolCall("create", {"path": str(path), "file_text": text})

    def forget_conversations(self):
        shutil.rmtree(self.user_home / ".copilot/session-state")
