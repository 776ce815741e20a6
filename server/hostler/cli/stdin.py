"""The prompt of `hostler run`, from its arguments and from what is piped in."""

import os
import select
import sys
from collections.abc import Sequence

from hostler.protocol import MAX_MESSAGE_BYTES

from .errors import Failure
from .screen import can_ask, screen

_PATIENCE_SECONDS = 3


def read_prompt(words: Sequence[str]) -> str | None:
    """None for a chat."""
    typed = _decode(os.fsencode(" ".join(word for word in words if word != "-")), "The prompt")
    if not words and can_ask():
        return None
    piped = ""
    if "-" in words or (not sys.stdin.isatty() and (not words or _stdin_speaks())):
        data = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1)
        if len(data) > MAX_MESSAGE_BYTES:
            raise Failure(f"The input is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB.")
        piped = _decode(data, "The input").replace("\r\n", "\n").strip("\n")
    if prompt := "\n\n".join(part for part in (typed, piped) if part.strip()):
        return prompt
    raise Failure("There is no prompt. Give one, pipe one in, or chat in a terminal.")


def _stdin_speaks() -> bool:
    """A program that starts us may hand down a pipe that it never writes to or closes."""
    if select.select([sys.stdin], [], [], _PATIENCE_SECONDS)[0]:
        return True
    advice = "Add - to wait for it, or </dev/null to skip it."
    screen.say(("yellow", f"! Going on without stdin, which was silent for {_PATIENCE_SECONDS} s. {advice}"))
    return False


def _decode(data: bytes, what: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Failure(f"{what} is not UTF-8 text: see byte {error.start}.") from None
