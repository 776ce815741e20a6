"""The agent's requests as approvals and questions, and the user's answers as replies. No I/O."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from hostler import protocol as p
from hostler.sdk import Answer, Ask, Launch, all_inside, form_questions, form_result

from .frames import FormRequest, Json, PermissionRequest, QwenQuestion
from .tools import Tool

PERMISSION_CANCELLED: Json = {"outcome": {"outcome": "cancelled"}}
FORM_CANCELLED: Json = {"action": "cancel"}

_ALWAYS = "This agent offers no way to allow it once. Allowing it also allows similar actions from now on."
_CLAUDE_FREE_TEXT = re.compile(r"question_\d+_custom")


@dataclass(frozen=True)
class Request:
    ask: Ask
    reply: Callable[[Answer], Json]


def unasked_reply(request: PermissionRequest, tool: Tool, launch: Launch[Any]) -> Json | None:
    """The agent may call the app's tools, change its memory, and read that, its skills and its include directories."""
    context = launch.context
    if tool.server == p.APP_SERVER and launch.app_tools:
        return _option(request, "allow_once")
    if tool.acp_kind in ("read", "search"):
        skills = [skill.folder for skill in context.skills]
        folders = [context.memory_dir, context.skills_dir, *skills, *context.directories]
    elif tool.acp_kind in ("edit", "delete"):  # Not `move`, which may name only one of its ends.
        folders = [context.memory_dir]
    else:
        return None
    return _option(request, "allow_once") if all_inside(tool.paths, folders) else None


def permission(request: PermissionRequest, ask: Ask, tool: Tool) -> Request:
    questions = request.tool_call.meta.questions if request.tool_call.meta else ()
    if questions:
        asked = [_qwen_question(number, each) for number, each in enumerate(questions)]
        ask = Ask(kind="question", title=questions[0].question, item_id=ask.item_id, questions=asked)
    elif not _option(request, "allow_once") and _option(request, "allow_always"):
        ask = replace(ask, detail="\n\n".join(filter(None, (ask.detail, _ALWAYS))))

    def reply(answer: Answer) -> Json:
        tool.denied = answer.decision == "deny"
        if answer.decision != "allow":
            return (_option(request, "reject_once") if tool.denied else None) or PERMISSION_CANCELLED
        allowed = _option(request, "allow_once") or _option(request, "allow_always") or PERMISSION_CANCELLED
        if questions:
            return allowed | {"answers": {number: ", ".join(labels) for number, labels in answer.answers.items()}}
        return allowed

    return Request(ask, reply)


def form(request: FormRequest, item_id: str | None) -> Request:
    fields = {name: _as_question(field) for name, field in request.fields.items() if not _is_free_text(name, field)}
    if len(fields) == 1 and request.message:  # The message is then the question, unless the field has its own.
        fields = {name: {"description": request.message} | field for name, field in fields.items()}
    schema = {"properties": fields}
    questions = form_questions(schema)
    ask = Ask(
        kind="question" if questions else "other",
        title=request.message or "The agent has a question.",
        item_id=item_id,
        questions=questions or None,
    )
    return Request(ask, lambda answer: form_result(schema, answer))


def _option(request: PermissionRequest, kind: str) -> Json | None:
    """The reply that picks the first option of this kind."""
    option_id = next((option.option_id for option in request.options if option.kind == kind), None)
    return None if option_id is None else {"outcome": {"outcome": "selected", "optionId": option_id}}


def _qwen_question(number: int, question: QwenQuestion) -> p.Question:
    return p.Question(
        id=str(number),
        text=question.question,
        header=question.header or None,
        options=[p.QuestionOption(label=each.label, description=each.description or None) for each in question.options],
        multiple=question.multi_select or None,
    )


def _is_free_text(name: str, field: Json) -> bool:
    """Claude and Codex add a field for free text to each question. In hostler any answer may be free text."""
    match field:
        case {"_meta": {"codex": {"role": "user_note"}}}:
            return True
    return bool(_CLAUDE_FREE_TEXT.fullmatch(name))


def _as_question(field: Json) -> Json:
    """Codex has the question as the title, and a last option that points to its field for free text."""
    match field:
        case {"_meta": {"codex": _}, "title": question}:
            field = field | {"title": field.get("description"), "description": question}
    match field:
        case {"_meta": {"codex": {"isOther": True}}, "oneOf": [*options, {"const": "None of the above"}]}:
            field = field | {"oneOf": options}
    return field
