"""What the four APIs share. A dialect turns steps into one API's JSON, and does no I/O."""

import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hostler.testing.promises import Json
from hostler.testing.steps import Drop, Hold, HttpError, Reasoning, Reply, Reset, Step, Text, ToolCall

# Every model call reports this usage. Input includes the cached tokens and output includes the reasoning.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS = 100, 40, 20, 5

Content = Text | Reasoning | ToolCall
Events = Iterator[Json | str]

_serial = itertools.count(1)


@dataclass
class Request:
    method: str
    path: str
    """Without the query."""
    headers: dict[str, str]
    """The names are in lower case."""
    raw: bytes

    @cached_property
    def body(self) -> Any:
        return json.loads(self.raw or b"{}")

    @cached_property
    def text(self) -> str:
        """Every string in the body, unescaped: search this for what the model was told."""
        return "\n".join(_strings(self.body))


class Dialect(ABC):
    paths: tuple[str, ...]
    """How the paths of its requests end."""

    def is_turn(self, request: Request) -> bool:
        """Whether the agent's loop made the request. Side requests, such as those for a title, offer no tools."""
        return bool(request.body.get("tools"))

    def side_reply(self, request: Request) -> Reply:
        return [Text("side")]

    def error_body(self, error: HttpError) -> Json:
        return {"error": {"message": error.message, **error.fields}}

    @abstractmethod
    def answer(self, request: Request, steps: Reply) -> Json | Events:
        """A whole body, or server-sent events."""


class Dropped(Exception):
    """The reply has reached a `Drop`."""


class WasReset(Exception):
    """The reply has reached a `Reset`."""


def new_id(prefix: str) -> str:
    return f"{prefix}_{next(_serial)}"


def has(steps: Reply, kind: type[Step]) -> bool:
    return any(isinstance(step, kind) for step in steps)


def reached(steps: Reply) -> Iterator[Step]:
    """Yield each step when the stream gets to it, waiting at holds and raising at faults."""
    for step in steps:
        if isinstance(step, Hold):
            step.block()
        elif isinstance(step, Drop):
            raise Dropped
        elif isinstance(step, Reset):
            raise WasReset
        else:
            yield step


def content(steps: Reply) -> Iterator[Content]:
    return (step for step in reached(steps) if isinstance(step, Content))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
