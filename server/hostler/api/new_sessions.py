"""Spawning and forking sessions."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import trio

from hostler import protocol as p
from hostler.agents import Agents, Choice
from hostler.agents.session_settings import away_from, inherited, merged, permissions_of
from hostler.engine.supervisor import Supervisor
from hostler.engine.worktrees import Worktrees
from hostler.history.archive import archive_turn
from hostler.history.fork import fork_session
from hostler.history.reserve import reserved
from hostler.launch.spec import LaunchSpec, LaunchSpecs, isolation_of
from hostler.store import SessionRecord, Store

from .adoption import AdoptionApi
from .feeds import Feeds
from .session_settings import SettingsChecker


class _FolderTakenError(Exception):
    """Another spawn, perhaps in another server, has made the folder's own agent since this one looked."""


class NewSessionsApi:
    def __init__(
        self,
        store: Store,
        agents: Agents,
        specs: LaunchSpecs,
        settings: SettingsChecker,
        supervisor: Supervisor,
        adoption: AdoptionApi,
        worktrees: Worktrees,
        feeds: Feeds,
    ) -> None:
        self._store = store
        self._agents = agents
        self._specs = specs
        self._settings = settings
        self._supervisor = supervisor
        self._adoption = adoption
        self._worktrees = worktrees
        self._feeds = feeds

    async def spawn(self, params: p.SessionSpawnParams) -> p.SessionResult:
        if params.workspace is not None and params.agent_id is None and params.config is None:
            with suppress(_FolderTakenError):
                return await self._spawn(await self._agents.spawn_in_folder(params.workspace, params), in_folder=True)
            params = await self._agents.spawn_in_folder(params.workspace, params)
        return await self._spawn(params)

    async def _spawn(self, params: p.SessionSpawnParams, *, in_folder: bool = False) -> p.SessionResult:
        """With `in_folder`, an agent that the spawn makes must become its folder's own."""
        parent = None if params.parent_session_id is None else self._store.sessions.get(params.parent_session_id)
        agent = self._agent_for(params, parent)
        spec = self._specs.make(agent, await self._draft(params, agent, parent))
        await spec.check()
        store_agent = partial(self._stored, agent, params, in_folder=in_folder)
        if params.provider_session_id:
            return await self._begin(await self._adoption.adopt(spec, _placed(spec), params, store_agent))
        if params.worktree:
            return await self._begin(await self._add_with_worktree(spec, parent, store_agent))
        async with self._store.transaction():
            if parent and spec.session.worktree:
                self._store.sessions.get(parent.session_id)  # Its worktree may have gone with it during the check.
            agent = store_agent()
            session = self._store.sessions.add(replace(_placed(spec), agent_id=agent.agent_id))
            self._agents.make_folder(agent.agent_id)
        return await self._begin(session)

    async def _add_with_worktree(
        self, spec: LaunchSpec, parent: SessionRecord | None, store_agent: Callable[[], p.Agent]
    ) -> SessionRecord:
        async with self._store.transaction():  # The set-up command runs as the agent, so that comes first.
            agent = store_agent()
            self._agents.make_folder(agent.agent_id)
        async with reserved(self._store, replace(spec.session, agent_id=agent.agent_id)) as draft:
            source = parent if draft.worktree else None
            spec, notices = await self._worktrees.create(self._specs.make(agent, draft), source)
            async with self._store.transaction():
                self._agents.read(agent.agent_id)
                session = self._store.sessions.add(_placed(spec))
                self._store.record(session, None, *notices)
        return session

    def _stored(self, agent: p.Agent, params: p.SessionSpawnParams, *, in_folder: bool) -> p.Agent:
        """Needs a transaction. An agent may have been deleted since it was read."""
        if params.config is None:
            return self._agents.read(agent.agent_id)
        agent = self._agents.for_spawn(params.config)
        if in_folder and not agent.is_folder_agent:
            raise _FolderTakenError
        return agent

    async def fork(self, params: p.SessionForkParams) -> p.SessionResult:
        source = await self._supervisor.current(params.session_id)
        await self._supervisor.catch_up.now(source.session_id)
        agent = self._agents.read(source.agent_id)
        override = source.override
        if params.override is not None:
            override = self._agents.switch_override(agent.config, source, params.override)
        draft = SessionRecord(
            agent_id=source.agent_id,
            workspace=source.workspace,
            worktree=source.worktree,
            override=override,
            isolation=source.isolation,
            state_id=source.state_id,
            title=source.title,
            permissions=source.permissions,
            added_rules=source.added_rules,
            limits=source.limits,
            tools=source.tools,
            tools_client_id=source.tools_client_id,
            detached=source.detached,
        )
        spec = self._specs.make(agent, draft)
        await spec.check()
        async with reserved(self._store, draft) as draft:
            spec, notices = replace(spec, session=draft), list[p.Notice]()
            if params.worktree:
                spec, notices = await self._worktrees.create(spec, source if source.worktree else None)
            fork = await fork_session(self._store, source, _placed(spec), spec, params.before_turn_id)
        if notices:
            async with self._store.transaction():
                self._store.record(fork, None, *notices)
        # A handoff points to the archive for the turns that do not fit.
        turns = self._store.turns.started_after(fork, 0)
        for turn in reversed([turn for turn in turns if not (turn.cleared or turn.is_apply)]):
            archive_turn(self._store, fork, turn.turn_id, agent)
            await trio.lowlevel.checkpoint()
        return await self._begin(fork)

    async def _begin(self, session: SessionRecord) -> p.SessionResult:
        await self._supervisor.ensure_running(session)
        session = await self._supervisor.current(session.session_id)
        # After the last await, so that the caller has the session's id before any of its events.
        self._feeds.subscribe(session, 0)
        return p.SessionResult(session=self._agents.describe(session))

    def _agent_for(self, params: p.SessionSpawnParams, parent: SessionRecord | None) -> p.Agent:
        match params.agent_id, params.config, params.workspace:
            case str(agent_id), None, None:
                return self._agents.read(agent_id)
            case None, None, None if parent:
                return self._agents.read(parent.agent_id)
            case None, config, None if config is not None:
                return self._agents.draft(config)
        raise p.HostlerError.invalid_config([p.Problem(path="", message="Give either agent_id, config or workspace.")])

    async def _draft(self, params: p.SessionSpawnParams, agent: p.Agent, parent: SessionRecord | None) -> SessionRecord:
        """A new session's own settings, and what it inherits."""
        draft = SessionRecord(agent_id=agent.agent_id, override=self._override(params, agent, parent))
        from_parent = None
        if parent:
            config = self._agents.read(parent.agent_id).config
            if parent.agent_id == agent.agent_id:
                from_parent = parent.permissions  # A copy of the agent's would hide a later change to them.
                draft = replace(draft, added_rules=parent.added_rules)
            else:
                from_parent = inherited(permissions_of(config, parent), agent.config.permissions)
            if config.workspace != agent.config.workspace:
                from_parent = away_from(config.workspace, from_parent)
            isolation = isolation_of(config, parent.isolation)
            draft = replace(draft, parent_session_id=parent.session_id, isolation=isolation)
            if parent.worktree and config.workspace == agent.config.workspace:
                draft = replace(draft, workspace=parent.workspace, worktree=parent.worktree)
        settings = {
            "permissions": params.permissions,
            "limits": params.limits,
            "tools": params.tools,
            "detached": params.detached,
        }
        if isinstance(params.permissions, dict) and "allow" in params.permissions:
            draft = replace(draft, added_rules=None)
        under = merged(agent.config.permissions, from_parent)
        draft = await self._settings.applied(draft, settings, has_mode=bool(under and under.mode))
        return replace(draft, permissions=merged(from_parent, draft.permissions)) if from_parent else draft

    def _override(
        self, params: p.SessionSpawnParams, agent: p.Agent, parent: SessionRecord | None
    ) -> p.ProviderChoice | None:
        raw: Any = {} if params.override is None else params.override
        if isinstance(raw, dict):
            raw = raw | p.ProviderChoice(model=params.model, effort=params.effort).to_wire()
            if parent and not _names_provider(raw) and not _names_provider(params.config):
                own = {name: value for name, value in raw.items() if value is not None}
                raw = _as_override(self._specs.current(parent).choice).to_wire() | own
        return self._agents.check_override(agent.config, raw)


def _placed(spec: LaunchSpec) -> SessionRecord:
    return replace(
        spec.session, workspace=str(spec.real_workspace), provider=spec.provider.name, model=spec.choice.model
    )


def _names_provider(raw: object) -> bool:
    return isinstance(raw, dict) and bool(raw.get("provider"))


def _as_override(choice: Choice) -> p.ProviderChoice:
    return p.ProviderChoice(
        provider=choice.provider.name,
        model=choice.model,
        effort=choice.effort,
        custom_args=shlex.join(choice.custom_args) or None,
        endpoint=choice.endpoint,
        provider_config=choice.config.model_dump(mode="json", exclude_none=True),
    )
