"""The Anthropic Messages API, as Claude Code uses it."""

import json

from hostler.testing.steps import Text, ToolCall

from tests.support.model.dialect import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, content, new_id

USAGE = {
    "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
    "cache_read_input_tokens": CACHED_TOKENS,
    "output_tokens": OUTPUT_TOKENS,
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def handles(request):
    return request.path.endswith(("/messages", "/messages/count_tokens"))


def is_turn(request):
    return request.path.endswith("/messages") and bool(request.body.get("tools"))


def side_reply(request):
    return [Text("side")]


def error_body(error):
    kind = ERROR_TYPES.get(error.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": error.message, **error.fields}}


def answer(request, steps):
    if request.path.endswith("/count_tokens"):
        return {"input_tokens": INPUT_TOKENS}
    message = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "stop_reason": "tool_use" if any(isinstance(step, ToolCall) for step in steps) else "end_turn",
        "stop_sequence": None,
        "usage": USAGE,
    }
    if request.body.get("stream"):
        return _events(message, steps)
    return {**message, "content": [_block(step) for step in content(steps)]}


def _block(step):
    if isinstance(step, ToolCall):
        return {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": step.arguments}
    if isinstance(step, Text):
        return {"type": "text", "text": step.text}
    return {"type": "thinking", "thinking": step.text, "signature": "scripted"}


def _events(message, steps):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, step in enumerate(content(steps)):
        block = _block(step)
        empty = {"input": {}} if isinstance(step, ToolCall) else {block["type"]: ""}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        for delta in _deltas(step, block["type"]):
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def _deltas(step, kind):
    if kind == "tool_use":
        yield {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        return
    for delta in step.stream():
        yield {"type": f"{kind}_delta", kind: delta}
    if kind == "thinking":
        yield {"type": "signature_delta", "signature": "scripted"}
