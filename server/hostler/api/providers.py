"""The registered providers."""

import builtins
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.engine.commands import title_of
from hostler.history.own_words import own_title
from hostler.launch.provider_status import list_models, list_providers, list_transcripts
from hostler.launch.secrets import learn_config
from hostler.sdk import Registry
from hostler.store import Store


class ProvidersApi:
    def __init__(self, registry: Registry, agents: Agents, store: Store) -> None:
        self._store = store
        self._registry = registry
        self._agents = agents

    async def list(self, params: p.ProviderListParams) -> p.ProviderListResult:
        return p.ProviderListResult(providers=await list_providers(self._registry, self._config(params.agent_id)))

    async def models(self, params: p.ProviderModelsParams) -> p.ProviderModelsResult:
        models = await list_models(self._registry, params.provider, self._config(params.agent_id))
        return p.ProviderModelsResult(models=models or self._reported_models(params))

    async def sessions(self, params: p.ProviderSessionsParams) -> p.ProviderSessionsResult:
        provider = self._registry.get(params.provider.strip().lower())
        if params.workspace is not None and not (Path(params.workspace).is_absolute() and "\0" not in params.workspace):
            raise p.HostlerError.invalid_config([p.Problem(path="/workspace", message="Must be an absolute path")])
        workspace = None if params.workspace is None else await trio.Path(params.workspace).resolve()
        config = self._config(params.agent_id)
        page = await list_transcripts(provider, config, Path(workspace) if workspace else None, params.cursor)
        if config:
            learn_config(config)
        sessions = [
            p.ProviderSession(
                provider_session_id=transcript.id,
                title=title_of([p.TextInput(text=own_title(transcript.title))]) or None,
                workspace=str(transcript.workspace),
                updated_at=p.timestamp(transcript.updated_at),
                session_id=self._store.histories.holder(provider.name, transcript.id),
            )
            for transcript in page.transcripts
        ]
        return p.ProviderSessionsResult(sessions=sessions, next_cursor=page.next_cursor)

    def _reported_models(self, params: p.ProviderModelsParams) -> builtins.list[p.ModelInfo]:
        """Those that the provider named when it started in one of the agent's sessions."""
        for session in self._store.sessions.newest(agent_id=params.agent_id) if params.agent_id else ():
            started = self._store.reports.get(session, params.provider.strip().lower()).started
            if started and started.models:
                return [p.ModelInfo(id=model) for model in started.models]
        return []

    def _config(self, agent_id: str | None) -> p.AgentConfig | None:
        return self._agents.read(agent_id).config if agent_id else None
