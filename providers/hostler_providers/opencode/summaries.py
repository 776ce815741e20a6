"""OpenCode summarises whenever a call fills the model's window, and then tells the model to go on."""

from collections import defaultdict
from dataclasses import dataclass, field

from hostler import protocol as p
from hostler.sdk import ProviderError

_ENDLESS = [True, False, True, False, True]
"""For each of the last calls, whether it was a summary."""


def summarised() -> p.Notice:
    return p.Notice(code="context_compacted", message="OpenCode summarised the conversation to make room.")


@dataclass
class Compaction:
    """How far one that the user has asked for has come."""

    began_ms: int
    """Its messages are those made since. OpenCode may also tell of older ones."""
    is_running: bool = True
    message_ids: list[str] = field(default_factory=list)
    has_text: bool = False
    has_ended: bool = False
    succeeded: bool = False
    """OpenCode would also go on from an empty summary."""


class SummaryLoop:
    """Tells when a summary makes no room, in which case OpenCode would call the model for ever."""

    def __init__(self) -> None:
        self.error: ProviderError | None = None
        self._calls: dict[str, dict[object, bool]] = defaultdict(dict)

    def add_call(self, session_id: str, call: object, *, is_summary: bool) -> None:
        calls = self._calls[session_id]
        calls[call] = is_summary
        if len(calls) > len(_ENDLESS):
            del calls[next(iter(calls))]
        if list(calls.values()) == _ENDLESS:
            message = (
                "OpenCode summarises after every step and would never finish: its prompt and the instructions "
                "alone fill the model's window. Raise context_limit, lower output_limit, or choose a larger model."
            )
            self.error = ProviderError("context_window", message)
