"""Claude's requests as approvals and questions, and the answers to them."""

import json
from dataclasses import replace

from hostler import protocol as p
from hostler.sdk import Answer, Ask, form_questions

from .frames import Frame, Json
from .tools import Call

PLAN_MODE_DENIAL = Answer("deny", "Plan mode allows no edits. Present the plan with ExitPlanMode first.")

_INCIDENTAL_INPUT = ("description", "timeout")


def tool_ask(call: Call, request: Frame, change: p.FileChange | None) -> Ask:
    essence = {key: value for key, value in call.input.raw.items() if key not in _INCIDENTAL_INPUT}
    is_command = call.kind == "command"
    detail = request.text("decision_reason") or (call.input.text("description") if is_command else "")
    ask = Ask(
        kind=call.kind,
        title=call.title,
        item_id=request.text("tool_use_id") or None,
        command=call.subject if is_command else None,
        detail=detail or None,
        changes=[change] if change else None,
        key=json.dumps(
            call.subject if call.kind == "edit" else [call.name, essence if is_command else call.input.raw],
            sort_keys=True,
        ),
        background=bool(request.text("agent_id")),
    )
    if call.name == "ExitPlanMode":
        return replace(ask, kind="plan", title="Leave plan mode", detail=call.input.text("plan") or None)
    if call.name == "AskUserQuestion":
        questions = [_question(str(n), row) for n, row in enumerate(call.input.rows("questions"), 1)]
        return replace(ask, kind="question", title=questions[0].text if questions else ask.title, questions=questions)
    return ask


def tool_reply(call: Call, answer: Answer) -> Json:
    if answer.decision != "allow":
        unanswered = "The request was withdrawn before the user answered."
        default = "The user denied this." if answer.decision == "deny" else unanswered
        return {"behavior": "deny", "message": answer.message or default}
    if call.name != "AskUserQuestion":
        return {"behavior": "allow"}
    answers = {
        row.text("question"): ", ".join(chosen)
        for n, row in enumerate(call.input.rows("questions"), 1)
        if (chosen := answer.answers.get(str(n)))
    }
    return {"behavior": "allow", "updatedInput": {**call.input.raw, "answers": answers}}


def elicitation_ask(request: Frame) -> Ask:
    """An MCP server wants a form filled in, or a page visited."""
    questions = form_questions(request["requested_schema"].raw)
    return Ask(
        kind="question" if questions else "mcp",
        title=f"{request.text('mcp_server_name')}: {request.text('message')}",
        detail=request.text("url") or None,
        questions=questions or None,
        key=json.dumps(request.raw),
    )


def _question(id: str, row: Frame) -> p.Question:
    options = [
        p.QuestionOption(label=option.text("label"), description=option.text("description") or None)
        for option in row.rows("options")
    ]
    header = row.text("header") or None
    return p.Question(
        id=id, text=row.text("question"), header=header, options=options, multiple=row.flag("multiSelect")
    )
