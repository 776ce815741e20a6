"""Puts an agent's approvals and questions to the user."""

import re
from typing import TYPE_CHECKING

from hostler import protocol as p
from hostler.client import Client

from .control import format_rule
from .screen import screen

if TYPE_CHECKING:
    from .keyboard import Keyboard

Answer = tuple[p.Decision, str | None, dict[str, list[str]] | None]
"""A decision, a denial's message, and the answers to questions."""


async def ask(keyboard: "Keyboard", request: p.ApprovalRequested) -> Answer:
    if request.questions:
        answers = {}
        for question in request.questions:
            if not (answer := await _question(keyboard, question, request.title)):
                return "deny", None, None
            answers[question.id] = answer
        return "allow", None, answers
    offers_always = "allow_session" in (request.decisions or ())
    label = "  Allow? [y]es, [a]lways in this session, [n]o: " if offers_always else "  Allow? [y]es, [n]o: "
    while True:
        match (await keyboard.answer(label)).split(maxsplit=1):
            case [word] if word.lower() in ("y", "yes"):
                return "allow", None, None
            case [word] if word.lower() in ("a", "always") and offers_always:
                return "allow_session", None, None
            case [word, *reason] if word.lower().rstrip(",.:") in ("n", "no"):
                return "deny", "".join(reason) or None, None
        screen.say(("dim", f"  Type {'y, a' if offers_always else 'y'} or n. Words after n tell the agent why."))


def refuse_unasked(request: p.ApprovalRequested) -> Answer:
    screen.say(("yellow", "  There is no terminal to ask on, so this is denied."))
    if rules := request.suggested_rules:
        flags = " ".join(f"--allow {format_rule(rule)}" for rule in rules)
        screen.say(("dim", f"  With a --mode, this would allow it: {flags}"))
    return "deny", "Nobody is at a terminal to answer this.", None


async def respond(client: Client, session_id: str, request: p.ApprovalRequested, answer: Answer) -> bool:
    """False if another window's answer came first."""
    decision, message, answers = answer
    try:
        await client.approval_respond(
            session_id=session_id, approval_id=request.approval_id, decision=decision, message=message, answers=answers
        )
    except p.HostlerError as error:
        if error.data.type != "already_resolved":
            raise
        return False
    return True


async def _question(keyboard: "Keyboard", question: p.Question, title: str) -> list[str]:
    if question.text != title:
        screen.say("  ", ("bold", question.text))
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    for number, option in enumerate(question.options, 1):
        screen.say(("cyan", f"  {number}. "), option.label, ("dim", f"  {option.description or ''}".rstrip()))
    choose = "Numbers" if question.multiple else "A number"
    label = f"{choose} or your own answer" if labels else "Your answer"
    while True:
        text = await keyboard.answer(f"  {label} (empty to decline): ")
        if not (labels and re.fullmatch(r"\d+([ ,]+\d+)*", text)):
            return [text] if text else []
        chosen = list(dict.fromkeys(re.findall(r"\d+", text)))
        if all(number in labels for number in chosen) and (question.multiple or len(chosen) == 1):
            return [labels[number] for number in chosen]
        screen.say(("dim", f"  {choose} from 1 to {len(labels)}, please."))
