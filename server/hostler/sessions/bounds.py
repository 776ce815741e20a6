"""Cuts what a provider reports down to what a client can be sent."""

from typing import Any

from hostler import protocol as p
from hostler.rpc.codec import dumps, nested_past

_MAX_PAYLOAD_CHARS = 1024 * 1024
_MAX_DIFF_BYTES = 2 * 1024 * 1024
_ENVELOPE_NESTING = 10


def cut(text: str, limit: int = p.MAX_TOOL_OUTPUT_BYTES) -> str:
    """The head and tail of a text that is over `limit` bytes, with a line between them that says so."""
    if len(text) * 4 <= limit or len(data := text.encode(errors="replace")) <= limit:
        return text
    half = max(0, limit - 64) // 2
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    return f"{head}\n[... {len(data) - 2 * half} bytes cut ...]\n{tail}"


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
