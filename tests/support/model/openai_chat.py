"""The streaming OpenAI chat completions API, as OpenCode uses it."""

import json

from hostler.testing.steps import Text, ToolCall

from tests.support.model.dialect import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS, content, new_id

USAGE = {
    "prompt_tokens": INPUT_TOKENS,
    "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    "completion_tokens": OUTPUT_TOKENS,
    "completion_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


def handles(request):
    return request.path.endswith("/chat/completions")


def is_turn(request):
    return bool(request.body.get("tools"))


def side_reply(request):
    return [Text("Scripted title")]


def error_body(error):
    return {"error": {"message": error.message, **error.fields}}


def answer(request, steps):
    envelope = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 0, "model": "scripted"}

    def chunk(delta, finish_reason=None):
        return {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    calls = 0
    yield chunk({"role": "assistant"})
    for step in content(steps):
        if isinstance(step, ToolCall):
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": calls, "id": new_id("call"), "type": "function", "function": function}
            yield chunk({"tool_calls": [call]})
            calls += 1
        else:
            for delta in step.stream():
                yield chunk({"content" if isinstance(step, Text) else "reasoning_content": delta})
    yield {**chunk({}, "tool_calls" if calls else "stop"), "usage": USAGE}
    yield "[DONE]"
