"""Cuts what a provider reports down to what a client can be sent."""

import json
from typing import Any

from hostler import protocol as p
from hostler.rpc.codec import dumps, nested_past, to_bytes

# The rest of a message is for the envelope.
MAX_EVENT_BYTES = p.MAX_MESSAGE_BYTES - 4096
_MAX_PAYLOAD_CHARS = 1024 * 1024
_MAX_DIFF_BYTES = 2 * 1024 * 1024
_ENVELOPE_NESTING = 10


def cut(text: str, limit: int = p.MAX_TOOL_OUTPUT_BYTES, *, cut_before: int = 0) -> str:
    """The head and tail of a text that is over `limit` bytes, with a line between them that says so."""
    if len(text) * 4 <= limit or len(data := text.encode(errors="replace")) <= limit:
        return text
    half = max(0, limit - 64) // 2
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    return f"{head}\n[... {cut_before + len(data) - 2 * half} bytes cut ...]\n{tail}"


def cut_event(body: str) -> str:
    """The last resort, for any event's JSON: one that could not be sent would stop every replay."""
    if len(body) * 6 <= MAX_EVENT_BYTES or len(to_bytes(body)) <= MAX_EVENT_BYTES:
        return body
    return dumps(_shortened(json.loads(body)))


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _shortened(one) for name, one in value.items()}
    if isinstance(value, list):
        return [_shortened(one) for one in value[:100]]
    return cut(value, 4096) if isinstance(value, str) else value


def cut_changes(changes: list[p.FileChange] | None) -> list[p.FileChange] | None:
    if not changes or sum(len(change.diff) for change in changes) <= _MAX_DIFF_BYTES:
        return changes
    return [one.model_copy(update={"diff": cut(one.diff, _MAX_DIFF_BYTES // len(changes))}) for one in changes]


def cut_payload(payload: dict[str, Any]) -> dict[str, Any]:
    if nested_past(payload, p.MAX_NESTING - _ENVELOPE_NESTING):
        return {"omitted": "It is nested too deeply."}
    if len(text := dumps(payload)) > _MAX_PAYLOAD_CHARS:
        return {"omitted": "It is too large.", "excerpt": cut(text)}
    return payload
