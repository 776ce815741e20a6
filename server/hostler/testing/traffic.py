"""Validates what a server sent against the published schema."""

from functools import cache
from typing import Any

from jsonschema import Draft202012Validator

from hostler.protocol import METHODS, NOTIFICATIONS
from hostler.schema import json_schema
from hostler.testing.promises import Json


@cache
def _definitions() -> Any:
    return json_schema()["$defs"]


@cache
def _validator(name: str) -> Draft202012Validator:
    return Draft202012Validator({"$defs": _definitions(), "$ref": f"#/$defs/{name}"})


def check_traffic(responses: list[tuple[str, Json]], notifications: list[Json]) -> None:
    """`responses` pairs each with the name of its method."""
    for method, response in responses:
        if "result" in response:
            _validator(METHODS[method].result.__name__).validate(response["result"])
        else:
            assert "Traceback" not in str(response["error"]), response
    for notification in notifications:
        _validator(NOTIFICATIONS[notification["method"]].__name__).validate(notification["params"])
