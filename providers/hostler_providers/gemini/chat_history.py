"""Which rows of a chat file make up the conversation. No I/O.

Gemini only appends. It writes a message again each time that it grows, and takes messages back with `$rewindTo`.
To compress, it writes a summary and copies of the last turns as new messages, and then removes all the older ones with
`$patch`. The history wants the opposite: the older ones, and no copies.
"""

from dataclasses import dataclass
from typing import Literal

from hostler.sdk import parse_frame

from hostler_providers.acp.frames import Json

from .chat_rows import Message

_SUMMARY_TAKEN = "Got it. Thanks for the additional context!"


@dataclass(slots=True)
class Entry:
    id: str
    offset: int
    """Of the message's last version."""
    kind: Literal["prompt", "reply", "copied_reply", "compaction", "other"]


class ChatHistory:
    def __init__(self, *, is_whole: bool) -> None:
        self.entries: list[Entry] = []
        self._is_whole = is_whole
        self._places: dict[str, int] = {}
        """For each message, how many entries are left by a rewind to it."""

    def feed(self, offset: int, row: Json) -> bool:
        """False for a row of an unknown form."""
        if isinstance(message_id := row.get("$rewindTo"), str):
            # A message that was not read lies before the part that is, or else its row is damaged.
            del self.entries[self._places.get(message_id, len(self.entries) if self._is_whole else 0) :]
        elif isinstance(patch := row.get("$patch"), dict):
            if isinstance(removed := patch.get("removeIds"), list):
                self._drop_copies(set(map(str, removed)))
        elif "id" in row:
            if (message := parse_frame(Message, row)) is None:
                return False
            self._add(offset, message)
        else:
            return "$set" in row or "sessionId" in row
        return True

    def _add(self, offset: int, message: Message) -> None:
        place = self._places.get(message.id, len(self.entries))
        if place < len(self.entries) and self.entries[place].id == message.id:
            self.entries[place].offset = offset
            return
        entry = Entry(message.id, offset, "reply" if message.is_reply else "prompt" if message.prompt else "other")
        if message.type == "gemini" and not message.is_reply:
            entry.kind = "compaction" if message.text == _SUMMARY_TAKEN else "copied_reply"
        self._places[message.id] = len(self.entries)
        self.entries.append(entry)

    def _drop_copies(self, removed: set[str]) -> None:
        entries = self.entries
        start = len(entries)
        while start and entries[start - 1].kind != "reply" and entries[start - 1].id not in removed:
            start -= 1
        copies = entries[start:]
        if not any(copy.kind in ("copied_reply", "compaction") for copy in copies):
            return
        del entries[start:]
        # A rewind to the copy of a prompt is one to its original. The copies are of the last turns.
        originals = (place for place in reversed(range(start)) if entries[place].kind == "prompt")
        place = start
        for copy in reversed(copies):
            if copy.kind == "prompt":
                place = next(originals, 0)
            self._places[copy.id] = place
        entries += [copy for copy in copies if copy.kind == "compaction"][:1]
