"""Asking a model for an answer that fits a schema, and finding the value in its last message."""

import json
import re
from dataclasses import replace
from typing import Any, NamedTuple

from hostler import protocol as p
from hostler.json_schemas import SchemaChecker
from hostler.rpc import decode
from hostler.sdk import Prompt
from hostler.text import fenced

MAX_CORRECTIONS = 2
_FENCE_LINE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[\w \t-]*\r?$", re.MULTILINE)
_ENVELOPE_NESTING = 10


class Checked(NamedTuple):
    value: Any
    fault: str | None


def asking_for(schema: dict[str, Any] | None, prompt: Prompt) -> Prompt:
    if schema is None:
        return prompt
    request = (
        "A program reads your last message of this turn. That message must be one JSON value that fits this "
        f"JSON Schema, and nothing else:\n{fenced(json.dumps(schema, ensure_ascii=False))}"
    )
    return replace(prompt, preamble="\n\n".join(filter(None, (prompt.preamble, request))))


def correction(fault: str) -> Prompt:
    """The fault quotes the model, so it goes in the preamble, where a CLI acts on nothing."""
    return Prompt("Send the corrected JSON value.", preamble=f"Your last message could not be used.\n{fenced(fault)}")


async def check(message: str, schema: dict[str, Any], schemas: SchemaChecker) -> Checked:
    try:
        value = value_in(message)
    except ValueError as error:
        return Checked(None, f"It is not JSON: {error}.")
    if problems := await schemas.value_problems(schema, value):
        return Checked(None, f"It does not fit the schema. {p.describe(problems)}")
    return Checked(value, None)


def value_in(message: str) -> Any:
    """The message as JSON, or else its one fenced block. Raises ValueError."""
    parts = _FENCE_LINE.split(message)
    # No line of a JSON text can look like a fence, so the two forms cannot be confused.
    text = parts[1] if len(parts) == 3 else message
    return decode(text.encode(errors="replace"), max_nesting=p.MAX_NESTING - _ENVELOPE_NESTING)
