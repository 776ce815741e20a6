"""hostler's own methods: one for each row of the method table, but for the handshake."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.context import preview
from hostler.rpc import RawJson
from hostler.rpc.dispatch import reply_sent
from hostler.sessions import catalog, intake
from hostler.sessions.files import read_announced
from hostler.sessions.undo import TurnChanges
from hostler.store import SessionRecord

from .connection import Connection
from .feeds import Feeds

_NOTHING = p.Empty()
_PAGE_BYTES = 4 * 1024 * 1024


class Native:
    def __init__(self, connection: Connection, notify: Callable[[str, Any], None]) -> None:
        """Its subscriptions go to `notify`, as fast as the client reads."""
        self._sessions = sessions = connection.sessions
        self._home = sessions.home
        self._agents = sessions.home.agents
        self._store = sessions.home.store
        self._supervisor = sessions.supervisor
        self._exit = connection.dispatcher.stop_reading
        self.feeds = Feeds(sessions.home, connection.tasks, notify, connection.has_room)
        connection.last_words.append(self.feeds.catch_up)

    async def call(self, method: p.Method[Any, Any], params: p.Model, session_id: str | None) -> Any:
        """The events of `session_id` wait for the reply."""
        if session_id:
            self._hold(session_id)
        try:
            return await getattr(self, method.attribute)(params)
        except (TypeError, ValueError, LookupError, AttributeError):
            self._store.database.check()
            raise

    def _hold(self, session_id: str) -> None:
        if (sent := reply_sent.get(None)) is not None:
            self.feeds.hold(session_id, sent)

    def _subscribe(self, session: SessionRecord, after_seq: int | None) -> int:
        last_seq = self.feeds.subscribe(session, after_seq)
        self._hold(session.session_id)
        return last_seq

    def _begin(self, session: SessionRecord) -> p.SessionResult:
        self._supervisor.want(session)
        self._subscribe(session, 0)
        return self._described(session.session_id)

    def _described(self, session_id: str) -> p.SessionResult:
        return p.SessionResult(session=self._home.describe(self._supervisor.current(session_id)))

    async def shutdown(self, params: p.Empty) -> p.Empty:
        self._exit()
        return _NOTHING

    async def provider_list(self, params: p.ProviderListParams) -> p.ProviderListResult:
        return p.ProviderListResult(providers=await catalog.list_providers(self._home, params.agent_id))

    async def provider_models(self, params: p.ProviderModelsParams) -> p.ProviderModelsResult:
        return p.ProviderModelsResult(models=await catalog.list_models(self._home, params.provider, params.agent_id))

    async def agent_create(self, params: p.ConfigParams) -> p.AgentResult:
        return p.AgentResult(agent=self._agents.create(params.config))

    async def agent_list(self, params: p.Empty) -> p.AgentListResult:
        return p.AgentListResult(agents=self._agents.list())

    async def agent_delete(self, params: p.AgentParams) -> p.Empty:
        await self._sessions.delete_agent(params.agent_id)
        return _NOTHING

    async def agent_clone(self, params: p.AgentCloneParams) -> p.AgentResult:
        return p.AgentResult(agent=self._agents.clone(params.agent_id, params.patch))

    async def config_read(self, params: p.AgentParams) -> p.AgentResult:
        return p.AgentResult(agent=self._agents.read(params.agent_id))

    async def config_update(self, params: p.ConfigUpdateParams) -> p.AgentResult:
        return p.AgentResult(agent=self._agents.update(params.agent_id, params.patch))

    async def config_validate(self, params: p.ConfigParams) -> p.ConfigValidateResult:
        return p.ConfigValidateResult(problems=self._agents.validate(params.config))

    async def config_import(self, params: p.ConfigImportParams) -> p.ConfigImportResult:
        return self._agents.import_file(Path(params.path))

    async def config_export(self, params: p.ConfigExportParams) -> p.ConfigExportResult:
        return p.ConfigExportResult(state=self._agents.export(params.agent_ids))

    async def context_preview(self, params: p.AgentParams) -> p.ContextPreviewResult:
        agent = self._agents.read(params.agent_id)
        return preview(self._home.path, agent, self._agents.resolve(agent.config, None).provider)

    async def session_spawn(self, params: p.SessionSpawnParams) -> p.SessionResult:
        return self._begin(self._sessions.spawn(params))

    async def session_fork(self, params: p.SessionForkParams) -> p.SessionResult:
        return self._begin(self._sessions.fork(params))

    async def session_resume(self, params: p.SessionResumeParams) -> p.SessionReadResult:
        session = self._supervisor.current(params.session_id)
        self._subscribe(session, params.after_seq)
        self._supervisor.want(session)
        return self._sessions.read(params.session_id)

    async def session_read(self, params: p.SessionParams) -> p.SessionReadResult:
        return self._sessions.read(params.session_id)

    async def session_rename(self, params: p.SessionRenameParams) -> p.SessionResult:
        self._sessions.rename(params.session_id, params.title)
        return self._described(params.session_id)

    async def session_list(self, params: p.SessionListParams) -> p.SessionListResult:
        return self._sessions.page(params)

    async def session_switch(self, params: p.SessionSwitchParams) -> p.SessionResult:
        await self._supervisor.let_turn_begin(params.session_id)
        self._sessions.switch(params)
        return self._described(params.session_id)

    async def session_stop(self, params: p.SessionParams) -> p.Empty:
        await self._sessions.stop(params.session_id)
        return _NOTHING

    async def session_delete(self, params: p.SessionParams) -> p.Empty:
        await self._sessions.delete(params.session_id)
        self.feeds.unsubscribe(params.session_id)
        return _NOTHING

    async def session_launch(self, params: p.SessionParams) -> p.SessionLaunchResult:
        return await self._sessions.launch(params.session_id)

    async def turn_start(self, params: p.TurnStartParams) -> p.TurnStartResult:
        session = self._prompted(params, params.idempotency_key)
        return p.TurnStartResult(turn_id=intake.queue(self._store, session, params.input, params.idempotency_key))

    async def turn_steer(self, params: p.TurnSteerParams) -> p.TurnSteerResult:
        await self._supervisor.let_turn_begin(params.session_id)
        return intake.steer(self._store, self._prompted(params), params.input)

    def _prompted(self, params: p.TurnSteerParams, key: str | None = None) -> SessionRecord:
        """All that can fail comes before the prompt is stored, so one that is refused never runs."""
        session = self._supervisor.current(params.session_id)
        if key is None or not self._store.turns.with_key(session, key):
            self._sessions.check_input(session, params.input)
        self._store.reserve.keep()
        self._subscribe(session, None)
        self._supervisor.want(session)
        return session

    async def turn_interrupt(self, params: p.TurnInterruptParams) -> p.Empty:
        intake.interrupt(self._store, self._supervisor.current(params.session_id), params.turn_id)
        return _NOTHING

    async def turn_diff(self, params: p.TurnParams) -> p.TurnDiffResult:
        return p.TurnDiffResult(changes=await self._changes(params).diff())

    async def turn_file(self, params: p.TurnFileParams) -> p.TurnFileResult:
        return await self._changes(params).file(params.path)

    async def turn_revert(self, params: p.TurnParams) -> p.TurnRevertResult:
        await self._supervisor.let_turn_begin(params.session_id)
        return p.TurnRevertResult(paths=await self._changes(params).revert())

    def _changes(self, params: p.TurnParams) -> TurnChanges:
        self._supervisor.reap()
        return TurnChanges(self._home, self._store.sessions.get(params.session_id), params.turn_id)

    async def approval_respond(self, params: p.ApprovalRespondParams) -> p.Empty:
        intake.answer(self._store, self._supervisor.current(params.session_id), params)
        return _NOTHING

    async def events_subscribe(self, params: p.EventsSubscribeParams) -> p.EventsSubscribeResult:
        session = self._supervisor.current(params.session_id)
        return p.EventsSubscribeResult(last_seq=self._subscribe(session, params.after_seq))

    async def events_unsubscribe(self, params: p.SessionParams) -> p.Empty:
        self.feeds.unsubscribe(self._store.sessions.get(params.session_id).session_id)
        return _NOTHING

    async def events_read(self, params: p.EventsReadParams) -> RawJson:
        session = self._supervisor.current(params.session_id)
        page = self._store.mailbox.page(
            session.key,
            after=params.after_seq,
            before=params.before_seq,
            limit=min(params.limit or 1000, 10_000),
            size=_PAGE_BYTES,
            deltas=params.deltas is not False,
        )
        events = ",".join(entry.to_json(session.session_id) for entry in page.entries)
        return RawJson(f'{{"events":[{events}],"has_more":{"true" if page.has_more else "false"}}}')

    async def file_read(self, params: p.FileReadParams) -> p.FileReadResult:
        return read_announced(self._home, self._store.sessions.get(params.session_id), params.path)
