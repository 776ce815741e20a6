"""The streaming OpenAI chat completions API, as OpenCode uses it."""

from hostler.testing.model.dialect import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    REASONING_TOKENS,
    Dialect,
    Events,
    Request,
    content,
    has,
    new_id,
)
from hostler.testing.promises import Json
from hostler.testing.steps import Reply, Text, TokenLimit, ToolCall

USAGE = {
    "prompt_tokens": INPUT_TOKENS,
    "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    "completion_tokens": OUTPUT_TOKENS,
    "completion_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


class OpenAiChat(Dialect):
    paths = ("/chat/completions",)

    def side_reply(self, request: Request) -> Reply:
        return [Text("Scripted title")]

    def answer(self, request: Request, steps: Reply) -> Events:
        envelope = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 0, "model": "scripted"}

        def chunk(delta: Json, finish_reason: str | None = None) -> Json:
            return {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

        calls = 0
        yield chunk({"role": "assistant"})
        for step in content(steps):
            if isinstance(step, ToolCall):
                function = {"name": step.name, "arguments": ""}
                call = {"index": calls, "id": new_id("call"), "type": "function", "function": function}
                yield chunk({"tool_calls": [call]})
                for delta in step.stream():
                    yield chunk({"tool_calls": [{"index": calls, "function": {"arguments": delta}}]})
                calls += 1
            else:
                for delta in step.stream():
                    yield chunk({"content" if isinstance(step, Text) else "reasoning_content": delta})
        reason = "tool_calls" if calls else "stop"
        yield {**chunk({}, "length" if has(steps, TokenLimit) else reason), "usage": USAGE}
        yield "[DONE]"
