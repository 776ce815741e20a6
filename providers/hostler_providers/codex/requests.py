"""Codex's requests as approvals and questions, and the user's answers as its replies."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from hostler import protocol as p
from hostler.sdk import Answer, Ask, form_questions, form_result

from . import frames as f
from . import items
from .frames import Json
from .tools import changes_of, edit_title, paths_of, script_of

Reply: TypeAlias = Callable[[Answer], Json]

_DECISIONS = {"allow": "accept", "deny": "decline", "cancelled": "cancel"}
_BOOKKEEPING = ("threadId", "turnId", "itemId", "approvalId", "startedAtMs", "environmentId", "reason")


def question_for(method: str, request: f.Request, open_tools: Mapping[str, items.Tool]) -> tuple[Ask, Reply] | None:
    """None for a request that is not for the user."""
    tool = open_tools.get(request.item_id or "")
    match request:
        case f.CommandApproval(kind="command"):
            return _command(request), _decision
        case f.FileChangeApproval() if isinstance(tool, items.FileChange):
            root = request.grant_root and f"Codex also asks to go on writing under {request.grant_root}."
            detail = _paragraphs(request.reason, root)
            paths = paths_of(tool)
            ask = Ask("edit", edit_title(tool), tool.id, detail=detail, changes=changes_of(tool, {}), paths=paths)
            return replace(ask, tool="apply_patch", input={"paths": paths}), _decision
        case f.UserInput():
            return _user_input(request), _answers
        case f.Elicitation():
            return _elicitation(request, open_tools), partial(form_result, request.requested_schema)
        case f.PermissionsApproval():
            ask = _other("Grant more permissions for this turn", {"permissions": request.permissions}, request.reason)
            return ask, partial(_grant, request.permissions)
    if method.endswith("Approval"):
        return _other(f"Codex asks for approval: {method}", request.params, request.reason), _decision
    return None


def passing_question(asked: list[items.PassingQuestion]) -> Ask:
    """Questions that the model asks in a message, without waiting for the answer."""
    questions = [
        p.Question(id=str(number), text=each.title, options=[p.QuestionOption(label=x) for x in each.options or ()])
        for number, each in enumerate(asked, 1)
    ]
    return Ask("question", questions[0].text, questions=questions)


def answer_as_message(ask: Ask, answer: Answer) -> str | None:
    given = answer.answers if answer.decision == "allow" else {}
    answered = (f"> {each.text}\n{', '.join(given[each.id])}" for each in ask.questions or () if given.get(each.id))
    return _paragraphs(*answered, answer.message)


def _decision(answer: Answer) -> Json:
    return {"decision": _DECISIONS[answer.decision]}


def _answers(answer: Answer) -> Json:
    given = answer.answers if answer.decision == "allow" else {}
    return {"answers": {question_id: {"answers": labels} for question_id, labels in given.items()}}


def _grant(permissions: Json, answer: Answer) -> Json:
    return {"permissions": permissions if answer.decision == "allow" else {}, "scope": "turn"}


def _paragraphs(*texts: str | None) -> str | None:
    return "\n\n".join(filter(None, texts)) or None


def _block(value: object) -> str:
    return f"```json\n{json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)}\n```"


def _other(title: str, params: Json, reason: str | None) -> Ask:
    asked = _block({key: value for key, value in params.items() if key not in _BOOKKEEPING and value is not None})
    return Ask("other", title, detail=_paragraphs(reason, asked), key=f"{title}\n{asked}")


def _command(request: f.CommandApproval) -> Ask:
    command = script_of(request.command) if request.command else None
    extras = {
        "networkApprovalContext": request.network_approval_context,
        "additionalPermissions": request.additional_permissions,
    }
    extras = {key: value for key, value in extras.items() if value}
    return Ask(
        "command",
        f"Run {command}" if command else "Let a command use the network",
        request.item_id,
        command=command,
        detail=_paragraphs(request.reason, _block(extras) if extras else None),
        key=json.dumps([command, request.cwd, extras], sort_keys=True),
        cwd=request.cwd,
        tool="exec_command",
        input={"command": command, "cwd": request.cwd},
    )


def _user_input(request: f.UserInput) -> Ask:
    questions = []
    for asked in request.questions:
        options = [p.QuestionOption(label=each.label, description=each.description) for each in asked.options or ()]
        questions.append(p.Question(id=asked.id, text=asked.question, header=asked.header, options=options))
    return Ask("question", questions[0].text, questions=questions)


def _elicitation(request: f.Elicitation, open_tools: Mapping[str, items.Tool]) -> Ask:
    """Codex's approval of an MCP call, or an MCP server's own form."""
    server, meta = request.server_name, request.meta
    title = request.message or request.title or f"The MCP server {server} asks to go on"
    if meta.codex_approval_kind == "mcp_tool_call":
        mcp_calls = (tool for tool in open_tools.values() if isinstance(tool, items.McpToolCall))
        alike = [each for each in mcp_calls if (each.server, each.arguments or {}) == (server, meta.tool_params)]
        # Codex 0.155 does not name the tool here. The open calls do, unless several tools have the same input.
        names = {each.tool for each in alike}
        name = meta.tool_name or (names.pop() if len(names) == 1 else None)
        item_id = next((each.id for each in alike if each.tool == name), None)
        key = json.dumps([title, [server, name, meta.tool_params]], sort_keys=True)
        ask = Ask("mcp", title, item_id, detail=_block(meta.tool_params), key=key)
        return replace(ask, server=server, tool=name, input=meta.tool_params)
    if questions := form_questions(request.requested_schema):
        return Ask("question", title, questions=questions)
    return Ask("other", title, detail=request.url or None, key=f"{server} {title} {request.url or None}")
