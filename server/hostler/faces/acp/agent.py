"""ACP's methods."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from pydantic import ValidationError

from hostler import __version__
from hostler import protocol as p
from hostler.rpc import RpcError, errors
from hostler.rpc.dispatch import Handler, Request, Service

from ..connection import Connection
from ..editor import Editor, Json
from ..errors import invalid_params_from, rpc_error_from
from . import requests
from .models import ModelPicker
from .session import OpenSession

P = TypeVar("P", bound=requests.Params)

_RESOURCE_NOT_FOUND = -32002
_CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "delete": {}},
}


class AcpFace(Service):
    def __init__(self, connection: Connection, settings: Json) -> None:
        self.handlers = {
            "initialize": _handler(requests.Initialize, self._initialize),
            "session/new": _handler(requests.NewSession, self._new),
            "session/load": _handler(requests.LoadSession, partial(self._load, replay=True)),
            "session/resume": _handler(requests.LoadSession, partial(self._load, replay=False)),
            "session/list": _handler(requests.ListSessions, self._list),
            "session/prompt": _handler(requests.Prompt, self._prompt),
            "session/cancel": _handler(requests.OneSession, self._cancel),
            "session/set_config_option": _handler(requests.SetConfigOption, self._set_config_option),
            "session/set_mode": _handler(requests.SetMode, self._set_mode),
            "session/close": _handler(requests.OneSession, self._close),
            "session/delete": _handler(requests.OneSession, self._delete),
        }
        self._connection = connection
        self._editor = Editor(connection)
        self._api = self._editor.api
        self._settings = settings
        self._sessions: dict[str, OpenSession] = {}
        self._pickers: dict[str, ModelPicker] = {}
        self._client: requests.Initialize | None = None
        connection.tasks.start_soon(self._stop_waiting_at_exit)

    def admit(self, method: str) -> None:
        if self._client is None and method != "initialize":
            raise RpcError(errors.INVALID_REQUEST, "Call initialize first.")

    async def _stop_waiting_at_exit(self) -> None:
        await self._connection.turns_ended.wait()
        for session in self._sessions.values():
            session.abandon_turns()
        for picker in self._pickers.values():
            picker.complete.set()

    async def _initialize(self, params: requests.Initialize, request: Request) -> Json:
        self._client = params
        return {
            "protocolVersion": 1,
            "agentInfo": {"name": "hostler", "version": __version__},
            "agentCapabilities": _CAPABILITIES,
            "authMethods": [],
        }

    async def _new(self, params: requests.NewSession, request: Request) -> Json:
        servers = params.native_mcp_servers()
        self._api.editors.check_mcp_servers(params.cwd, servers)
        session = self._open(await self._api.editors.spawn(params.cwd, self._settings), servers, request)
        with ExitStack() as unless_answered:
            unless_answered.callback(self._forget, session.id)
            options = await session.first_options()
            unless_answered.pop_all()
        return {"sessionId": session.id, **options}

    async def _load(self, params: requests.LoadSession, request: Request, *, replay: bool) -> Json:
        stored = self._api.editors.session_in(params.cwd, params.session_id)
        servers = params.native_mcp_servers()
        self._api.editors.check_mcp_servers(params.cwd, servers)
        session = self._open(stored, servers, request)
        await session.resume(replay=replay)
        await self._api.editors.note_unused_mcp_servers(stored.session_id)
        return await session.first_options()

    def _open(self, stored: p.Session, mcp_servers: dict[str, p.McpServer], request: Request) -> OpenSession:
        assert self._client
        self._forget(stored.session_id)
        self._api.editors.add_mcp_servers(stored.session_id, mcp_servers)
        if stored.agent_id not in self._pickers:
            self._pickers[stored.agent_id] = ModelPicker(self._editor, stored.agent_id)
        session = OpenSession(self._editor, stored, self._pickers[stored.agent_id], self._client)
        self._editor.listeners[session.id] = self._sessions[session.id] = session
        # A client drops the updates of a session that it has not been given yet.
        request.until_replied.enter_context(self._api.feeds.paused(session.id))
        request.until_replied.callback(self._connection.tasks.start_soon, session.send_present_state)
        return session

    def _forget(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            session.close()
            del self._editor.listeners[session_id]
            self._api.editors.remove_mcp_servers(session_id)

    def _session(self, params: requests.OneSession) -> OpenSession:
        if session := self._sessions.get(params.session_id):
            return session
        raise p.HostlerError("not_found", f"Session {params.session_id:.100} is not open. Call session/load first.")

    async def _list(self, params: requests.ListSessions, request: Request) -> Json:
        page = await self._api.editors.sessions(params.cwd, self._settings, params.cursor)
        sessions = [
            {
                "sessionId": session.session_id,
                "cwd": params.cwd or session.workspace,
                "title": session.title,
                "updatedAt": session.updated_at,
            }
            for session in page.sessions
        ]
        return {"sessions": sessions, "nextCursor": page.next_cursor}

    async def _prompt(self, params: requests.Prompt, request: Request) -> Json:
        end = await self._session(params).prompt([block.native() for block in params.prompt])
        if end.error and end.error.kind == "max_turns":
            return {"stopReason": "max_turn_requests"}
        if end.error:
            # Not ACP's code for a missing login: a client would hide the message and offer our empty `authMethods`.
            raise RpcError(errors.INTERNAL_ERROR, end.error.message, end.error.to_wire())
        result: Json = {"stopReason": "cancelled" if end.status == "interrupted" else "end_turn"}
        if usage := end.usage:
            result["usage"] = {
                "inputTokens": usage.input_tokens,
                "cachedReadTokens": usage.cached_input_tokens,
                "outputTokens": usage.output_tokens,
                "totalTokens": usage.input_tokens + usage.output_tokens,
            }
        return result

    async def _cancel(self, params: requests.OneSession, request: Request) -> None:
        await self._session(params).cancel()

    async def _set_config_option(self, params: requests.SetConfigOption, request: Request) -> Json:
        session = self._session(params)
        if params.config_id == "mode":
            await session.set_mode(params.value)
        else:
            await session.switch(params.value)
        return {"configOptions": session.config_options()}

    async def _set_mode(self, params: requests.SetMode, request: Request) -> Json:
        await self._session(params).set_mode(params.mode_id)
        return {}

    async def _close(self, params: requests.OneSession, request: Request) -> Json:
        session = p.SessionParams(session_id=self._session(params).id)
        self._forget(session.session_id)
        await self._api.events.unsubscribe(session)
        await self._api.sessions.stop(session)
        return {}

    async def _delete(self, params: requests.OneSession, request: Request) -> Json:
        try:
            await self._api.sessions.delete(p.SessionDeleteParams(session_id=params.session_id))
        except p.HostlerError as error:
            if error.data.type != "not_found":  # In ACP, deleting an unknown session succeeds.
                raise
        self._forget(params.session_id)
        return {}


def _handler(model: type[P], method: Callable[[P, Request], Awaitable[Any]]) -> Handler:
    async def handle(request: Request) -> Any:
        try:
            return await method(model.model_validate(request.params), request)
        except ValidationError as error:
            raise invalid_params_from(error, request.params) from None
        except p.HostlerError as error:
            raise rpc_error_from(error, _RESOURCE_NOT_FOUND if error.data.type == "not_found" else None) from None

    return handle
