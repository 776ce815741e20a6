"""A scripted model API on loopback. One server speaks OpenAI Responses, OpenAI chat, Anthropic and Gemini.

with ScriptedModel() as model:  # point the CLI at model.url, or model.url + "/v1"
    model.script([Reasoning("hm"), ToolCall("Bash", {"command": "ls"})], [Text("Do", "ne.")])
    ...
    assert "marker" in model.requests[-1].text
"""

from hostler.testing.steps import Hold, HttpError, Reasoning, Text, ToolCall

from tests.support.model.dialect import Drop, Headers, RawItem, Request
from tests.support.model.server import ScriptedModel

__all__ = [
    "Drop",
    "Headers",
    "Hold",
    "HttpError",
    "RawItem",
    "Reasoning",
    "Request",
    "ScriptedModel",
    "Text",
    "ToolCall",
]
