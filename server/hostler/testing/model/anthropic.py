"""The Anthropic Messages API, as Claude Code uses it."""

from collections.abc import Iterator

from hostler.testing.model.dialect import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Content,
    Dialect,
    Events,
    Request,
    content,
    has,
    new_id,
)
from hostler.testing.promises import Json
from hostler.testing.steps import HttpError, Reasoning, Reply, Text, TokenLimit, ToolCall

USAGE = {
    "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
    "cache_read_input_tokens": CACHED_TOKENS,
    "output_tokens": OUTPUT_TOKENS,
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class Anthropic(Dialect):
    paths = ("/messages", "/messages/count_tokens")

    def is_turn(self, request: Request) -> bool:
        return request.path.endswith("/messages") and super().is_turn(request)

    def error_body(self, error: HttpError) -> Json:
        kind = ERROR_TYPES.get(error.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": error.message, **error.fields}}

    def answer(self, request: Request, steps: Reply) -> Json | Events:
        if request.path.endswith("/count_tokens"):
            return {"input_tokens": INPUT_TOKENS}
        message = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.body.get("model"),
            "stop_reason": _stop_reason(steps),
            "stop_sequence": None,
            "usage": USAGE,
        }
        if request.body.get("stream"):
            return _events(message, steps)
        return {**message, "content": [_block(step) for step in content(steps)]}


def _stop_reason(steps: Reply) -> str:
    if has(steps, TokenLimit):
        return "max_tokens"
    return "tool_use" if has(steps, ToolCall) else "end_turn"


def _block(step: Content) -> Json:
    if isinstance(step, ToolCall):
        return {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": step.arguments}
    if isinstance(step, Text):
        return {"type": "text", "text": step.text}
    return {"type": "thinking", "thinking": step.text, "signature": "scripted"}


def _events(message: Json, steps: Reply) -> Events:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, step in enumerate(content(steps)):
        block = _block(step)
        empty: Json = {"input": {}} if isinstance(step, ToolCall) else {block["type"]: ""}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in _deltas(step, block["type"]):
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def _deltas(step: Content, kind: str) -> Iterator[Json]:
    for delta in step.stream():
        if isinstance(step, ToolCall):
            yield {"type": "input_json_delta", "partial_json": delta}
        else:
            yield {"type": f"{kind}_delta", kind: delta}
    if isinstance(step, Reasoning):
        yield {"type": "signature_delta", "signature": "scripted"}
