"""Answers each line `{schema, value?}` on stdin with a line of `[path, message]` pairs. It runs as a script."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from hostler.platform.cpu_limit import exit_after

_CPU_SECONDS = 3
_MAX_PROBLEMS = 10

Problem = tuple[str, str]


def _pointer(path: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _described(errors: Iterable[ValidationError]) -> Iterator[Problem]:
    for error in errors:
        cause = best_match([error])
        yield _pointer(cause.absolute_path), f"{cause.message:.500}"


def _bad_references(schema: dict[str, Any]) -> Iterator[Problem]:
    resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema))
    waiting: list[tuple[list[str | int], Any]] = [([], schema)]
    while waiting:
        path, node = waiting.pop()
        for step, child in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(child, dict | list):
                waiting.append(([*path, step], child))
            elif step == "$ref" and isinstance(child, str):
                try:
                    resolver.lookup(child)
                except (Unresolvable, ValueError, TypeError):
                    yield _pointer([*path, step]), "Must point to a part of this schema. Nothing is fetched"


def _problems(request: dict[str, Any]) -> Iterator[Problem]:
    schema = request["schema"]
    validator = validator_for(schema, Draft202012Validator) if isinstance(schema.get("$schema"), str) else None
    validator = validator or Draft202012Validator
    # With a registry that is given, jsonschema fetches no reference.
    if "value" in request:
        yield from _described(validator(schema, registry=Registry()).iter_errors(request["value"]))
    else:
        meta = validator(validator.META_SCHEMA, format_checker=validator.FORMAT_CHECKER, registry=Registry())
        yield from list(_described(meta.iter_errors(schema))) or _bad_references(schema)


def main() -> None:
    for line in sys.stdin.buffer:
        try:
            with exit_after(_CPU_SECONDS):
                problems = list(islice(dict.fromkeys(islice(_problems(json.loads(line)), 1000)), _MAX_PROBLEMS))
        except (RecursionError, Unresolvable):
            problems = [("", "The schema has a reference that never ends, or that leads nowhere")]
        print(json.dumps(problems), flush=True)


if __name__ == "__main__":
    main()
