"""The streaming OpenAI Responses API, as Codex uses it."""

import json

from hostler.testing.steps import Reasoning, Text, ToolCall

from tests.support.model.dialect import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS, content, new_id

USAGE = {
    "input_tokens": INPUT_TOKENS,
    "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
    "output_tokens": OUTPUT_TOKENS,
    "output_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


def handles(request):
    return request.path.endswith("/responses")


def is_turn(request):
    return True


def error_body(error):
    return {"error": {"message": error.message, **error.fields}}


def answer(request, steps):
    response = {"id": new_id("resp")}
    yield {"type": "response.created", "response": response}
    for index, step in enumerate(content(steps)):
        for name, fields in _item_events(step):
            yield {"type": f"response.{name}", "output_index": index, **fields}
    yield {"type": "response.completed", "response": {**response, "usage": USAGE}}


def _item_events(step):
    if isinstance(step, Text):
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
        yield "output_item.added", {"item": item}
        for delta in step.stream():
            yield "output_text.delta", {"item_id": item["id"], "content_index": 0, "delta": delta}
        item = {**item, "content": [{"type": "output_text", "text": step.text}]}
    elif isinstance(step, Reasoning):
        item = {"type": "reasoning", "id": new_id("rs"), "summary": []}
        part = {"item_id": item["id"], "summary_index": 0}
        yield "output_item.added", {"item": item}
        yield "reasoning_summary_part.added", part
        for delta in step.stream():
            yield "reasoning_summary_text.delta", {**part, "delta": delta}
        yield "reasoning_summary_text.done", {**part, "text": step.text}
        item = {**item, "summary": [{"type": "summary_text", "text": step.text}]}
    else:
        item = _call(step) if isinstance(step, ToolCall) else step.item
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


def _call(step):
    call = {"call_id": new_id("call"), "name": step.name}
    if step.namespace:
        call["namespace"] = step.namespace
    if isinstance(step.arguments, str):
        return {"type": "custom_tool_call", **call, "input": step.arguments}
    return {"type": "function_call", "id": new_id("fc"), **call, "arguments": json.dumps(step.arguments)}
