"""Each CLI as its user runs it for one prompt, with no hostler."""

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import MODEL, GeminiRig
from tests.support.rigs.opencode import OpenCodeRig


class Claude(ClaudeRig):
    bare_args = ("--print", "--permission-mode", "acceptEdits")

    def configure(self):
        """The model's address is in its environment, so there is no file to write."""


class Codex(CodexRig):
    bare_args = ("exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "-")

    def configure(self):
        """Codex tries a WebSocket first, as it does with OpenAI's own API."""
        super().configure()
        scripted = 'name = "scripted"'
        config = self.user_config.read_text()
        assert scripted in config
        self.user_config.write_text(config.replace(scripted, f"{scripted}, supports_websockets = true"))


class OpenCode(OpenCodeRig):
    bare_args = ("run",)


class Gemini(GeminiRig):
    bare_args = ("--model", MODEL, "--skip-trust", "--approval-mode", "auto_edit")

    def __init__(self, user_home):
        super().__init__(user_home)
        self.configure()

    def configure(self):
        self.write_settings(security={"auth": {"selectedType": "gemini-api-key"}})
