"""From the agent's answer to `initialize` to a session that has the wanted mode, model and effort."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hostler import protocol as p
from hostler.sdk import ContinuationLost, Host, Launch, Peer, ProviderError, RpcError, Starting, ignored

from .dialects import Dialect
from .failures import AUTH_REQUIRED, failure, says_lost
from .frames import Hello, Json, SessionPage, SessionState, read
from .offer import has, resume_method, selector, session_params


@dataclass(frozen=True)
class Session:
    id: str
    model: str | None
    takes_effort: bool
    models: list[str]
    efforts: list[str]


@dataclass(frozen=True)
class Handshake:
    peer: Peer
    launch: Launch[Any]
    host: Host
    hello: Hello
    dialect: Dialect

    async def open_session(self, choices: Mapping[str, str | None], own_mcp_servers: Sequence[str]) -> Session:
        """`own_mcp_servers` are those in the agent's own settings. Raises RpcError if the agent refuses."""
        params, notices = session_params(self.hello, self.launch, self.dialect)
        if self.dialect.session_meta:
            params["_meta"] = self.dialect.session_meta
        servers = [*(server["name"] for server in params["mcpServers"]), *own_mcp_servers]
        self.host.emit(Starting(_slow_part(list(dict.fromkeys(servers)))))
        try:
            state = await self._open(params)
        except RpcError as error:
            if error.code != AUTH_REQUIRED or not await self._log_in_with_key():
                raise
            state = await self._open(params)
        self.host.emit(*notices)

        mode = choices.get("mode") or self._asking_mode(state)
        for noun, value in {**choices, "mode": mode}.items():
            if value:
                state = await self._choose(state, noun, value)
        models = selector(state, "model")
        model = (choices.get("model") or models.current) if models else None
        efforts = selector(state, "effort")
        model_names, effort_names = (each.values if each else [] for each in (models, efforts))
        return Session(state.session_id, model or None, efforts is not None, model_names, effort_names)

    async def _open(self, params: Json) -> SessionState:
        # All ACP agents share one continuation, and the config may name another agent by now.
        owner, name = self.launch.scratch / "agent", ascii(self.hello.name)
        if session_id := self.launch.resume:
            if owner.exists() and owner.read_text(encoding="utf-8") != name:
                raise ContinuationLost("The conversation began with another ACP agent.")
            state = await self._resume(session_id, params)
            return state.model_copy(update={"session_id": session_id})
        state = read(SessionState, await self.peer.request("session/new", params))
        if not state.session_id:
            raise ProviderError("protocol", "The agent's answer to session/new has no sessionId.")
        owner.write_text(name, encoding="utf-8")
        return state

    async def _log_in_with_key(self) -> bool:
        """Only a method that we know is called. Another may open a browser, or delete a login, as Gemini's does."""
        login = self.dialect.key_login
        if login is None or login.method not in (method.id for method in self.hello.auth_methods):
            return False
        variable = next((name for name in login.variables if self.launch.env.get(name)), None)
        if variable is None:
            return False
        try:
            await self.peer.request("authenticate", {"methodId": login.method})
        finally:
            # An isolated agent's home is the session's own, and the agent may have put symlinks there.
            is_forgotten = not self.launch.isolated and login.forget(self.launch, self.launch.env[variable])
        saved = "" if is_forgotten else " It has saved that key as its login."
        message = f"The agent has no login of its own, so it uses {variable}.{saved}"
        self.host.emit(p.Notice(code="logged_in", message=message))
        return True

    async def _resume(self, session_id: str, params: Json) -> SessionState:
        method = resume_method(self.hello)
        if method is None:
            raise ContinuationLost("This agent cannot resume a conversation.")
        try:
            return read(SessionState, await self.peer.request(method, {"sessionId": session_id, **params}))
        except RpcError as error:
            if error.code == AUTH_REQUIRED:
                raise
            if says_lost(error) or await self._is_unlisted(session_id):
                raise ContinuationLost("The agent no longer has the conversation.", session_id) from None
            if (failed := failure(error).error).kind != "other":
                raise
            message = f"The agent could not resume: {failed.message.rstrip('.')}. If this lasts, /clear starts afresh."
            raise ProviderError("other", message) from None

    async def _is_unlisted(self, session_id: str) -> bool:
        """Tells a lost session from a passing failure, for an agent such as OpenCode whose error does not."""
        if not has(self.hello.lists):
            return False
        params = {"cwd": str(self.launch.workspace)}
        with suppress(RpcError):
            while True:
                page = read(SessionPage, await self.peer.request("session/list", params))
                if any(each.session_id == session_id for each in page.sessions):
                    return False
                if not page.next_cursor:
                    return True
                params = params | {"cursor": page.next_cursor}
        return False

    def _asking_mode(self, state: SessionState) -> str | None:
        """Some agents let a model approve by default. That needs the user's choice, so they are made to ask."""
        modes = selector(state, "mode")
        if modes is None or (asking := self.dialect.asking_modes.get(modes.current)) is None:
            return None
        message = (
            f"The agent is in its {asking} mode, because in {modes.current} a model would approve its actions. "
            "Set provider_config.mode to choose."
        )
        self.host.emit(p.Notice(code="mode_changed", message=message))
        return asking

    async def _choose(self, state: SessionState, noun: str, value: str) -> SessionState:
        found = selector(state, noun)
        if found is None and noun == "mode":
            raise ProviderError("other", f"This agent has no modes, so it cannot be put in mode {value!r}.")
        if found is None or (noun == "effort" and value not in found.values):
            self.host.emit(ignored(f"{noun} is ignored: this agent offers no such {noun} as {value!r}."))
            return state
        if value == found.current:
            return state
        method, params = found.request(value)
        answer = read(SessionState, await self.peer.request(method, {"sessionId": state.session_id, **params}))
        # One choice can change what the next offers: the efforts depend on the model.
        return state.model_copy(update={"config_options": answer.config_options or state.config_options})


def _slow_part(mcp_servers: list[str]) -> str:
    """Agents connect to their MCP servers while a session opens, and do not say which one is slow."""
    if not mcp_servers:
        return "the agent's session"
    return f"the MCP server {' or '.join(mcp_servers)}"
