"""A scripted model API on loopback. One server speaks OpenAI Responses, OpenAI chat, Anthropic and Gemini.

with ScriptedModel() as model:  # Point the CLI at model.url, or model.url + "/v1".
    model.script([Reasoning("hm"), ToolCall("Bash", {"command": "ls"})], [Text("Do", "ne.")])
    ...
    assert "marker" in model.requests[-1].text
"""

from hostler.testing.model.dialect import Request
from hostler.testing.model.proxy import Proxy
from hostler.testing.model.server import ScriptedModel

__all__ = ["Proxy", "Request", "ScriptedModel"]
