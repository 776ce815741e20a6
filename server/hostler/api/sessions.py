"""The life of sessions: reading, changing and ending them. `new_sessions.py` begins them."""

from dataclasses import replace
from typing import Any

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.agents.patch import merge_patch
from hostler.engine.commands import answer, title_of
from hostler.engine.supervisor import Supervisor
from hostler.engine.worktrees import Worktrees
from hostler.history import transitions
from hostler.history.purge import Purger
from hostler.launch.secrets import learn_config
from hostler.launch.spec import LaunchSpecs
from hostler.store import MAX_SEQ, Command, Orphan, SessionRecord, Store

from .feeds import Feeds
from .readable import readable_files
from .rules import add_rules
from .session_settings import SettingsChecker, may_replace_tools
from .session_status import status_of


class SessionsApi:
    def __init__(
        self,
        store: Store,
        agents: Agents,
        specs: LaunchSpecs,
        settings: SettingsChecker,
        supervisor: Supervisor,
        purger: Purger,
        worktrees: Worktrees,
        feeds: Feeds,
    ) -> None:
        self._store = store
        self._agents = agents
        self._specs = specs
        self._settings = settings
        self._supervisor = supervisor
        self._purger = purger
        self._worktrees = worktrees
        self._feeds = feeds

    async def switch(self, params: p.SessionSwitchParams) -> p.SessionResult:
        await self._supervisor.let_turn_begin(params.session_id)
        session = self._store.sessions.get(params.session_id)
        agent = self._agents.read(session.agent_id)
        override = (
            None if params.override is None else self._agents.switch_override(agent.config, session, params.override)
        )
        spec = self._specs.make(agent, replace(session, override=override))
        await spec.check()
        provider, model = spec.provider.name, spec.choice.model
        async with self._store.transaction():
            session = self._store.sessions.get(params.session_id)
            self._store.sessions.update(
                session,
                workspace=str(spec.real_workspace),
                provider=provider,
                model=model,
                override=override,
                fallback=None,
                fallback_until=None,
            )
            if (session.provider, session.model) != (provider, model):
                notice = p.Notice(code="provider_switched", message=f"Going on with {spec.label}.")
                self._store.record(session, None, notice)
            self._store.histories.apply(
                session,
                provider,
                transitions.switched_to,
                from_another=session.provider != provider,
                handoff=params.handoff is not False,
                last_seq=self._store.mailbox.last_seq(session.key),
            )
            self._store.mailbox.post(session.key, Command("switch"))
        return await self._described(params.session_id)

    async def update(self, params: p.SessionUpdateParams) -> p.SessionResult:
        was_live = (await self._supervisor.current(params.session_id)).status != "stopped"
        while not await self._try_to_patch(self._store.sessions.get(params.session_id), params.patch):
            pass
        session = self._store.sessions.get(params.session_id)
        if "detached" in params.patch and was_live and session.should_run:
            # A worker gets the environment of the server that asked for it.
            await self._supervisor.ensure_running(session)
        await self._store.database.sync()
        return await self._described(params.session_id)

    async def _try_to_patch(self, session: SessionRecord, patch: dict[str, Any]) -> bool:
        """False, with nothing written, if another window has changed what the patch was merged into."""
        agent = self._agents.read(session.agent_id)
        if unknown := patch.keys() - p.SessionSettings.model_fields.keys():
            problems = [p.Problem(path=p.pointer(name), message=f"Unknown field: {name}") for name in sorted(unknown)]
            raise p.HostlerError.invalid_config(problems)
        own = p.SessionSettings(permissions=session.permissions, limits=session.limits).to_wire()
        raw = {name: merge_patch(own.get(name), value) for name, value in patch.items()}
        under = agent.config.permissions
        new = await self._settings.applied(session, raw, has_mode=bool(under and under.mode))
        if choice := {name: patch[name] for name in ("model", "effort") if name in patch}:
            new = replace(
                new,
                override=self._agents.switch_override(agent.config, session, choice),
                fallback=None,
                fallback_until=None,
            )
        spec = self._specs.current(new)
        async with self._store.transaction():
            now = self._store.sessions.get(session.session_id)
            if (now.permissions, now.limits, now.override) != (session.permissions, session.limits, session.override):
                return False
            if choice:
                self._store.sessions.update(session, override=new.override, fallback=None, fallback_until=None)
                self._store.sessions.update(session, provider=spec.provider.name, model=spec.choice.model)
            if "permissions" in patch:
                self._store.sessions.update(session, permissions=new.permissions)
                if patch["permissions"] is None or "allow" in patch["permissions"]:
                    self._store.sessions.update(session, added_rules=None)
            if "limits" in patch:
                self._store.sessions.update(session, limits=new.limits)
            if "detached" in patch:
                self._store.sessions.update(session, detached=new.detached)
            if "tools" in patch and may_replace_tools(now, new):
                self._store.sessions.update(session, tools=new.tools, tools_client_id=new.tools_client_id)
            self._store.mailbox.post(session.key, Command("switch"))
        return True

    async def respond(self, params: p.ApprovalRespondParams) -> p.Empty:
        if params.add_rules and params.decision == "deny":
            raise p.HostlerError.invalid_config([p.Problem(path="/add_rules", message="Needs the decision allow")])
        session = await self._supervisor.current(params.session_id)
        async with self._store.transaction():
            request = answer(self._store, session, params)
            if params.add_rules:
                add_rules(self._store, self._agents, session, request, params.add_rules)
        return p.Empty()

    async def resume(self, params: p.SessionResumeParams) -> p.SessionReadResult:
        session = await self._supervisor.current(params.session_id)
        self._feeds.subscribe(session, params.after_seq)
        await self._supervisor.ensure_running(session)
        return await self.read(params)

    async def read(self, params: p.SessionParams) -> p.SessionReadResult:
        await self._supervisor.catch_up.if_stopped(params.session_id)
        session = await self._supervisor.current(params.session_id)
        approvals = self._store.approvals.pending(session)
        pending = [self._store.event(session, approval.seq, p.ApprovalRequested) for approval in approvals]
        open_calls = self._store.tool_calls.pending(session)
        calls = [self._store.event(session, call.seq, p.ToolRequested) for call in open_calls]
        described = self._agents.describe(session)
        return p.SessionReadResult(session=described, pending_approvals=pending, pending_tool_calls=calls or None)

    async def status(self, params: p.SessionParams) -> p.SessionStatusResult:
        return status_of(self._store, self._agents, self._store.sessions.get(params.session_id))

    async def readable(self, params: p.SessionReadableParams) -> p.SessionReadableResult:
        spec = self._specs.current(self._store.sessions.get(params.session_id))
        files = await trio.to_thread.run_sync(readable_files, spec, self._agents.providers(), params.paths)
        return p.SessionReadableResult(files=files)

    async def rename(self, params: p.SessionRenameParams) -> p.SessionResult:
        session = self._store.sessions.get(params.session_id)
        title = (params.title or "").strip() or None
        prompts = self._store.mailbox.entries(session.key, 1, MAX_SEQ, ["user_message"])
        if title is None and (first := next(prompts, None)):
            learn_config(self._agents.read(session.agent_id).config)
            title = title_of(self._store.prompt_masks.masked(first).event_as(p.UserMessage).input)
        async with self._store.transaction():
            self._store.sessions.update(session, title=title)
        return await self._described(params.session_id)

    async def stop(self, params: p.SessionParams) -> p.Empty:
        async with self._supervisor.stopped(params.session_id):
            return p.Empty()

    async def delete(self, params: p.SessionDeleteParams) -> p.Empty:
        if not params.discard:  # Also before the stop, so that a refusal interrupts no turn.
            await self._worktrees.refuse_if_unapplied(self._store.sessions.get(params.session_id))
        self._refuse_if_used(await self._supervisor.current(params.session_id), params.if_used_at)
        async with self._supervisor.stopped(params.session_id) as session:
            async with self._worktrees.leaving(session, discard=bool(params.discard)), self._store.transaction():
                # Another server can store a prompt until this transaction begins.
                self._refuse_if_used(self._store.sessions.get(params.session_id), params.if_used_at)
                self._store.sessions.delete(session)
            try:
                await self._purger.purge(Orphan.of(session))
            except p.HostlerError as error:
                message = f"The session is deleted, but some of it stays in the home until this is mended: {error}"
                raise p.HostlerError("storage", message) from None
            finally:
                self._feeds.unsubscribe(session.session_id)
        return p.Empty()

    async def delete_all_of(self, agent_id: str, *, discard: bool) -> None:
        await self._supervisor.recover_abandoned()
        while sessions := self._store.sessions.newest(agent_id=agent_id):
            for session in sessions:
                self.refuse_during_a_turn(session)
            leaving = {session.session_id for session in sessions}
            for session in () if discard else sessions:
                await self._worktrees.refuse_if_unapplied(session, leaving)
            for session in sessions:
                await self.delete(p.SessionDeleteParams(session_id=session.session_id, discard=discard))

    def refuse_during_a_turn(self, session: SessionRecord) -> None:
        if session.status != "stopped" and self._store.turns.unfinished(session):
            message = f"{session.label} is in a turn. Wait for it to end, or interrupt it."
            raise p.HostlerError("conflict", message, session_id=session.session_id)

    def _refuse_if_used(self, session: SessionRecord, used_at: str | None) -> None:
        if used_at is not None:
            self.refuse_during_a_turn(session)
            if session.used_at != used_at:
                message = f"{session.label} has been used meanwhile, so it is kept."
                raise p.HostlerError("conflict", message, session_id=session.session_id)

    async def _described(self, session_id: str) -> p.SessionResult:
        return p.SessionResult(session=self._agents.describe(await self._supervisor.current(session_id)))
