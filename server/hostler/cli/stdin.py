"""The prompts of `hostler run` when nobody types them: from its arguments, and from what is piped in."""

import os
import select
import sys
from collections.abc import Awaitable, Callable, Sequence

import trio

from hostler.protocol import MAX_MESSAGE_BYTES

from .errors import Failure
from .screen import can_ask, screen

Script = Callable[[], Awaitable[str | None]]
"""Gives the next prompt, or None at the end."""

_PATIENCE_SECONDS = 3


def script_of(words: Sequence[str]) -> Script | None:
    """None for a chat on the terminal."""
    if not words:
        return None if can_ask() else _Lines().next
    prompts = iter([_one_prompt(words)])

    async def once() -> str | None:
        return next(prompts, None)

    return once


def _one_prompt(words: Sequence[str]) -> str:
    typed = _decode(os.fsencode(" ".join(word for word in words if word != "-")), "The prompt")
    piped = ""
    if "-" in words or (not sys.stdin.isatty() and _stdin_speaks()):
        piped = _decode(sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1), "The input").replace("\r\n", "\n").strip("\n")
    if prompt := "\n\n".join(part for part in (typed, piped) if part.strip()):
        return prompt
    raise Failure("The prompt is empty.")


class _Lines:
    """A chat on a pipe. Each line is read when the turn before it has ended."""

    def __init__(self) -> None:
        # Python aborts if it exits while a thread waits on sys.stdin itself.
        self._stdin = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        self._prompts = 0

    async def next(self) -> str | None:
        while line := await trio.to_thread.run_sync(
            self._stdin.readline, MAX_MESSAGE_BYTES + 1, abandon_on_cancel=True
        ):
            if (text := _decode(line, "The input").rstrip("\r\n")).strip():
                self._prompts += 1
                if self._prompts == 2:
                    screen.say(("dim", "Each line is a turn. `hostler run -` takes all of stdin as one prompt."))
                return text
        if not self._prompts:
            screen.say(("yellow", "! There was no prompt. Give one, pipe one in, or chat in a terminal."))
        return None


def _stdin_speaks() -> bool:
    """A program that starts us may hand down a pipe that it never writes to or closes."""
    if select.select([sys.stdin], [], [], _PATIENCE_SECONDS)[0]:
        return True
    advice = "Add - to wait for it, or </dev/null to skip it."
    screen.say(("yellow", f"! Going on without stdin, which was silent for {_PATIENCE_SECONDS} s. {advice}"))
    return False


def _decode(data: bytes, what: str) -> str:
    if len(data) > MAX_MESSAGE_BYTES:
        raise Failure(f"{what} is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Failure(f"{what} is not UTF-8 text: see byte {error.start}.") from None
