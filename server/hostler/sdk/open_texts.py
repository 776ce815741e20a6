"""The messages and reasoning that a CLI is still streaming."""

from typing import Literal, TypeAlias

from hostler import protocol as p

TextKind: TypeAlias = Literal["message", "reasoning"]
_Completed: TypeAlias = p.MessageCompleted | p.ReasoningCompleted


class OpenTexts:
    """Keeps each item's deltas, to complete an item whose whole text the CLI never sends."""

    def __init__(self) -> None:
        self._items: dict[str, tuple[TextKind, list[str]]] = {}

    def __contains__(self, item_id: str) -> bool:
        return item_id in self._items

    def begin(self, kind: TextKind, item_id: str) -> None:
        """Opens an item before its first delta, for a CLI whose deltas do not say their kind."""
        self._items.setdefault(item_id, (kind, []))

    def kind_of(self, item_id: str) -> TextKind | None:
        return self._items[item_id][0] if item_id in self._items else None

    def add(self, kind: TextKind, item_id: str, text: str) -> p.MessageDelta | p.ReasoningDelta:
        self.begin(kind, item_id)
        self._items[item_id][1].append(text)
        delta = p.MessageDelta if kind == "message" else p.ReasoningDelta
        return delta(item_id=item_id, text=text)

    def close(self, kind: TextKind, item_id: str, whole: str = "") -> list[_Completed]:
        """Completes an item, open or not, with `whole` or else with its deltas. An item with no text gives nothing."""
        _, deltas = self._items.pop(item_id, (kind, []))
        text = whole or "".join(deltas)
        completed = p.MessageCompleted if kind == "message" else p.ReasoningCompleted
        return [completed(item_id=item_id, text=text)] if text else []

    def close_all(self) -> list[_Completed]:
        return [report for item_id, (kind, _) in list(self._items.items()) for report in self.close(kind, item_id)]
