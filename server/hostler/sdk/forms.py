"""An MCP server's form as questions, and the answers as the result of its `elicitation/create`."""

import json
from contextlib import suppress
from typing import Any

from hostler.protocol import Question, QuestionOption

from .conversation import Answer


def form_questions(schema: object) -> list[Question]:
    """Takes the `requestedSchema` in any shape."""
    return [
        Question(
            id=name,
            text=str(field.get("description") or field.get("title") or name),
            header=str(field["title"]) if field.get("title") else None,
            options=_options(field),
            multiple=field.get("type") == "array" or None,
        )
        for name, field in _fields(schema).items()
    ]


def form_result(schema: object, answer: Answer) -> dict[str, Any]:
    if answer.decision != "allow":
        return {"action": "decline" if answer.decision == "deny" else "cancel"}
    given = answer.answers
    content = {name: _typed(field, given[name]) for name, field in _fields(schema).items() if given.get(name)}
    return {"action": "accept", "content": content}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _fields(schema: object) -> dict[str, dict[str, Any]]:
    return {name: _object(field) for name, field in _object(_object(schema).get("properties")).items()}


def _options(field: dict[str, Any]) -> list[QuestionOption]:
    if field.get("type") == "boolean":
        return [QuestionOption(label="true"), QuestionOption(label="false")]
    match field.get("items", field):
        case {"enum": [*labels]}:
            return [QuestionOption(label=str(label)) for label in labels]
        case {"oneOf": [*choices]} | {"anyOf": [*choices]}:
            return [
                QuestionOption(label=str(each["const"]), description=str(each.get("description") or "") or None)
                for each in map(_object, choices)
                if "const" in each
            ]
    return []


def _typed(field: dict[str, Any], labels: list[str]) -> Any:
    if field.get("type") == "array":
        return labels
    if field.get("type") in ("boolean", "integer", "number"):
        with suppress(ValueError):
            return json.loads(labels[0].lower())
    return labels[0]
