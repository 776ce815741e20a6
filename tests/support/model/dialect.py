"""What the dialects share. Each is a module with `handles`, `is_turn`, `side_reply`, `answer` and `error_body`."""

import itertools
import json
from dataclasses import dataclass
from functools import cached_property

from hostler.testing.steps import Hold, Step

# Every model call reports this usage. Input includes the cached tokens and output includes the reasoning.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS = 100, 40, 20, 5

_serial = itertools.count(1)


@dataclass
class Request:
    method: str
    path: str  # without the query
    headers: dict  # names in lower case
    raw: bytes
    aborted: bool = False  # the client hung up before the reply ended

    @cached_property
    def body(self):
        return json.loads(self.raw or b"{}")

    @cached_property
    def text(self):
        """Every string in the body, unescaped: search this for what the model was told."""
        return "\n".join(_strings(self.body))


@dataclass(frozen=True)
class Headers(Step):
    """Headers for a successful reply, such as quotas."""

    values: dict


@dataclass(frozen=True)
class RawItem(Step):
    """An output item sent as given (OpenAI Responses only)."""

    item: dict


class Drop(Step):
    """Closes the connection in the middle of the stream."""


class Dropped(Exception):
    pass


def new_id(prefix):
    return f"{prefix}_{next(_serial)}"


def content(steps):
    """Yield the steps that say something, and act on the others as the stream reaches them."""
    for step in steps:
        if isinstance(step, Hold):
            step.block()
        elif isinstance(step, Drop):
            raise Dropped
        elif not isinstance(step, Headers):
            yield step


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
