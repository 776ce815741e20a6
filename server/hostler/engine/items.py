"""Keeps the promises about messages and tools: deltas add up, output is bounded, and each item is closed once."""

import secrets
from dataclasses import dataclass, field

from hostler import protocol as p
from hostler.text import cut

from .journal_writer import Delta, JournalWriter
from .truncate import cut_changes, cut_payload

ItemEvent = Delta | p.MessageCompleted | p.ReasoningCompleted | p.ToolStarted | p.ToolCompleted

# Even escaped as JSON, a message of this length fits on the wire.
_MAX_CHARS = {p.MessageDelta: 8 << 20, p.ReasoningDelta: 8 << 20, p.ToolOutput: 1 << 20}
_REMEMBERED_TOOLS = 64


@dataclass
class _Item:
    kind: type[Delta]
    turn_id: str | None
    id: str = field(default_factory=lambda: "item_" + secrets.token_hex(8))
    received: list[str] = field(default_factory=list)
    length: int = 0
    held: str = ""
    """An ending that is not sent yet, because it may be the start of a secret."""
    tail: str = ""
    """The end of what came past the limit."""
    bytes_before_tail: int = 0


class Items:
    """A session's open items. An adapter's own ids need not be unique, so each gets a public one here."""

    def __init__(self, journal: JournalWriter) -> None:
        self._journal = journal
        self._open: dict[tuple[type[Delta], str], _Item] = {}
        self.last_message = ""
        self._announced: dict[str, str] = {}
        self._finished_tools: dict[str, _Item] = {}

    def public_id(self, tool_id: str) -> str:
        """For an approval, which may come before its tool has started."""
        if item := self._open.get((p.ToolOutput, tool_id)):
            return item.id
        return self._announced.setdefault(tool_id, _Item(p.ToolOutput, None).id)

    def take(self, turn_id: str, event: ItemEvent) -> None:
        if isinstance(event, (p.MessageDelta, p.ReasoningDelta)):
            if event.text:
                self._stream(self._item(type(event), event.item_id, turn_id), event.text)
        elif isinstance(event, p.MessageCompleted):
            self._complete_text(p.MessageDelta, turn_id, event.item_id, event.text)
        elif isinstance(event, p.ReasoningCompleted):
            self._complete_text(p.ReasoningDelta, turn_id, event.item_id, event.text)
        elif isinstance(event, p.ToolStarted):
            self._start_tool(turn_id, event)
        elif isinstance(event, p.ToolOutput):
            self.take_output(event)
        elif (p.ToolOutput, event.item_id) in self._open:
            self._complete_tool(event)

    def take_output(self, event: p.ToolOutput) -> None:
        item = self._open.get((p.ToolOutput, event.item_id)) or self._finished_tools.get(event.item_id)
        if item and event.text:
            self._stream(item, event.text)

    def close_messages(self) -> None:
        for key in [key for key in self._open if key[0] is not p.ToolOutput]:
            self._finish_text(self._open.pop(key))

    def close_all(self, status: p.ToolStatus) -> None:
        self.close_messages()
        for _, own_id in list(self._open):
            self._complete_tool(p.ToolCompleted(item_id=own_id, status=status))
        self._announced.clear()

    def _item(self, kind: type[Delta], own_id: str, turn_id: str) -> _Item:
        if (item := self._open.get((kind, own_id))) is None:
            item = self._open[kind, own_id] = _Item(kind, turn_id)
        return item

    def _stream(self, item: _Item, text: str) -> None:
        if (room := _MAX_CHARS[item.kind] - item.length) < len(text):
            past = item.tail + text[max(0, room) :]
            item.tail = past[-p.MAX_TOOL_OUTPUT_BYTES :]
            item.bytes_before_tail += len(past[: -p.MAX_TOOL_OUTPUT_BYTES].encode(errors="replace"))
        if room < 0:
            return
        item.length += len(text)
        text = text[:room]
        item.received.append(text)
        safe, item.held = self._journal.secrets.mask_stream(item.held + text)
        self._send(item, safe)
        if item.length > _MAX_CHARS[item.kind]:
            message = f"Output past {_MAX_CHARS[item.kind]} characters is not shown."
            self._journal.add(item.turn_id, p.Notice(code="output_dropped", message=message))

    def _send(self, item: _Item, text: str) -> None:
        step = p.MAX_TOOL_OUTPUT_BYTES // 4
        for start in range(0, len(text), step):
            self._journal.add_delta(item.turn_id, item.kind, item.id, text[start : start + step])

    def _drain(self, item: _Item) -> str:
        self._send(item, item.held)
        text = self._journal.secrets.mask("".join(item.received))
        item.held, item.received = "", []
        return text

    def _complete_text(self, kind: type[Delta], turn_id: str, own_id: str, text: str) -> None:
        item = self._open.pop((kind, own_id), None) or _Item(kind, turn_id)
        streamed = "".join(item.received)
        if not text.startswith(streamed) and text.strip() not in ("", streamed.strip()):
            # The provider took back what it had streamed. Deltas cannot be unsent, so the new text is a new item.
            self._finish_text(item)
            item, streamed = _Item(kind, turn_id), ""
        if text.startswith(streamed):
            self._stream(item, text[len(streamed) :])
        self._finish_text(item)

    def _finish_text(self, item: _Item) -> None:
        if text := self._drain(item):
            if item.kind is p.MessageDelta:
                self.last_message = text
            completed = p.MessageCompleted if item.kind is p.MessageDelta else p.ReasoningCompleted
            self._journal.add(item.turn_id, completed(item_id=item.id, text=text))

    def _start_tool(self, turn_id: str, event: p.ToolStarted) -> None:
        if (p.ToolOutput, event.item_id) in self._open:
            return
        item = self._item(p.ToolOutput, event.item_id, turn_id)
        item.id = self._announced.pop(event.item_id, item.id)
        parent_id = event.parent_item_id or ""
        parent = self._open.get((p.ToolOutput, parent_id)) or self._finished_tools.get(parent_id)
        public = {
            "item_id": item.id,
            "title": cut(event.title),
            "input": event.input and cut_payload(event.input),
            "parent_item_id": parent and parent.id,
        }
        self._journal.add(turn_id, event.model_copy(update=public))

    def _complete_tool(self, event: p.ToolCompleted) -> None:
        item = self._open.pop((p.ToolOutput, event.item_id))
        streamed = self._drain(item)
        mask, output = self._journal.secrets.mask, event.output
        if output:
            output = cut(mask(output))
        elif streamed:
            output = cut(mask(streamed + item.tail), cut_before=item.bytes_before_tail)
        public = {"item_id": item.id, "output": output, "changes": cut_changes(event.changes)}
        self._journal.add(item.turn_id, event.model_copy(update=public))
        # A command may print on in the background, when its turn is over.
        item.turn_id = None
        self._finished_tools[event.item_id] = item
        if len(self._finished_tools) > _REMEMBERED_TOOLS:
            del self._finished_tools[next(iter(self._finished_tools))]
