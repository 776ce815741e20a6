"""From the rows of a transcript to the events of its turns. No I/O."""

import re
from collections.abc import Iterator, Sequence

from hostler import protocol as p
from hostler.sdk import PastEvent, PastPrompt, UnknownFrame, seconds_of
from pydantic import ValidationError

from . import frames as f
from . import rows
from .tools import Call, completed, started
from .translate import COMPACTED

# Claude Code's own texts, which older releases mark in no other way.
_NOT_TYPED = ("<command-name>", "<local-command-", "<task-notification>", "<bash-stdout>", "[Request interrupted by")
_ADDED_BLOCK = re.compile(r"\s*<(system-reminder|ide_\w+)>.*</\1>\s*", re.DOTALL)
_SHELL_ID = "shell"


class Past:
    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}

    def feed(self, row: f.Json) -> list[PastEvent] | None:
        """None for a row that hostler does not know."""
        try:
            return [] if row.get("isSidechain") else list(self._translate(row))
        except (UnknownFrame, ValidationError):
            return None

    def _translate(self, row: f.Json) -> Iterator[PastEvent]:
        time = seconds_of(row.get("timestamp"))
        match row:
            case {"type": "user"}:
                yield from self._user(rows.User.model_validate(row), time)
            case {"type": "assistant"}:
                yield from self._assistant(rows.Assistant.model_validate(row).message)
            case {"type": "attachment", "attachment": {"type": "queued_command"} as attachment}:
                queued = rows.QueuedCommand.model_validate(attachment)
                if queued.command_mode == "prompt" and queued.origin.kind == "human" and not queued.is_meta:
                    yield PastPrompt(_text_of(queued.prompt), time)
            case {"type": "system", "subtype": "compact_boundary"}:
                yield p.Notice(code="context_compacted", message=COMPACTED)
            case {"type": "system" | "attachment"}:
                pass
            case _ if str(row.get("type")) not in rows.BOOKKEEPING:
                raise UnknownFrame

    def _assistant(self, message: rows.Message) -> Iterator[PastEvent]:
        if message.model == "<synthetic>":  # An error, or a filler that Claude Code wrote itself.
            return
        for block in message.content:
            if block.type == "tool_use":
                call = self._calls[block.id] = Call(block.name, block.input)
                yield started(call, block.id)
            elif block.type == "text" and block.text.strip():
                yield p.MessageCompleted(item_id="message", text=block.text)

    def _user(self, row: rows.User, time: float | None) -> Iterator[PastEvent]:
        if results := [block for block in row.message.content if block.type == "tool_result"]:
            yield from self._results(row, results)
            return
        if row.is_meta or row.is_compact_summary or row.origin.kind != "human" or row.row_source == "harness":
            return
        text = _text_of(row.message.content)
        if text.startswith("<command-message>") and (name := _tagged("command-name", text)):
            yield PastPrompt(f"{name} {_tagged('command-args', text)}".strip(), time)
        elif text.startswith("<bash-input>"):
            command = _tagged("bash-input", text)
            yield PastPrompt(f"!{command}", time)
            yield started(Call("Bash", {"command": command}), _SHELL_ID)
        elif text.startswith("<bash-stdout>"):
            output = _tagged("bash-stdout", text) + _tagged("bash-stderr", text)
            yield p.ToolCompleted(item_id=_SHELL_ID, status="completed", output=output)
        elif text and (row.prompt_source == "typed" or not text.startswith(_NOT_TYPED)):
            self._calls.clear()
            yield PastPrompt(text, time)

    def _results(self, row: rows.User, results: Sequence[f.Block]) -> Iterator[PastEvent]:
        ending = f.ToolEnding(
            call_ended=row.tool_call_ended, refused_by=row.tool_denial_kind, permission_decision=row.permission_decision
        )
        for block in results:
            if call := self._calls.pop(block.tool_use_id, None):
                yield completed(call, block, row.tool_use_result, ending, denied=False)


def _text_of(blocks: Sequence[f.Block]) -> str:
    texts = [block.text for block in blocks if block.text and not _ADDED_BLOCK.fullmatch(block.text)]
    return "\n\n".join(texts) or " ".join(f"[{block.type}]" for block in blocks if block.type != "text")


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]
