"""The streaming OpenAI Responses API, as Codex uses it."""

from collections.abc import Iterator

from hostler.testing.model.dialect import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    REASONING_TOKENS,
    Dialect,
    Events,
    Request,
    has,
    new_id,
    reached,
)
from hostler.testing.promises import Json
from hostler.testing.steps import RawItem, Reasoning, Reply, Step, Text, TokenLimit, ToolCall

USAGE = {
    "input_tokens": INPUT_TOKENS,
    "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
    "output_tokens": OUTPUT_TOKENS,
    "output_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}

ItemEvents = Iterator[tuple[str, Json]]


class OpenAiResponses(Dialect):
    paths = ("/responses",)

    def is_turn(self, request: Request) -> bool:
        return True

    def answer(self, request: Request, steps: Reply) -> Events:
        response = {"id": new_id("resp")}
        yield {"type": "response.created", "response": response}
        for index, step in enumerate(reached(steps)):
            for name, fields in _item_events(step):
                yield {"type": f"response.{name}", "output_index": index, **fields}
        if has(steps, TokenLimit):
            cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
            yield {"type": "response.incomplete", "response": {**response, **cut, "usage": USAGE}}
        else:
            yield {"type": "response.completed", "response": {**response, "usage": USAGE}}


def _item_events(step: Step) -> ItemEvents:
    if isinstance(step, Text):
        yield from _message(step)
    elif isinstance(step, Reasoning):
        yield from _reasoning(step)
    elif isinstance(step, ToolCall):
        yield from _call(step)
    elif isinstance(step, RawItem):
        yield "output_item.added", {"item": step.item}
        yield "output_item.done", {"item": step.item}


def _message(step: Text) -> ItemEvents:
    item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
    yield "output_item.added", {"item": item}
    for delta in step.stream():
        yield "output_text.delta", {"item_id": item["id"], "content_index": 0, "delta": delta}
    yield "output_item.done", {"item": {**item, "content": [{"type": "output_text", "text": step.text}]}}


def _reasoning(step: Reasoning) -> ItemEvents:
    item = {"type": "reasoning", "id": new_id("rs"), "summary": []}
    part = {"item_id": item["id"], "summary_index": 0}
    yield "output_item.added", {"item": item}
    yield "reasoning_summary_part.added", part
    for delta in step.stream():
        yield "reasoning_summary_text.delta", {**part, "delta": delta}
    yield "reasoning_summary_text.done", {**part, "text": step.text}
    yield "output_item.done", {"item": {**item, "summary": [{"type": "summary_text", "text": step.text}]}}


def _call(step: ToolCall) -> ItemEvents:
    kind, field = ("custom_tool_call", "input") if isinstance(step.arguments, str) else ("function_call", "arguments")
    item = {"type": kind, "id": new_id("fc"), "call_id": new_id("call"), "name": step.name}
    if step.namespace:
        item["namespace"] = step.namespace
    yield "output_item.added", {"item": {**item, field: ""}}
    for delta in step.stream():
        yield f"{kind}_{field}.delta", {"item_id": item["id"], "delta": delta}
    yield "output_item.done", {"item": {**item, field: step.text}}
