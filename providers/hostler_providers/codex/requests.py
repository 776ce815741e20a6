"""Codex's requests as approvals and questions, and the user's answers as its replies."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from hostler import protocol as p
from hostler.sdk import Answer, Ask, form_questions, form_result

from .tools import Item, changes_of, script_of

Params = dict[str, Any]
Reply = Callable[[Answer], Params]

_DECISIONS = {"allow": "accept", "deny": "decline", "cancelled": "cancel"}
_BOOKKEEPING = ("threadId", "turnId", "itemId", "approvalId", "startedAtMs", "environmentId", "reason")


def question_for(method: str, params: Params, open_items: Mapping[str, Item]) -> tuple[Ask, Reply] | None:
    """None for a request that is not for the user."""
    item_id, reason = params.get("itemId"), params.get("reason")
    match method:
        case "item/commandExecution/requestApproval" if params.get("kind", "command") == "command":
            return _command(params), _decision
        case "item/fileChange/requestApproval" if item_id in open_items:
            changes = changes_of(open_items[params["itemId"]])
            title = f"Edit {', '.join(change.path for change in changes)}"
            root = params.get("grantRoot") and f"Codex also asks to go on writing under {params['grantRoot']}."
            return Ask("edit", title, item_id, detail=_paragraphs(reason, root), changes=changes), _decision
        case "item/tool/requestUserInput":
            return _user_input(params)
        case "mcpServer/elicitation/request":
            return _elicitation(params, open_items)
        case "item/permissions/requestApproval":

            def grant(answer: Answer) -> Params:
                return {"permissions": params["permissions"] if answer.decision == "allow" else {}, "scope": "turn"}

            return _other("Grant more permissions for this turn", {"permissions": params["permissions"]}, reason), grant
    return unknown_approval(method, params)


def unknown_approval(method: str, params: Params) -> tuple[Ask, Reply] | None:
    if not method.endswith("Approval"):
        return None
    return _other(f"Codex asks for approval: {method}", params, params.get("reason")), _decision


def passing_question(item: Item) -> Ask:
    """One that the model asks in a message, and goes on working."""
    questions = [
        p.Question(
            id=str(number),
            text=each["title"],
            options=[p.QuestionOption(label=label) for label in each.get("options") or ()],
        )
        for number, each in enumerate(item["questions"], 1)
    ]
    return Ask("question", questions[0].text, questions=questions)


def answer_as_message(ask: Ask, answer: Answer) -> str | None:
    given = answer.answers if answer.decision == "allow" else {}
    answered = (f"> {each.text}\n{', '.join(given[each.id])}" for each in ask.questions or () if given.get(each.id))
    return _paragraphs(*answered, answer.message)


def _decision(answer: Answer) -> Params:
    return {"decision": _DECISIONS[answer.decision]}


def _paragraphs(*texts: Any) -> str | None:
    return "\n\n".join(str(text) for text in texts if text) or None


def _block(value: Any) -> str:
    return f"```json\n{json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)}\n```"


def _other(title: str, params: Params, reason: Any) -> Ask:
    asked = _block({key: value for key, value in params.items() if key not in _BOOKKEEPING and value is not None})
    return Ask("other", title, detail=_paragraphs(reason, asked), key=f"{title}\n{asked}")


def _command(params: Params) -> Ask:
    command = script_of(params["command"]) if params.get("command") else None
    more = {key: params[key] for key in ("networkApprovalContext", "additionalPermissions") if params.get(key)}
    return Ask(
        "command",
        f"Run {command}" if command else "Let a command use the network",
        params.get("itemId"),
        command=command,
        detail=_paragraphs(params.get("reason"), more and _block(more)),
        key=json.dumps([command, params.get("cwd"), more], sort_keys=True),
    )


def _user_input(params: Params) -> tuple[Ask, Reply]:
    questions = [
        p.Question(id=each["id"], text=each["question"], header=each.get("header"), options=each.get("options") or [])
        for each in params["questions"]
    ]

    def reply(answer: Answer) -> Params:
        given = answer.answers if answer.decision == "allow" else {}
        return {"answers": {question_id: {"answers": labels} for question_id, labels in given.items()}}

    return Ask("question", questions[0].text, questions=questions), reply


def _elicitation(params: Params, open_items: Mapping[str, Item]) -> tuple[Ask, Reply]:
    """Codex's approval of an MCP call, or an MCP server's own form."""
    server, meta = params.get("serverName"), params.get("_meta") or {}
    title = str(params.get("message") or params.get("title") or f"The MCP server {server} asks to go on")
    schema = params.get("requestedSchema")
    reply = partial(form_result, schema)
    if meta.get("codex_approval_kind") == "mcp_tool_call":
        call = [server, meta.get("tool_name"), meta.get("tool_params") or {}]
        calls = {
            item_id: [item.get("server"), item.get("tool"), item.get("arguments") or {}]
            for item_id, item in open_items.items()
        }
        item_id = next((item_id for item_id in calls if calls[item_id] == call), None)
        return Ask("mcp", title, item_id, detail=_block(call[2]), key=json.dumps([title, call], sort_keys=True)), reply
    if questions := form_questions(schema):
        return Ask("question", title, questions=questions), reply
    url = params.get("url")
    return Ask("other", title, detail=_paragraphs(url), key=f"{server} {title} {url}"), reply
