"""What the faces for editors share: a client of the native methods that lives inside the server."""

import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import trio

from hostler import protocol as p
from hostler.rpc import RpcError

from .connection import Connection
from .names import agent_called, folder_agent, folder_config, override_for

log = logging.getLogger(__name__)

Json = dict[str, Any]


class Option(NamedTuple):
    label: str
    decision: p.Decision


Choose = Callable[[str, list[Option]], Awaitable[Option | None]]
"""Shows a title and options to the user. None is a dismissal."""


class Listener(Protocol):
    def take(self, entry: p.SessionEvent) -> None: ...

    def release(self) -> None:
        """Ends what waits for a turn, whose end will not be seen."""


class Editor:
    def __init__(self, connection: Connection, default_provider: str | None) -> None:
        self.connection = connection
        self.host = connection.host
        self.native = connection.api(self._deliver)
        self.native.feeds.on_deleted = self._release
        self.listeners: dict[str, Listener] = {}
        self._default_provider = default_provider
        self._asking: dict[tuple[str, str], trio.CancelScope] = {}
        """By session and approval."""

    async def spawn(self, folder: str, settings: Json) -> p.Session:
        """`settings` is an override for `agent` or for the folder's own, or else a config without its workspace."""
        fields = {name: value for name, value in settings.items() if value not in (None, "")}
        workspace = os.path.realpath(folder)
        params: Json = {"override": fields}
        if "agent" in fields:
            agent = self._find_agent(str(fields.pop("agent")))
            check_folder(folder, agent.config.workspace)
            params["agent_id"] = agent.agent_id
        elif not fields.keys() <= p.ProviderChoice.model_fields.keys():
            params = {"config": {"provider": self._default_provider} | fields | {"workspace": workspace}}
        elif own := folder_agent(self.host.agents.list(), workspace):
            params["agent_id"] = own.agent_id
        else:
            provider = self._default_provider or fields.get("provider")
            params["config"] = folder_config(workspace, None).to_wire() | {"provider": provider}
        spawn = p.SessionSpawnParams.model_validate({name: value for name, value in params.items() if value})
        return (await self.native.sessions.spawn(spawn)).session

    async def sessions(self, folder: str | None, settings: Json, cursor: str | None = None) -> p.SessionListResult:
        """A page of the folder's sessions. If `settings` names an agent, of that agent's."""
        query = p.SessionListParams(workspace=folder and os.path.realpath(folder), cursor=cursor)
        if name := settings.get("agent"):
            agent = self._find_agent(str(name))
            query.agent_id = agent.agent_id
            if folder and _is_same_project(folder, agent.config.workspace):
                query.workspace = None
        return await self.native.sessions.list(query)

    def _find_agent(self, name: str) -> p.Agent:
        return agent_called(self.host.agents.list(), name)

    async def read(self, session_id: str) -> p.SessionReadResult:
        return await self.native.sessions.read(p.SessionParams(session_id=session_id))

    async def switch(self, session_id: str, choice: str) -> p.Session:
        """`choice` is `provider` or `provider/model`."""
        provider, _, model = choice.partition("/")
        override = override_for((await self.read(session_id)).session, provider)
        override.model = model or None
        params = p.SessionSwitchParams.model_validate({"session_id": session_id, "override": override.to_wire()})
        return (await self.native.sessions.switch(params)).session

    def ask(self, session_id: str, request: p.ApprovalRequested, choose: Choose) -> None:
        """Puts an approval to the user, until it is resolved here or anywhere else."""
        if (key := (session_id, request.approval_id)) not in self._asking:
            scope = self._asking[key] = trio.CancelScope()
            self.connection.tasks.start_soon(self._ask, session_id, request, choose, scope)

    async def _ask(
        self, session_id: str, request: p.ApprovalRequested, choose: Choose, scope: trio.CancelScope
    ) -> None:
        response = p.ApprovalRespondParams(session_id=session_id, approval_id=request.approval_id, decision="deny")
        with scope:
            try:
                response = response.model_copy(update=await _decide(request, choose))
            except RpcError as error:
                log.debug("The client did not show an approval: %s", error)
            # The turn of an editor that has left is interrupted. A denial would let it go on.
            if not self.connection.client_left:
                with suppress(p.HostlerError):
                    await self.native.turns.respond(response)
        del self._asking[session_id, request.approval_id]

    def _deliver(self, method: str, params: str) -> None:
        entry = p.SessionEvent.model_validate_json(params, context=p.AS_CLIENT)
        event = entry.event
        if event.type == "approval_resolved" and (scope := self._asking.get((entry.session_id, event.approval_id))):
            scope.cancel()
        if listener := self.listeners.get(entry.session_id):
            listener.take(entry)

    def _release(self, session_id: str) -> None:
        for (asked_in, _), scope in self._asking.items():
            if asked_in == session_id:
                scope.cancel()
        if listener := self.listeners.get(session_id):
            listener.release()


async def _decide(request: p.ApprovalRequested, choose: Choose) -> Json:
    """What the user makes of a denial."""
    if not request.questions:
        options = [Option("Allow", "allow"), Option("Allow for this session", "allow_session"), Option("Deny", "deny")]
        if request.kind in ("plan", "question"):
            del options[1]
        chosen = await choose(request.title, options)
        return {"decision": chosen.decision} if chosen else {}
    if not all(question.options for question in request.questions):
        return {"message": "The user's editor can only pick among options. Ask in your reply instead."}
    answers = {}
    for question in request.questions:
        options = [Option(option.label, "allow") for option in question.options]
        chosen = await choose(question.text, [*options, Option("Do not answer", "deny")])
        if chosen is None or chosen.decision == "deny":
            return {}
        answers[question.id] = [chosen.label]
    return {"decision": "allow", "answers": answers}


def _is_same_project(folder: str, workspace: str) -> bool:
    here, there = Path(os.path.realpath(folder)), Path(os.path.realpath(workspace))
    return here.is_relative_to(there) or there.is_relative_to(here)


def check_folder(folder: str, workspace: str) -> None:
    """An agent must not edit one project while the editor shows another."""
    if not _is_same_project(folder, workspace):
        raise p.HostlerError("conflict", f"That agent works in {workspace}, but the editor is in {folder}.")


def quoted(text: str) -> str:
    """As a Markdown block quote."""
    return "\n".join(f"> {line}" for line in text.split("\n"))


def choice_of(session: p.Session) -> str:
    return f"{session.provider}/{session.model}" if session.model else session.provider
