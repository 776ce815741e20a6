"""A table of the ways in which live model APIs are slow or fail, for a scripted model to play."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hostler.testing.rig import ScriptedRig
from hostler.testing.steps import Drop, HttpError, Pause, Reply, Reset, Text, TokenLimit, ToolCall

ANSWER = "The word is marzipan."
"""What the model says once the trouble is over. A turn that has it was finished."""
CAUSE = "the API's own words"
"""The message of each HTTP error ends with this."""
WRITTEN = "long.txt"


@dataclass(frozen=True)
class Behaviour:
    name: str
    first: Sequence[Reply] = ()
    """The replies to the first requests."""
    then: Reply = field(default_factory=lambda: [Text(ANSWER)])
    """The reply to every later one."""
    kinds: Collection[str] = ()
    """The failure kinds that would be true of it. With none, a failure is never true."""
    write_seconds: float = 0
    """After `first`, the model takes this long to send a tool call that writes the file `WRITTEN`."""
    is_limited: bool = False
    """In place of `then`, every request gets the rig's `rate_limit()`, since each API words that in its own way."""
    websocket_status: int = 426

    def arrange(self, rig: ScriptedRig, workspace: Path) -> None:
        replies = list(self.first)
        if self.write_seconds:
            call = rig.write_file(workspace / WRITTEN, "A line of a long file.\n" * 200)
            assert isinstance(call, ToolCall)
            replies.append([call.slowly(self.write_seconds)])
        rig.model.script(*replies)
        rig.model.default = [rig.rate_limit()] if self.is_limited else self.then
        rig.model.websocket_status = self.websocket_status


_KINDS = {
    400: ["other"],
    401: ["auth"],
    402: ["rate_limit"],
    403: ["auth", "other"],
    404: ["other"],
    429: ["rate_limit"],
    500: ["overloaded"],
    503: ["overloaded"],
    529: ["overloaded"],
}
_BROKEN = ["overloaded", "other"]
_NO_CREDIT = "Your credit balance is too low to access the API"
_PER_MINUTE = "You exceeded your current quota, please check your plan and billing details. Please retry in 2.1s"


def _error(status: int, words: str = "", retry_after: int | None = None, compressed: bool = False) -> Reply:
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return [HttpError(status, f"{words or 'Refused'}, in {CAUSE}", headers, compressed=compressed)]


BEHAVIOURS = [
    Behaviour("no trouble"),
    # Slow models.
    Behaviour("once 70 s before the headers", [[Pause(70), Text(ANSWER)]], kinds=_BROKEN),
    Behaviour("130 s before the first token", then=[Text(Pause(130), ANSWER)], kinds=_BROKEN),
    Behaviour("130 s of tool input", write_seconds=130),
    Behaviour("one 500, then 3 s of tool input", [_error(500)], write_seconds=3),
    Behaviour("one 500, then 130 s of tool input", [_error(500)], write_seconds=130),
    Behaviour("one 500, then 130 s of silence", [_error(500)], then=[Text(Pause(130), ANSWER)], kinds=_BROKEN),
    # Errors that pass.
    *(Behaviour(f"one {status}", [_error(status)], kinds=kinds) for status, kinds in _KINDS.items()),
    *(
        Behaviour(f"one {status} with retry-after 8", [_error(status, retry_after=8)], kinds=kinds)
        for status, kinds in _KINDS.items()
    ),
    Behaviour("three 429s with retry-after 50", [_error(429, retry_after=50)] * 3, kinds=["rate_limit"]),
    Behaviour("one 429 of a quota per minute", [_error(429, _PER_MINUTE)], kinds=["rate_limit"]),
    Behaviour("one compressed 500", [_error(500, compressed=True)], kinds=["overloaded"]),
    # Errors that last.
    Behaviour("an expired token", then=_error(401, "The token has expired"), kinds=["auth"]),
    Behaviour("no credit, as a 400", then=_error(400, _NO_CREDIT), kinds=["rate_limit"]),
    Behaviour("no credit, as a 402", then=_error(402), kinds=["rate_limit"]),
    Behaviour("a limit of five hours", is_limited=True, kinds=["rate_limit"]),
    Behaviour("always 429", then=_error(429), kinds=["rate_limit"]),
    Behaviour("always 500", then=_error(500), kinds=["overloaded"]),
    Behaviour("always a compressed 400", then=_error(400, compressed=True), kinds=["other"]),
    # Broken connections.
    Behaviour("one reset before the headers", [[Reset()]], kinds=_BROKEN),
    Behaviour("one reset in the stream", [[Text("Let me"), Pause(0.2), Reset()]], kinds=_BROKEN),
    Behaviour("one cut stream", [[Text("Let me"), Drop()]], kinds=_BROKEN),
    Behaviour("WebSockets get 403", websocket_status=403),
    # Answers that are not whole.
    Behaviour("one empty answer", [[]], kinds=_BROKEN),
    Behaviour("one answer at the token limit", [[Text("Let me"), TokenLimit()]], kinds=[*_BROKEN, "context_window"]),
]
