"""Claude's requests as approvals and questions, and the answers to them."""

import json
from dataclasses import replace

from hostler import protocol as p
from hostler.sdk import Answer, Ask, form_questions

from .control import Request
from .frames import Json, Question
from .tools import Call

PLAN_MODE_DENIAL = Answer("deny", "Plan mode allows no edits. Present the plan with ExitPlanMode first.")

_INCIDENTAL_INPUT = ("description", "timeout")


def tool_ask(call: Call, request: Request, change: p.FileChange | None, cwd: str | None) -> Ask:
    is_command = call.kind == "command"
    detail = request.decision_reason or (call.input.description if is_command else "")
    ask = Ask(
        kind=call.kind,
        title=call.title,
        item_id=request.tool_use_id or None,
        command=call.subject if is_command else None,
        cwd=cwd if is_command else None,
        shell=("powershell" if call.name == "PowerShell" else "bash") if is_command else None,
        detail=detail or None,
        changes=[change] if change else None,
        key=json.dumps(_identity(call), sort_keys=True),
        background=bool(request.agent_id),
        paths=call.paths(cwd or ""),
        server=call.server,
        tool=call.tool,
        input=call.arguments,
        web=call.is_web,
    )
    if call.name == "ExitPlanMode":
        return replace(ask, kind="plan", title="Leave plan mode", detail=call.input.plan or None)
    if call.name == "AskUserQuestion":
        questions = [_question(str(n), row) for n, row in enumerate(call.input.questions, 1)]
        return replace(ask, kind="question", title=questions[0].text if questions else ask.title, questions=questions)
    return ask


def tool_reply(call: Call, answer: Answer) -> Json:
    if answer.decision != "allow":
        return {"behavior": "deny", "message": _refusal(answer)}
    if call.name != "AskUserQuestion":
        return {"behavior": "allow"}
    answers = {
        row.question: ", ".join(chosen)
        for n, row in enumerate(call.input.questions, 1)
        if (chosen := answer.answers.get(str(n)))
    }
    return {"behavior": "allow", "updatedInput": {**call.arguments, "answers": answers}}


def hook_reply(answer: Answer) -> Json:
    """The hook never grants anything, so what Claude's own rules and mode forbid stays forbidden."""
    if answer.decision == "allow":
        return {}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": _refusal(answer)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}


def _refusal(answer: Answer) -> str:
    unanswered = "The request was withdrawn before the user answered."
    return answer.message or ("The user denied this." if answer.decision == "deny" else unanswered)


def elicitation_ask(request: Request) -> Ask:
    """An MCP server wants a form filled in, or a page visited."""
    questions = form_questions(request.requested_schema)
    return Ask(
        kind="question" if questions else "mcp",
        title=f"{request.mcp_server_name}: {request.message}",
        detail=request.url or None,
        questions=questions or None,
        key=request.model_dump_json(),
    )


def _identity(call: Call) -> object:
    """What makes two calls the same for `allow_session`."""
    if call.kind == "edit":
        return call.subject
    if call.kind == "command":
        return [call.name, {key: value for key, value in call.arguments.items() if key not in _INCIDENTAL_INPUT}]
    return [call.name, call.arguments]


def _question(id: str, asked: Question) -> p.Question:
    options = [p.QuestionOption(label=each.label, description=each.description or None) for each in asked.options]
    return p.Question(
        id=id, text=asked.question, header=asked.header or None, options=options, multiple=asked.multi_select
    )
