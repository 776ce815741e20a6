"""With `permissions`, plugin.js holds each tool call until hostler lets it go. This is hostler's end of that.

OpenCode's own requests would not do. A rule or an agent's config can turn them off, custom tools and `> file` make
none, and refusing one refuses the session's others. OpenCode applies its rules after the gate, so its bans still hold.
"""

from collections.abc import Callable
from contextlib import suppress

import trio
from hostler.sdk import Answer, Child, ProviderError, decode, parse_frame

from .frames import HeldCall

REFUSAL = "The call was refused."
_READY = b"hostler.ready"
_CALL = b"hostler.call "
_READY_SECONDS = 10


def cannot_ask(cause: str) -> ProviderError:
    return ProviderError("other", f"OpenCode cannot be made to ask before it acts, as permissions need: {cause}")


class Gate:
    """The plug-in prints calls on the runtime's stdout, and reads the answers from its stdin."""

    def __init__(self, child: Child) -> None:
        self._child = child
        self._ready = trio.Event()
        self._unclaimed: list[HeldCall] = []

    def feed(self, line: bytes) -> None:
        if line.strip() == _READY:
            self._ready.set()
        elif line.startswith(_CALL):
            _, call_id, body = line.split(b" ", 2)
            call = None
            with suppress(ValueError):
                call = parse_frame(HeldCall, decode(body, errors="replace"))
            if call:
                self._unclaimed.append(call)
            else:
                self.answer(call_id.decode(), Answer("deny", "Its input cannot be read."))

    async def check_ready(self) -> None:
        """Call this once OpenCode has loaded its plug-ins. It goes on without one that fails."""
        with trio.move_on_after(_READY_SECONDS):
            await self._ready.wait()
        if not self._ready.is_set():
            raise cannot_ask("it did not load hostler's plug-in.")

    def claim(self, is_mine: Callable[[str], bool]) -> list[HeldCall]:
        """The new calls of these sessions. A subagent's call may come before the event that says whose it is."""
        mine = [call for call in self._unclaimed if is_mine(call.session_id)]
        self._unclaimed = [call for call in self._unclaimed if not is_mine(call.session_id)]
        return mine

    def answer(self, call_id: str, answer: Answer) -> None:
        refusal = f"{REFUSAL} {answer.message or ''}".strip()
        self._child.send({"id": call_id, "allowed": answer.decision == "allow", "refusal": refusal})
