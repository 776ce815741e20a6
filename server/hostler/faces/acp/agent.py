"""ACP's methods."""

from collections.abc import Awaitable, Callable
from typing import Any

import trio
from pydantic import ValidationError

from hostler import __version__
from hostler import protocol as p
from hostler.rpc import RpcError, errors
from hostler.rpc.dispatch import Handler, reply_sent

from ..editor import Editor, Json, check_folder
from ..refusals import misshapen, refusal
from . import requests
from .models import Picker
from .thread import Thread

_AUTH_REQUIRED = -32000
_RESOURCE_NOT_FOUND = -32002
_PICKER_SECONDS = 0.5
_CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "delete": {}},
}


class Agent:
    def __init__(self, editor: Editor, settings: Json) -> None:
        self._connection = connection = editor.connection
        self._editor = editor
        self._native = editor.native
        self._settings = settings
        self._threads: dict[str, Thread] = {}
        self._pickers: dict[str, Picker] = {}
        self._initialized = False
        self._shows_notices = False
        connection.dispatcher.gate = self._gate
        connection.tasks.start_soon(self._release_at_exit)

    def handlers(self) -> dict[str, Handler]:
        return {
            "initialize": _handler(requests.Initialize, self._initialize),
            "session/new": _handler(requests.NewSession, self._new),
            "session/load": _handler(requests.LoadSession, lambda params: self._load(params, replay=True)),
            "session/resume": _handler(requests.LoadSession, lambda params: self._load(params, replay=False)),
            "session/list": _handler(requests.ListSessions, self._list),
            "session/prompt": _handler(requests.Prompt, self._prompt),
            "session/cancel": _handler(requests.OneSession, self._cancel),
            "session/set_config_option": _handler(requests.SetConfigOption, self._set_config_option),
            "session/close": _handler(requests.OneSession, self._close),
            "session/delete": _handler(requests.OneSession, self._delete),
        }

    def _gate(self, method: str) -> RpcError | None:
        if self._initialized or method == "initialize":
            return None
        return RpcError(errors.INVALID_REQUEST, "Call initialize first.")

    async def _release_at_exit(self) -> None:
        await self._connection.turns_ended.wait()
        for thread in self._threads.values():
            thread.release()

    async def _initialize(self, params: requests.Initialize) -> Json:
        self._initialized = True
        match params.client_capabilities:
            case {"session": {"notices": dict()}}:
                self._shows_notices = True
        return {
            "protocolVersion": 1,
            "agentInfo": {"name": "hostler", "version": __version__},
            "agentCapabilities": _CAPABILITIES,
            "authMethods": [],
        }

    async def _new(self, params: requests.NewSession) -> Json:
        servers = self._mcp_servers(params)
        session = await self._editor.spawn(params.cwd, self._settings)
        thread = self._open(session, servers)
        return {"sessionId": thread.id, **await self._opened(thread, session)}

    async def _load(self, params: requests.LoadSession, replay: bool) -> Json:
        session = (await self._editor.read(params.session_id)).session
        check_folder(params.cwd, session.workspace)
        servers = self._mcp_servers(params)
        await self._native.events.unsubscribe(p.SessionParams(session_id=session.session_id))
        thread = self._open(session, servers)
        await thread.catch_up(replay=replay)
        return await self._opened(thread, session)

    def _mcp_servers(self, params: requests.NewSession) -> dict[str, p.McpServer]:
        servers = params.native_mcp_servers()
        config = {"workspace": params.cwd, "mcp_servers": {name: each.to_wire() for name, each in servers.items()}}
        problems = self._editor.host.agents.validate(config) if servers else []
        if problems := [problem for problem in problems if problem.path.startswith("/mcp_servers")]:
            raise p.HostlerError.invalid_config(problems)
        return servers

    def _open(self, session: p.Session, mcp_servers: dict[str, p.McpServer]) -> Thread:
        self._forget(session.session_id)
        self._editor.host.specs.client_mcp_servers[session.session_id] = mcp_servers
        if session.agent_id not in self._pickers:
            self._pickers[session.agent_id] = Picker(self._editor, session.agent_id)
        thread = Thread(self._editor, session, self._pickers[session.agent_id], self._shows_notices)
        self._editor.listeners[thread.id] = self._threads[thread.id] = thread
        return thread

    async def _opened(self, thread: Thread, session: p.Session) -> Json:
        with trio.move_on_after(_PICKER_SECONDS):
            await self._pickers[session.agent_id].complete.wait()
        self._connection.tasks.start_soon(thread.greet, reply_sent.get())
        return {"configOptions": thread.config_options()}

    def _forget(self, session_id: str) -> None:
        if thread := self._threads.pop(session_id, None):
            thread.close()
            del self._editor.listeners[session_id], self._editor.host.specs.client_mcp_servers[session_id]

    def _thread(self, params: requests.OneSession) -> Thread:
        if thread := self._threads.get(params.session_id):
            return thread
        raise p.HostlerError("not_found", f"Session {params.session_id:.100} is not open. Call session/load first.")

    async def _list(self, params: requests.ListSessions) -> Json:
        page = await self._editor.sessions(params.cwd, self._settings, params.cursor)
        sessions = [
            {
                "sessionId": one.session_id,
                "cwd": params.cwd or one.workspace,
                "title": one.title,
                "updatedAt": one.updated_at,
            }
            for one in page.sessions
        ]
        return {"sessions": sessions, "nextCursor": page.next_cursor}

    async def _prompt(self, params: requests.Prompt) -> Json:
        # The native methods keep a turn's events back until the reply, which here comes after them.
        reply_sent.set(at_once := trio.Event())
        at_once.set()
        end = await self._thread(params).prompt([block.native() for block in params.prompt])
        if end.error and end.error.kind == "max_turns":
            return {"stopReason": "max_turn_requests"}
        if end.error:
            code = _AUTH_REQUIRED if end.error.kind == "auth" else errors.INTERNAL_ERROR
            raise RpcError(code, end.error.message, end.error.to_wire())
        result: Json = {"stopReason": "cancelled" if end.status == "interrupted" else "end_turn"}
        if usage := end.usage:
            result["usage"] = {
                "inputTokens": usage.input_tokens,
                "cachedReadTokens": usage.cached_input_tokens,
                "outputTokens": usage.output_tokens,
                "totalTokens": usage.input_tokens + usage.output_tokens,
            }
        return result

    async def _cancel(self, params: requests.OneSession) -> None:
        await self._thread(params).cancel()

    async def _set_config_option(self, params: requests.SetConfigOption) -> Json:
        thread = self._thread(params)
        await self._editor.switch(thread.id, params.value)
        return {"configOptions": thread.config_options()}

    async def _close(self, params: requests.OneSession) -> Json:
        session = p.SessionParams(session_id=self._thread(params).id)
        self._forget(session.session_id)
        await self._native.events.unsubscribe(session)
        await self._native.sessions.stop(session)
        return {}

    async def _delete(self, params: requests.OneSession) -> Json:
        await self._native.sessions.delete(p.SessionParams(session_id=params.session_id))
        self._forget(params.session_id)
        return {}


def _handler(model: type[requests.Request], method: Callable[[Any], Awaitable[Any]]) -> Handler:
    async def handle(raw: Json) -> Any:
        try:
            return await method(model.model_validate(raw))
        except ValidationError as error:
            raise misshapen(error, raw) from None
        except p.HostlerError as error:
            raise refusal(error, _RESOURCE_NOT_FOUND if error.data.type == "not_found" else None) from None

    return handle
