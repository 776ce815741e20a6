"""The Gemini generateContent API."""

import json

from hostler.testing.steps import Text, ToolCall

from tests.support.model.dialect import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS, content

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
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    529: "UNAVAILABLE",
}


def handles(request):
    return request.path.endswith((":streamGenerateContent", ":generateContent", ":countTokens"))


def is_turn(request):
    return not request.path.endswith(":countTokens") and bool(request.body.get("tools"))


def side_reply(request):
    """Routing and loop detection ask for JSON that fits a schema."""
    config = request.body.get("generationConfig", {})
    schema = config.get("responseJsonSchema") or config.get("responseSchema")
    return [Text(json.dumps(_smallest_instance(schema)) if schema else "side")]


def error_body(error):
    status = STATUSES.get(error.status, "INTERNAL")
    return {"error": {"code": error.status, "message": error.message, "status": status, **error.fields}}


def answer(request, steps):
    if request.path.endswith(":countTokens"):
        return {"totalTokens": INPUT_TOKENS}
    if request.path.endswith(":generateContent"):
        return _last_chunk(list(_parts(steps)))
    return _chunks(steps)


def _chunks(steps):
    for part in _parts(steps):
        yield {"candidates": [_candidate([part])]}
    yield _last_chunk([{"text": ""}])


def _parts(steps):
    for step in content(steps):
        if isinstance(step, ToolCall):
            yield {"functionCall": {"name": step.name, "args": step.arguments}, "thoughtSignature": "c2ln"}
        else:
            for delta in step.stream():
                yield {"text": delta} if isinstance(step, Text) else {"text": delta, "thought": True}


def _candidate(parts):
    return {"index": 0, "content": {"role": "model", "parts": parts}}


def _last_chunk(parts):
    return {"candidates": [{**_candidate(parts), "finishReason": "STOP"}], "usageMetadata": USAGE}


def _smallest_instance(schema):
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type", "").lower()
    if kind == "object":
        return {name: _smallest_instance(field) for name, field in schema.get("properties", {}).items()}
    return {"integer": 1, "number": 0, "boolean": False, "array": []}.get(kind, "side")
