"""An agent's questions as the form of `elicitation/create`, and the filled form as answers."""

from typing import Any

from hostler import protocol as p

from ..editor import Json


def schema_of(questions: list[p.Question]) -> Json:
    """Options are only suggestions, so a question that has them also gets a field for any other answer."""
    fields = {}
    for number, question in enumerate(questions):
        choice, other = _field_names(number)
        fields[choice] = _field(question)
        if question.options:
            fields[other] = {"type": "string", "title": "Another answer"}
    return {"type": "object", "properties": fields}


def answers_in(content: Json, questions: list[p.Question]) -> dict[str, list[str]]:
    """By question id, for the questions that were answered."""
    answers = {}
    for number, question in enumerate(questions):
        chosen, typed = (_texts(content.get(name)) for name in _field_names(number))
        if answer := (chosen + typed if question.multiple else typed or chosen):
            answers[question.id] = answer
    return answers


def _field_names(number: int) -> tuple[str, str]:
    return f"question_{number}", f"question_{number}_other"


def _field(question: p.Question) -> Json:
    field: Json = {"type": "string", "title": question.text}
    options = [
        {"const": option.label, "title": option.label}
        | ({"description": option.description} if option.description else {})
        for option in question.options
    ]
    if options and question.multiple:
        return field | {"type": "array", "items": {"anyOf": options}}
    return field | {"oneOf": options} if options else field


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str) and text.strip()]
