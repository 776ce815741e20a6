"""What a scripted model does, in no API's dialect. A reply is a list of steps and answers one model request."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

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


@dataclass(frozen=True)
class HttpError(Step):
    """An HTTP error in place of the reply. `fields` join the API's error object, such as its `type` or `code`."""

    status: int
    message: str = "scripted error"
    headers: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)
