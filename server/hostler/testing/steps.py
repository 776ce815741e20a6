"""What a scripted model does, in no API's dialect. A reply is a list of steps and answers one model request."""

import json
import math
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from hostler.testing.waiting import PATIENCE_SECONDS


class Step:
    """One part of a model's reply."""


Reply = Sequence[Step]


class Hold(Step):
    """Keeps the reply open until the test releases it. It can also stand between the deltas of a `Text`."""

    def __init__(self) -> None:
        self._reached = threading.Event()
        self._released = threading.Event()

    def wait_until_reached(self) -> None:
        assert self._reached.wait(PATIENCE_SECONDS), "the model was never asked for the held reply"

    def release(self) -> None:
        self._released.set()

    def block(self) -> None:
        """Called by the model when it gets here."""
        self._reached.set()
        self._released.wait()


class Pause(Hold):
    """A silence of this many seconds. As the first step of a reply, it comes before the HTTP headers."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds = seconds

    def block(self) -> None:
        self._reached.set()
        self._released.wait(self.seconds)


class _Streamed(Step):
    def __init__(self, *deltas: str | Hold) -> None:
        self.deltas = deltas

    @property
    def text(self) -> str:
        return "".join(delta for delta in self.deltas if isinstance(delta, str))

    def stream(self) -> Iterator[str]:
        for delta in self.deltas:
            if isinstance(delta, Hold):
                delta.block()
            else:
                yield delta


class Text(_Streamed):
    """Assistant text, one delta for each argument."""


class Reasoning(_Streamed):
    """Reasoning, one delta for each argument."""


@dataclass(frozen=True)
class ToolCall(Step):
    """A call of one of the agent's tools. `arguments` is a string for a free-form tool."""

    name: str
    arguments: Mapping[str, Any] | str
    namespace: str | None = None
    seconds: float = 0

    def slowly(self, seconds: float) -> Self:
        """The same call, with arguments that take this long to arrive, as those of a long file do."""
        return replace(self, seconds=seconds)

    @property
    def text(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)

    def stream(self) -> Iterator[str]:
        """The arguments, in one piece for each second."""
        text, pieces = self.text, max(1, math.ceil(self.seconds))
        for number in range(pieces):
            time.sleep(self.seconds / pieces)
            yield text[len(text) * number // pieces : len(text) * (number + 1) // pieces]


@dataclass(frozen=True)
class HttpError(Step):
    """An HTTP error in place of the reply. `fields` join the API's error object, such as its `type` or `code`."""

    status: int
    message: str = "scripted error"
    headers: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)
    compressed: bool = False
    """Send the body with Brotli or gzip, whichever the request accepts."""


@dataclass(frozen=True)
class Headers(Step):
    """Headers for a successful reply, such as quotas."""

    values: Mapping[str, object]


@dataclass(frozen=True)
class RawItem(Step):
    """An output item that is sent as given. Only the OpenAI Responses API has them."""

    item: Mapping[str, Any]


class TokenLimit(Step):
    """Ends the reply as one that has reached its limit of output tokens."""


class Drop(Step):
    """Closes the connection in the middle of the stream."""


class Reset(Step):
    """Resets the TCP connection. As the first step of a reply, it does so before the HTTP headers."""
