"""The prompts of `hostler run` when nobody types them: from its arguments, and from what is piped in."""

import os
import select
import sys
import threading
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import trio

from hostler.platform.console import is_console
from hostler.protocol import MAX_MESSAGE_BYTES

from .errors import Failure
from .screen import can_ask, screen

Script = Callable[[], Awaitable[str | None]]
"""Gives the next prompt, or None at the end."""

_QUIET_WAIT_SECONDS = 3


def detach_stdin() -> None:
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())


def script_of(words: Sequence[str], *, lines: bool) -> Script | None:
    """None for a chat on the terminal."""
    if not words and can_ask():
        return None
    if not words and (lines or is_console(sys.stdin)):
        return _Lines().next
    return once(one_prompt(words))


def once(prompt: str) -> Script:
    prompts = iter([prompt])

    async def script() -> str | None:
        return next(prompts, None)

    return script


def one_prompt(words: Sequence[str]) -> str:
    typed = _decode(os.fsencode(" ".join(word for word in words if word != "-")), "The prompt")
    piped = ""
    if "-" in words or not is_console(sys.stdin):
        piped = _decode(_read_to_end(), "The input").replace("\r\n", "\n").strip("\n")
    if prompt := "\n\n".join(part for part in (typed, piped) if part.strip()):
        return prompt
    raise Failure("The prompt is empty. Give one, pipe one in, or chat in a terminal.")


def _read_to_end() -> bytes:
    """Says what it waits for, since a program that starts us may hand down a pipe that it never closes."""
    data = bytearray()
    waiting = ("yellow", "! Waiting for the end of stdin. With --no-stdin it is not read.")
    notice = threading.Timer(_QUIET_WAIT_SECONDS, screen.say, [waiting])
    if not is_console(sys.stdin):
        notice.start()
    try:
        # Unlike `os.read`, a file gives UTF-8 from a Windows console.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            while len(data) <= MAX_MESSAGE_BYTES and (chunk := stdin.read(1 << 20)) != b"":
                if chunk is None:  # Another program made it non-blocking.
                    select.select([stdin], [], [])
                else:
                    data += chunk
    finally:
        notice.cancel()
    return bytes(data)


class _Lines:
    """A turn for each line, which is read when the turn before it has ended."""

    def __init__(self) -> None:
        # Python aborts if it exits while a thread waits on sys.stdin itself.
        self._stdin = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        self._had_prompt = False

    async def next(self) -> str | None:
        while line := await trio.to_thread.run_sync(
            self._stdin.readline, MAX_MESSAGE_BYTES + 1, abandon_on_cancel=True
        ):
            if (text := _decode(line, "The input").rstrip("\r\n")).strip():
                self._had_prompt = True
                return text
        if not self._had_prompt:
            screen.say(("yellow", "! There was no prompt on stdin."))
        return None


def _decode(data: bytes, what: str) -> str:
    if len(data) > MAX_MESSAGE_BYTES:
        raise Failure(f"{what} is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Failure(f"{what} is not UTF-8 text: see byte {error.start}.") from None
