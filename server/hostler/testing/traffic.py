"""Validates what a server sent against the published schema."""

from functools import cache
from typing import Any

from jsonschema import Draft202012Validator

from hostler.testing.promises import Json


@cache
def _validator(name: str) -> Any:
    from hostler.schema import json_schema

    return Draft202012Validator({"$defs": json_schema()["$defs"], "$ref": f"#/$defs/{name}"})


def check_traffic(responses: list[tuple[str, Json]], notifications: list[Json]) -> None:
    for notification in notifications:
        if notification["method"] == "session/event":
            _validator("SessionEvent").validate(notification["params"])
