"""What the faces for editors share: following sessions, and putting their approvals to the user."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import trio

from hostler import protocol as p
from hostler.rpc import RpcError

from .connection import Connection

log = logging.getLogger(__name__)

Json = dict[str, Any]

_LABELS: dict[p.Decision, str] = {"allow": "Allow", "allow_session": "Allow for this session", "deny": "Deny"}


class Option(NamedTuple):
    label: str
    decision: p.Decision


class Answer(NamedTuple):
    decision: p.Decision
    message: str | None = None
    answers: dict[str, list[str]] | None = None


Choose = Callable[[str, list[Option]], Awaitable[Option | None]]
"""Shows a title and options to the user. None is a dismissal."""


class Listener(Protocol):
    def on_event(self, entry: p.SessionEvent) -> None: ...

    def abandon_turns(self) -> None:
        """Stops waiting for turns whose end will never arrive."""


class Editor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.api = connection.open_api(self._deliver)
        self.api.feeds.on_deleted = self._on_deleted
        self.listeners: dict[str, Listener] = {}
        self._asking: dict[tuple[str, str], trio.CancelScope] = {}
        """By session and approval."""

    async def read(self, session_id: str) -> p.SessionReadResult:
        return await self.api.sessions.read(p.SessionParams(session_id=session_id))

    async def start_turn(self, session_id: str, input: list[p.Input]) -> str:
        """The caller has the turn's id before the turn's first event."""
        with self.api.feeds.paused(session_id):
            started = await self.api.turns.start(p.TurnStartParams(session_id=session_id, input=input))
        return started.turn_id

    async def interrupt(self, session_id: str, turn_id: str | None = None) -> None:
        await self.api.turns.interrupt(p.TurnInterruptParams(session_id=session_id, turn_id=turn_id))

    async def switch(self, session_id: str, choice: str) -> None:
        """`choice` is `provider` or `provider/model`."""
        provider, _, model = choice.partition("/")
        override = {"provider": provider, "model": model} if model else {"provider": provider}
        if model and provider == self.api.editors.session(session_id).provider:
            del override["provider"]  # Naming the provider would pin it.
        params = p.SessionSwitchParams.model_validate({"session_id": session_id, "override": override})
        await self.api.sessions.switch(params)

    def ask(self, session_id: str, approval_id: str, get_answer: Callable[[], Awaitable[Answer]]) -> None:
        """Puts an approval to the user, until it is resolved here or anywhere else."""
        if (session_id, approval_id) not in self._asking:
            self._asking[session_id, approval_id] = trio.CancelScope()
            self.connection.tasks.start_soon(self._ask, session_id, approval_id, get_answer)

    async def _ask(self, session_id: str, approval_id: str, get_answer: Callable[[], Awaitable[Answer]]) -> None:
        with self._asking[session_id, approval_id]:
            try:
                answer = await get_answer()
            except RpcError as error:
                log.debug("The client did not show an approval: %s", error)
                answer = Answer("deny")
            # The turn of an editor that has left is interrupted. A denial would let it go on.
            if not self.connection.client_left:
                response = p.ApprovalRespondParams(session_id=session_id, approval_id=approval_id, **answer._asdict())
                with suppress(p.HostlerError):
                    await self.api.sessions.respond(response)
        del self._asking[session_id, approval_id]

    def _deliver(self, method: str, params: str) -> None:
        entry = p.SessionEvent.model_validate_json(params, context=p.AS_CLIENT)
        event = entry.event
        if event.type == "approval_resolved" and (scope := self._asking.get((entry.session_id, event.approval_id))):
            scope.cancel()
        if listener := self.listeners.get(entry.session_id):
            listener.on_event(entry)

    def _on_deleted(self, session_id: str) -> None:
        for (asked_in, _), scope in self._asking.items():
            if asked_in == session_id:
                scope.cancel()
        if listener := self.listeners.get(session_id):
            listener.abandon_turns()


async def answer_by_choosing(request: p.ApprovalRequested, choose: Choose) -> Answer:
    """For an editor that can only offer options. A dismissal is a denial."""
    if not request.questions:
        decisions = request.decisions or ["allow", "deny"]
        chosen = await choose(request.title, [Option(_LABELS[each], each) for each in decisions if each in _LABELS])
        return Answer(chosen.decision if chosen else "deny")
    if not all(question.options for question in request.questions):
        return Answer("deny", "The user's editor can only pick among options. Ask in your reply instead.")
    answers = {}
    for question in request.questions:
        options = [Option(option.label, "allow") for option in question.options]
        chosen = await choose(question.text, [*options, Option("Do not answer", "deny")])
        if chosen is None or chosen.decision == "deny":
            return Answer("deny")
        answers[question.id] = [chosen.label]
    return Answer("allow", answers=answers)


def quoted(text: str) -> str:
    """As a Markdown block quote."""
    return "\n".join(f"> {line}" for line in text.split("\n"))


def choice_of(session: p.Session) -> str:
    return f"{session.provider}/{session.model}" if session.model else session.provider


def with_detail(said: p.Notice | p.TurnError) -> str:
    """An editor has nowhere to fold the detail away, so it follows the message."""
    return f"{said.message}\n{said.detail}" if said.detail else said.message


class Steers:
    """Follows a session's steers, to tell the user of one that the model was not given."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}

    def warning_after(self, entry: p.SessionEvent) -> str | None:
        event = entry.event
        if isinstance(event, p.UserMessage) and event.steer:
            self._texts[entry.seq] = "\n".join(part.text for part in event.input if isinstance(part, p.TextInput))
        elif isinstance(event, p.SteerResolved):
            text = self._texts.pop(event.seq, "")
            if not event.delivered:
                return f"The model was not given this message. Send it again if it still applies.\n{text}".strip()
        return None
