"""Validates what a server sent against the published schema."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from hostler.protocol import METHODS, NOTIFICATIONS
from hostler.schema import json_schema
from hostler.testing.promises import Json


@cache
def _definitions() -> Any:
    return json_schema()["$defs"]


def _tag_of(branch: Json) -> Any:
    definition = _definitions().get(branch.get("$ref", "").rpartition("/")[2], {})
    return definition.get("properties", {}).get("type", {}).get("const")


def _one_of(validator: Any, branches: list[Json], instance: Any, schema: Json) -> Iterator[ValidationError]:
    """Leaves out the branches with another `type`. Trying every kind of event on each one is most of the work."""
    if isinstance(instance, dict) and "type" in instance:
        branches = [branch for branch in branches if _tag_of(branch) in (None, instance["type"])]
    yield from Draft202012Validator.VALIDATORS["oneOf"](validator, branches, instance, schema)


@cache
def _validator(name: str) -> Any:
    tagged = validators.extend(Draft202012Validator, {"oneOf": _one_of})  # type: ignore[no-untyped-call]
    return tagged({"$defs": _definitions(), "$ref": f"#/$defs/{name}"})


def check_traffic(responses: list[tuple[str, Json]], notifications: list[Json]) -> None:
    """`responses` pairs each with the name of its method."""
    for method, response in responses:
        if "result" in response:
            _validator(METHODS[method].result.__name__).validate(response["result"])
        else:
            assert "Traceback" not in str(response["error"]), response
    for notification in notifications:
        _validator(NOTIFICATIONS[notification["method"]].__name__).validate(notification["params"])
