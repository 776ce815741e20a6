"""Taking over conversations that were begun elsewhere, with their earlier turns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler import sdk
from hostler.agents import Agents
from hostler.engine.commands import title_of
from hostler.engine.past_turns import PastTurns, Source
from hostler.engine.supervisor import Supervisor
from hostler.history.own_words import own_title
from hostler.launch.provider_status import asking, transcript_query
from hostler.launch.secrets import learn_config
from hostler.launch.spec import LaunchSpec, LaunchSpecs
from hostler.store import Command, ProviderHistory, SessionRecord, Store


class AdoptionApi:
    def __init__(self, store: Store, agents: Agents, specs: LaunchSpecs, supervisor: Supervisor) -> None:
        self._store = store
        self._agents = agents
        self._specs = specs
        self._supervisor = supervisor

    async def adopt(
        self, spec: LaunchSpec, draft: SessionRecord, params: p.SessionSpawnParams, store_agent: Callable[[], p.Agent]
    ) -> SessionRecord:
        """Stores `draft` with the conversation `provider_session_id`, unless a session already has that."""
        provider, continuation = spec.provider, params.provider_session_id or ""
        if not provider.capabilities.resume:
            raise p.HostlerError("unsupported", f"{provider.title} cannot resume a conversation.")
        if params.worktree:
            raise p.HostlerError("unsupported", "Adopt the conversation first, then fork it with a worktree.")
        is_held = self._store.histories.holder(provider.name, continuation)
        transcript = None if is_held else await _find(spec, continuation)
        continuation = transcript.id if transcript else continuation
        learn_config(spec.agent.config)
        async with self._store.transaction():
            agent = store_agent()
            draft = replace(draft, agent_id=agent.agent_id)
            if holder := self._store.histories.holder(provider.name, continuation):
                return self._adopted_again(self._store.sessions.get(holder), draft)
            title = title_of([p.TextInput(text=own_title(transcript.title))]) if transcript else None
            session = self._store.sessions.add(replace(draft, title=title or None))
            self._store.histories.put(session, provider.name, ProviderHistory(continuation, session.workspace, "known"))
            self._agents.make_folder(agent.agent_id)
        if transcript:
            await self._bring_past(session, spec, transcript)
        return session

    def _adopted_again(self, holder: SessionRecord, draft: SessionRecord) -> SessionRecord:
        has_switched = holder.provider != draft.provider
        settings = ["agent_id", "isolation", "permissions", "limits", *([] if has_switched else ["override"])]
        settings += ["tools"] if holder.required_tools or draft.required_tools else []
        if different := [name for name in settings if vars(holder)[name] != vars(draft)[name]]:
            what = {"agent_id": "another agent", "override": "another model or other options"}.get(different[0])
            message = f"{holder.label} already has that conversation, with {what or f'other {different[0]}'}."
            advice = "Resume or fork that session, or delete it first."
            raise p.HostlerError("conflict", f"{message} {advice}", session_id=holder.session_id)
        if draft.tools:
            self._store.sessions.update(holder, tools=draft.tools, tools_client_id=draft.tools_client_id)
        if draft.detached and not holder.detached:
            self._store.sessions.update(holder, detached=True)
            self._store.mailbox.post(holder.key, Command("switch"))
        return holder

    async def import_file(self, params: p.ConfigImportParams) -> p.ConfigImportResult:
        result = await self._agents.import_file(Path(params.path))
        for agent in result.agents:
            for session in self._store.sessions.newest(agent_id=agent.agent_id):
                # The agent stays imported if its conversation is not there. Its first turn looks again.
                with suppress(p.HostlerError):
                    spec = self._specs.current(session)
                    continuation = self._store.histories.get(session, spec.provider.name).continuation
                    if continuation and (transcript := await _find(spec, continuation)):
                        await self._bring_past(session, spec, transcript)
                async with self._store.transaction():
                    if self._store.sessions.get(session.session_id).title is None:
                        self._store.sessions.update(session, title="Conversation from Wardian")
        return result

    async def _bring_past(self, session: SessionRecord, spec: LaunchSpec, transcript: sdk.Transcript) -> None:
        query = _query(spec, transcript.workspace)
        async with self._supervisor.stopped(session.session_id):
            past = PastTurns(self._store, session, self._agents.read(session.agent_id))
            if notice := await past.add_from(Source(spec.provider, query, transcript.id)):
                async with self._store.transaction():
                    self._store.record(session, None, notice)


def _query(spec: LaunchSpec, workspace: Path) -> sdk.TranscriptQuery[Any]:
    # A child session is isolated even if its agent is not.
    config = spec.agent.config.model_copy(update={"isolation": spec.isolation})
    return transcript_query(spec.choice.config, config, workspace)


async def _find(spec: LaunchSpec, continuation: str) -> sdk.Transcript | None:
    """None if the provider cannot look, so that only its first start can tell."""
    provider = spec.provider
    if not provider.capabilities.transcripts:
        return None
    query = _query(spec, spec.workspace)
    with asking(provider, "Cannot look for the conversation."):
        try:
            transcript = await provider.find_transcript(query, continuation)
        except p.HostlerError as error:
            if error.data.type == "unsupported":
                return None
            raise
    if transcript is None:
        message = f"{provider.title} has no conversation {continuation:.100}. Choose one from its list."
        raise p.HostlerError("not_found", message)
    return transcript
