"""Reads Gemini's own record of a chat for what it leaves out over ACP: arguments, exit codes and each call's tokens."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import trio
from hostler import protocol as p
from hostler.sdk import CamelFrame, Count, Frame, Lenient
from pydantic import AliasPath, AwareDatetime, Field, ValidationError

from hostler_providers.acp.frames import Json, Rows, Text

_MAX_READ_BYTES = 64 * 1024 * 1024
_RECORD_SECONDS = 3
"""How long to wait for a record. Gemini writes that of a command's end just after it has reported it."""

_TRAILER = re.compile(
    r"(?:\nExit Code: (?P<code>-?\d{1,9}))?(?P<signal>\nSignal: \w+)?"
    r"(?:\nBackground PIDs: [\d, ]+)?(?:\nProcess Group PGID: \d+)?\Z"
)
_TRAILER_CHARS = 1000


class _Tokens(Frame):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0


class RecordedCall(Frame):
    id: str
    args: Lenient[Json] = Field(default_factory=dict)
    output: Text = Field(default="", validation_alias=AliasPath("result", 0, "functionResponse", "response", "output"))
    error: Text = Field(default="", validation_alias=AliasPath("result", 0, "functionResponse", "response", "error"))


class _ModelMessage(CamelFrame):
    """It is written again each time that it grows."""

    id: str
    timestamp: AwareDatetime
    tokens: Lenient[_Tokens | None] = None
    tool_calls: Rows[RecordedCall] = ()


class ChatLog:
    def __init__(self, folder: Path, session_id: str, open: Callable[[Path], BinaryIO]) -> None:
        """`folder` is the user's `.gemini`."""
        self._folder, self._open = folder, open
        self._pattern = f"tmp/*/chats/session-*-{re.sub(r'[^0-9a-f]', '', session_id[:8])}.jsonl"
        self._offsets: dict[Path, int] = {}
        self._reading = trio.Lock()
        self.begin_turn()

    def begin_turn(self) -> None:
        self._turn_start = datetime.now(UTC)
        self._tokens: dict[str, _Tokens] = {}
        self._taken: set[str] = set()
        self._arguments: dict[str, Json] = {}
        self._outputs: dict[str, str] = {}

    async def new_usage(self) -> list[p.Usage]:
        """One for each of the turn's model calls that has ended since this was last asked."""
        await self._read()
        new = [tokens for message_id, tokens in self._tokens.items() if message_id not in self._taken]
        self._taken |= self._tokens.keys()
        return [
            p.Usage(input_tokens=each.input, cached_input_tokens=each.cached, output_tokens=each.output + each.thoughts)
            for each in new
        ]

    async def with_result(self, command: p.ToolCompleted) -> p.ToolCompleted:
        """Adds the exit code, and takes the output as it was printed. Without a record the command stays as it is."""
        await self._wait_until(lambda: command.item_id in self._outputs)
        return with_result(command, self._outputs.pop(command.item_id, ""))

    async def arguments(self, call_id: str) -> Json | None:
        """None if there is no record of the call."""
        await self._wait_until(lambda: call_id in self._arguments)
        return self._arguments.get(call_id)

    async def _wait_until(self, is_recorded: Callable[[], bool]) -> None:
        with trio.move_on_after(_RECORD_SECONDS):
            while not is_recorded():
                await self._read()
                if is_recorded() or not self._offsets:
                    return
                await trio.sleep(0.005)

    async def _read(self) -> None:
        async with self._reading:
            await trio.to_thread.run_sync(self._read_new)

    def _read_new(self) -> None:
        self._offsets = self._offsets or dict.fromkeys(self._folder.glob(self._pattern), 0)
        for path in self._offsets:
            with suppress(OSError):
                for line in self._new_lines(path):
                    self._take(line)

    def _new_lines(self, path: Path) -> list[bytes]:
        with self._open(path) as file:
            size = file.seek(0, os.SEEK_END)
            offset = self._offsets[path] if self._offsets[path] <= size else 0  # A shorter file was written anew.
            start = file.seek(max(offset, size - _MAX_READ_BYTES))
            data = file.read(size - start)
        *lines, unfinished = data.split(b"\n")
        self._offsets[path] = start + len(data) - len(unfinished)
        return lines

    def _take(self, line: bytes) -> None:
        if b'"type":"gemini"' not in line:
            return
        with suppress(ValidationError):
            message = _ModelMessage.model_validate_json(line)
            if message.timestamp >= self._turn_start:
                self._arguments |= {call.id: call.args for call in message.tool_calls}
                self._outputs |= {call.id: call.output for call in message.tool_calls if call.output}
                if message.tokens:
                    self._tokens[message.id] = message.tokens


def with_result(command: p.ToolCompleted, text: str) -> p.ToolCompleted:
    """`text` is what the model was given: `Output: ...`, and then a line for each further fact."""
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if text.startswith("Command was automatically cancelled"):
        return command.model_copy(update={"status": "failed"})
    trailer = _TRAILER.search(text, max(0, len(text) - _TRAILER_CHARS))
    if not (text.startswith("Output: ") and trailer):
        return command
    output = text[: trailer.start()].removeprefix("Output: ")
    exit_code = int(trailer["code"] or 0)
    return p.ToolCompleted(
        item_id=command.item_id,
        status="failed" if exit_code or trailer["signal"] else "completed",
        output=None if output == "(empty)" else output,
        exit_code=None if trailer["signal"] and not exit_code else exit_code,
    )
