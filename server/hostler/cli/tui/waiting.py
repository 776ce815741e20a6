"""The messages that the model has not been given yet: steers, and prompts that are queued behind a turn."""

from collections.abc import Iterator
from typing import NamedTuple

from hostler import protocol as p


class Settled(NamedTuple):
    message: p.UserMessage
    delivered: bool


class Waiting:
    def __init__(self) -> None:
        self._messages: dict[int, tuple[str | None, p.UserMessage]] = {}

    def __iter__(self) -> Iterator[p.UserMessage]:
        return (message for _, message in self._messages.values())

    def add(self, entry: p.SessionEvent, message: p.UserMessage) -> None:
        self._messages[entry.seq] = entry.turn_id, message

    def settled_by(self, entry: p.SessionEvent) -> list[Settled]:
        """A steer waits for its `steer_resolved`. Any other prompt is delivered if its turn starts."""
        match event := entry.event:
            case p.SteerResolved():
                seqs, delivered = [seq for seq in self._messages if seq == event.seq], event.delivered
            case p.TurnStarted() | p.TurnCompleted():
                of_turn = {seq: one for seq, (turn_id, one) in self._messages.items() if turn_id == entry.turn_id}
                seqs = [seq for seq, message in of_turn.items() if not message.steer]
                delivered = isinstance(event, p.TurnStarted) or event.status == "completed"
            case _:
                return []
        return [Settled(self._messages.pop(seq)[1], delivered) for seq in seqs]
