"""The life of sessions: beginning, moving, copying and ending them."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p
from hostler.rpc.codec import to_bytes
from hostler.sdk import ProviderError
from hostler.store import MAX_SEQ, Command, SessionRecord

from .bounds import MAX_EVENT_BYTES
from .exchanges import archive_turn
from .fork import copy_history
from .home import Home
from .intake import title_of
from .launching import api_of, prepare
from .plans import Plan, current_plan, isolation_of, make_plan, override_of
from .prompts import prompt_of
from .supervisor import Supervisor
from .timeouts import Timeouts


class Sessions:
    def __init__(self, path: Path, tasks: trio.Nursery, timeouts: Timeouts) -> None:
        """Close its supervisor before `tasks` is cancelled, so that running turns end as interrupted."""
        self.home = home = Home(path, tasks, timeouts)
        self.supervisor = Supervisor(home)
        self._store = home.store
        self._agents = home.agents
        tasks.start_soon(home.store.follow_other_servers)
        tasks.start_soon(home.store.database.keep_synced)
        tasks.start_soon(self.supervisor.patrol)

    def spawn(self, params: p.SessionSpawnParams) -> SessionRecord:
        with self._store.atomic():
            parent = (
                self._store.sessions.get(params.parent_session_id) if params.parent_session_id is not None else None
            )
            agent = self._agent_for(params, parent)
            override = self._override(agent, params.override)
            inherited = None
            if parent:
                parents_agent = self._agents.read(parent.agent_id)
                sandbox = isolation_of(parents_agent.config, parent.isolation)
                inherited = sandbox.to_json() if sandbox else None
                if not _names_provider(params.override) and not _names_provider(params.config):
                    choice = _choice_of(current_plan(self.home, parent))
                    own = {name: one for name, one in dict[str, Any](params.override or {}).items() if one is not None}
                    override = self._override(agent, choice.to_wire() | own)
            plan = make_plan(self.home, agent, override, inherited)
            if params.provider_session_id and not plan.provider.capabilities.resume:
                raise p.HostlerError("unsupported", f"{plan.provider.title} cannot resume a conversation.")
            lineage = {"parent_session_id": params.parent_session_id, "isolation": inherited}
            session = self._create(plan, override, continuation=params.provider_session_id, **lineage)
            self._agents.make_folder(agent.agent_id)
            return session

    def fork(self, params: p.SessionForkParams) -> SessionRecord:
        source = self.supervisor.current(params.session_id)
        agent = self._agents.read(source.agent_id)
        override = self._override(agent, params.override) or override_of(source)
        plan = make_plan(self.home, agent, override, source.isolation)
        with self._store.atomic():
            fork = self._create(plan, override, isolation=source.isolation, title=source.title)
            copy_history(self._store, source, fork, plan, params.before_turn_id)
        # A handoff points to the archive for the turns that do not fit.
        for turn in reversed(list(self._store.turns.started_after(fork, 0))):
            if not turn.cleared:
                archive_turn(self._store, fork, turn.turn_id, agent)
        return fork

    def switch(self, params: p.SessionSwitchParams) -> None:
        with self._store.atomic():
            session = self._store.sessions.get(params.session_id)
            agent = self._agents.read(session.agent_id)
            override = self._override(agent, params.override)
            plan = make_plan(self.home, agent, override, session.isolation)
            plan.check()
            self._store.sessions.update(session, **_fields(plan, override), fallback=None, fallback_until=None)
            if (session.provider, session.model) != (plan.provider.name, plan.choice.model):
                notice = p.Notice(code="provider_switched", message=f"Going on with {plan.label}.")
                self._store.record(session, None, notice)
            slot = self._store.sessions.slot(session, plan.provider.name)
            if params.handoff is False:
                floor = self._store.mailbox.last_seq(session.key)
                self._store.sessions.update_slot(session, plan.provider.name, floor=floor)
            elif session.provider != plan.provider.name and not slot.seen:
                self._store.sessions.update_slot(session, plan.provider.name, floor=0)
            self._store.mailbox.post(session.key, Command("switch"))

    def rename(self, session_id: str, title: str | None) -> None:
        session = self._store.sessions.get(session_id)
        if not (title := (title or "").strip() or None):
            first = next(self._store.mailbox.entries(session.key, 1, MAX_SEQ, ["user_message"]), None)
            title = title_of(first.event.input) if first else None
        self._store.sessions.update(session, title=title)

    def read(self, session_id: str) -> p.SessionReadResult:
        session = self.supervisor.current(session_id)
        pending = [self._store.entry(session, one.seq).event for one in self._store.approvals.pending(session)]
        return p.SessionReadResult(session=self.home.describe(session), pending_approvals=pending)

    def page(self, params: p.SessionListParams) -> p.SessionListResult:
        if params.cursor is not None and not (params.cursor.isdecimal() and len(params.cursor) < 18):
            raise p.HostlerError("not_found", "That cursor is not one that session/list gave.")
        if params.agent_id is not None:
            self._agents.read(params.agent_id)
        self.supervisor.reap()
        limit = min(params.limit or 100, 1000)
        workspace = params.workspace and os.path.normpath(params.workspace)
        before = int(params.cursor) if params.cursor else None
        found = self._store.sessions.newest(limit + 1, before, agent_id=params.agent_id, workspace=workspace)
        next_cursor = str(found[limit - 1].key) if len(found) > limit else None
        return p.SessionListResult(sessions=list(map(self.home.describe, found[:limit])), next_cursor=next_cursor)

    def check_input(self, session: SessionRecord, input: list[p.Input]) -> None:
        prompt_of(input, current_plan(self.home, session), accepted=False)
        if len(to_bytes(p.UserMessage(input=input).to_json())) > MAX_EVENT_BYTES:
            raise p.HostlerError("too_large", f"As an event, the input would be over {MAX_EVENT_BYTES} bytes.")

    async def stop(self, session_id: str) -> None:
        async with self.supervisor.stopped(session_id):
            pass

    async def delete(self, session_id: str) -> None:
        async with self.supervisor.stopped(session_id) as session:
            with self._store.atomic():
                self._store.mailbox.erase(session.key)
                self._store.sessions.delete(session)
            shutil.rmtree(self.home.folder_of(session_id), ignore_errors=True)

    async def delete_agent(self, agent_id: str) -> None:
        self._agents.read(agent_id)
        self.supervisor.reap()
        while sessions := self._store.sessions.newest(agent_id=agent_id):
            for session in sessions:
                self._refuse_during_a_turn(session)
            for session in sessions:
                await self.delete(session.session_id)
        self._agents.delete(agent_id)

    async def launch(self, session_id: str) -> p.SessionLaunchResult:
        session = self.supervisor.current(session_id)
        plan = current_plan(self.home, session)
        provider = plan.provider
        if plan.isolation:
            raise p.HostlerError("unsupported", "An isolated session cannot be opened outside its sandbox.")
        if not provider.capabilities.terminal:
            raise p.HostlerError("unsupported", f"{provider.title} has no terminal UI.")
        self._refuse_during_a_turn(session)
        slot = self._store.sessions.slot(session, provider.name)
        if slot.standing == "new" or not slot.continuation:
            raise p.HostlerError("conflict", f"{provider.title} has no conversation here yet. Send a prompt first.")
        try:
            launch, _ = prepare(self.home, session, plan, slot, await api_of(plan))
            if launch.api and launch.api.key and launch.api.key_env not in launch.env:
                message = "The terminal takes a key only from endpoint.api_key_env, if that is not in unset_env."
                raise p.HostlerError("unsupported", message)
            terminal = provider.terminal(launch)
        except ProviderError as error:
            raise p.HostlerError("unsupported", str(error)) from None
        await self.stop(session_id)
        # A fork from the last checkpoint would leave out what is said in the terminal.
        turns = self._store.turns.started_after(session, 0)
        if last := next((turn for turn in turns if turn.provider == provider.name), None):
            self._store.turns.update(session, last.turn_id, checkpoint=None)
        env = {**(plan.agent.config.env or {}), **terminal.env}
        cwd = slot.cwd or session.workspace
        return p.SessionLaunchResult(argv=terminal.argv, env=env, unset_env=plan.agent.config.unset_env, cwd=cwd)

    def _refuse_during_a_turn(self, session: SessionRecord) -> None:
        if session.status != "stopped" and self._store.turns.unfinished(session):
            message = f"Session {session.session_id} is in a turn. Wait for it to end, or interrupt it."
            raise p.HostlerError("conflict", message)

    def _agent_for(self, params: p.SessionSpawnParams, parent: SessionRecord | None) -> p.Agent:
        if params.agent_id is not None and params.config is None:
            return self._agents.read(params.agent_id)
        if params.agent_id is None and params.config is not None:
            return self._agents.for_spawn(params.config)
        if params.agent_id is None and parent:
            return self._agents.read(parent.agent_id)
        raise p.HostlerError.invalid_config([p.Problem(path="", message="Give either agent_id or config.")])

    def _override(self, agent: p.Agent, raw: object) -> p.ProviderChoice | None:
        return None if raw is None else self._agents.check_override(agent.config, raw)

    def _create(self, plan: Plan, override: p.ProviderChoice | None, **fields: Any) -> SessionRecord:
        plan.check()
        return self._store.sessions.create(agent_id=plan.agent.agent_id, **_fields(plan, override), **fields)


def _fields(plan: Plan, override: p.ProviderChoice | None) -> dict[str, Any]:
    return {
        "workspace": str(plan.workspace),
        "provider": plan.provider.name,
        "model": plan.choice.model,
        "override": override and override.model_dump_json(exclude_none=True),
    }


def _names_provider(raw: object) -> bool:
    return isinstance(raw, dict) and bool(raw.get("provider"))


def _choice_of(plan: Plan) -> p.ProviderChoice:
    choice = plan.choice
    return p.ProviderChoice(
        provider=choice.provider.name,
        model=choice.model,
        effort=choice.effort,
        custom_args=shlex.join(choice.custom_args) or None,
        endpoint=choice.endpoint,
        provider_config=choice.config.model_dump(mode="json", exclude_none=True),
    )
