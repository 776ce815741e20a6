"""Cuts what a provider reports down to what a client can be sent."""

import json
from typing import Any

from hostler import protocol as p
from hostler.rpc.codec import dumps, nested_past, to_bytes
from hostler.text import cut

# The rest of a message is for the envelope.
MAX_EVENT_BYTES = p.MAX_MESSAGE_BYTES - 4096
_MAX_PAYLOAD_CHARS = 1024 * 1024
_MAX_DIFF_BYTES = 2 * 1024 * 1024
_ENVELOPE_NESTING = 10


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
