"""The registered providers."""

from hostler import protocol as p
from hostler.agents import Agents
from hostler.launch.provider_status import list_models, list_providers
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
        return p.ProviderModelsResult(models=models)

    async def sessions(self, params: p.ProviderSessionsParams) -> p.ProviderSessionsResult:
        raise NotImplementedError

    def _config(self, agent_id: str | None) -> p.AgentConfig | None:
        return self._agents.read(agent_id).config if agent_id else None
