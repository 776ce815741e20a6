"""`opencode acp`, as an agent that the `acp` provider knows nothing about."""

import json

from hostler.testing import HttpError

from tests.support.rigs.opencode import OpenCodeRig


class AcpRig(OpenCodeRig):
    provider = "acp"
    # It sends no plan and asks no question, and its commands all call the model. Gemini proves the slash commands.
    lacks = frozenset({"denial_message", "resets_at", "plans", "questions", "slash_commands", "native_compact"})

    def configure(self, **settings):
        super().configure(**{"permission": {"edit": "ask", "bash": "ask"}, "snapshot": False} | settings)
        written = json.loads(self.config_file.read_text())
        efforts = {effort: {"reasoningEffort": effort} for effort in ("low", "high")}
        written["provider"]["scripted"]["models"]["main"] |= {"reasoning": True, "variants": efforts}
        self.config_file.write_text(json.dumps(written))

    def config(self):
        return {"provider": "acp", "provider_config": {"type": "acp", "command": ["opencode", "acp"]}}

    def rate_limit(self):
        # It retries in silence, so over ACP a rate limit shows only once its tries are spent.
        return HttpError(429, "Rate limit reached for requests", headers={"retry-after-ms": "1"})

    def refused_key(self):
        # It passes on the message and not the status.
        return HttpError(401, "Incorrect API key provided")
