"""Puts an agent's approvals and questions to the user."""

import re
from typing import Protocol

from hostler import protocol as p
from hostler.client import Answer, Client

from .control import format_rule
from .screen import screen

QUIET_SECONDS = 1.0
"""A question takes the keyboard only this long after the last key."""


class Asker(Protocol):
    async def answer(self, label: str, text: str = "") -> str:
        """A line that the user types, beginning with `text`. Keys that were pressed earlier are no part of it."""


async def ask(asker: Asker, request: p.ApprovalRequested) -> Answer:
    if request.questions:
        answers = {}
        for question in request.questions:
            if not (answer := await _question(asker, question, request.title)):
                return Answer("deny")
            answers[question.id] = answer
        return Answer("allow", answers=answers)
    allowing = {"y": Answer("allow")}
    label = "[y]es, [n]o"
    if request.suggested_rules:
        rules = " ".join(map(format_rule, request.suggested_rules))
        screen.say(("dim", "  Always adds "), rules, ("dim", " to what runs unasked."))
        allowing |= {"a": Answer("allow", add_rules="session"), "g": Answer("allow", add_rules="agent")}
        label = "[y]es, [a]lways in this session, always for this a[g]ent, [n]o"
    elif "allow_session" in (request.decisions or ()):
        allowing["a"] = Answer("allow_session")
        label = "[y]es, [a]lways this request in this session, [n]o"
    typed = ""
    while True:
        typed = await asker.answer(f"  Allow? {label}: ", typed)
        word, *rest = typed.split(maxsplit=1) or [""]
        word = {"yes": "y", "always": "a", "agent": "g"}.get(word.lower(), word.lower())
        if word in allowing and not rest:
            return allowing[word]
        if word.rstrip(",.:") in ("n", "no"):
            return Answer("deny", message="".join(rest) or None)
        screen.say(("dim", f"  Type {', '.join(allowing)} or n. Words after n tell the agent why."))
        typed = typed if rest else ""  # A sentence is worth keeping.


def refuse_unasked(request: p.ApprovalRequested) -> Answer:
    screen.say(("yellow", "  There is no terminal to ask on, so this is denied."))
    if rules := request.suggested_rules:
        flags = " ".join(f"--allow {format_rule(rule)}" for rule in rules)
        screen.say(("dim", f"  This would allow it: {flags}"))
    return Answer("deny", message="Nobody is at a terminal to answer this.")


async def respond(client: Client, session_id: str, request: p.ApprovalRequested, answer: Answer) -> bool:
    """False if another window's answer came first."""
    try:
        await client.approval_respond(session_id=session_id, approval_id=request.approval_id, **vars(answer))
    except p.HostlerError as error:
        if error.data.type != "already_resolved":
            raise
        return False
    return True


async def _question(asker: Asker, question: p.Question, title: str) -> list[str]:
    if question.text != title:
        screen.say("  ", ("bold", question.text))
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    for number, option in enumerate(question.options, 1):
        screen.say(("cyan", f"  {number}. "), option.label, ("dim", f"  {option.description or ''}".rstrip()))
    choose = "Numbers" if question.multiple else "A number"
    label = f"{choose} or your own answer" if labels else "Your answer"
    while True:
        text = await asker.answer(f"  {label} (empty to decline): ")
        if not (labels and re.fullmatch(r"\d+([ ,]+\d+)*", text)):
            return [text] if text else []
        chosen = list(dict.fromkeys(re.findall(r"\d+", text)))
        if all(number in labels for number in chosen) and (question.multiple or len(chosen) == 1):
            return [labels[number] for number in chosen]
        screen.say(("dim", f"  {choose} from 1 to {len(labels)}, please."))
