"""The rigs of the real CLIs, for an agent that is isolated."""

import json

from tests.support.rigs.acp import AcpRig
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

KEY = "sk-real-4f1c9a7e5b3d8c2a6e0f"
SANDBOX = {"type": "bubblewrap"}


class Isolated:
    def env(self):
        return super().env() | {"TEST_KEY": KEY}

    def config(self):
        endpoint = {"base_url": f"{self.model.url}/v1", "api_key_env": "TEST_KEY"}
        return super().config() | {"isolation": SANDBOX, "endpoint": endpoint}


class Claude(Isolated, ClaudeRig):
    pass


class Codex(Isolated, CodexRig):
    def config(self):
        return super().config() | {"model": "gpt-5.5"}


class Gemini(Isolated, GeminiRig):
    pass


class OpenCode(Isolated, OpenCodeRig):
    def config(self):
        options = {"type": "opencode", "input_modalities": ["image"]}
        return super().config() | {"model": "main", "provider_config": options}


class Acp(Isolated, AcpRig):
    """It has no `endpoint`, so it names the variables that its agent reads."""

    def config(self):
        options = {"baseURL": "{env:MODEL_URL}", "apiKey": "{env:TEST_KEY}"}
        settings = {
            "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"main": {}}}},
            "model": "scripted/main",
            "permission": {"edit": "ask", "bash": "ask"},
        }
        config = AcpRig.config(self)
        config["provider_config"] |= {"api_key_env": "TEST_KEY", "base_url_env": "MODEL_URL"}
        env = {"MODEL_URL": f"{self.model.url}/v1", "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}
        return config | {"isolation": SANDBOX, "env": env}
