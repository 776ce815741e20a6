"""The Gemini generateContent API."""

import json
from collections.abc import Iterator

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
)
from hostler.testing.promises import Json
from hostler.testing.steps import HttpError, Reply, Text, TokenLimit, ToolCall

USAGE = {
    "promptTokenCount": INPUT_TOKENS,
    "cachedContentTokenCount": CACHED_TOKENS,
    "candidatesTokenCount": OUTPUT_TOKENS - REASONING_TOKENS,
    "thoughtsTokenCount": REASONING_TOKENS,
    "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
}
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    529: "UNAVAILABLE",
}


class Gemini(Dialect):
    paths = (":streamGenerateContent", ":generateContent", ":countTokens")

    def is_turn(self, request: Request) -> bool:
        return not request.path.endswith(":countTokens") and super().is_turn(request)

    def side_reply(self, request: Request) -> Reply:
        """Routing and loop detection ask for JSON that fits a schema."""
        config = request.body.get("generationConfig", {})
        schema = config.get("responseJsonSchema") or config.get("responseSchema")
        return [Text(json.dumps(_smallest_instance(schema)) if schema else "side")]

    def error_body(self, error: HttpError) -> Json:
        status = STATUSES.get(error.status, "INTERNAL")
        return {"error": {"code": error.status, "message": error.message, "status": status, **error.fields}}

    def answer(self, request: Request, steps: Reply) -> Json | Events:
        if request.path.endswith(":countTokens"):
            return {"totalTokens": INPUT_TOKENS}
        if request.path.endswith(":generateContent"):
            return _last_chunk(steps, list(_parts(steps)))
        return _chunks(steps)


def _chunks(steps: Reply) -> Events:
    for part in _parts(steps):
        yield {"candidates": [_candidate([part])]}
    yield _last_chunk(steps, [{"text": ""}])


def _parts(steps: Reply) -> Iterator[Json]:
    for step in content(steps):
        if isinstance(step, ToolCall):
            # This API sends a call only when it is whole, so a slow one is a silence.
            arguments = json.loads("".join(step.stream()))
            yield {"functionCall": {"name": step.name, "args": arguments}, "thoughtSignature": "c2ln"}
        else:
            for delta in step.stream():
                yield {"text": delta} if isinstance(step, Text) else {"text": delta, "thought": True}


def _candidate(parts: list[Json]) -> Json:
    return {"index": 0, "content": {"role": "model", "parts": parts}}


def _last_chunk(steps: Reply, parts: list[Json]) -> Json:
    reason = "MAX_TOKENS" if has(steps, TokenLimit) else "STOP"
    return {"candidates": [{**_candidate(parts), "finishReason": reason}], "usageMetadata": USAGE}


def _smallest_instance(schema: Json) -> object:
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type", "").lower()
    if kind == "object":
        return {name: _smallest_instance(field) for name, field in schema.get("properties", {}).items()}
    return {"integer": 1, "number": 0, "boolean": False, "array": []}.get(kind, "side")
