"""Agents, their configs, and the default provider."""

from pathlib import Path

import trio

from hostler import protocol as p
from hostler.agents import Agents, agent_called, saved_default_provider
from hostler.context import preview

from .sessions import SessionsApi


class AgentsApi:
    def __init__(self, home: Path, agents: Agents, sessions: SessionsApi) -> None:
        self._home = home
        self._agents = agents
        self._sessions = sessions

    async def create(self, params: p.ConfigParams) -> p.AgentResult:
        return p.AgentResult(agent=await self._agents.create(params.config))

    async def list(self, params: p.Empty) -> p.AgentListResult:
        return p.AgentListResult(agents=self._agents.list())

    async def find(self, params: p.AgentFindParams) -> p.AgentResult:
        if params.name is not None and params.workspace is None:
            return p.AgentResult(agent=agent_called(self._agents.list(), params.name))
        if params.name is not None or params.workspace is None:
            raise p.HostlerError.invalid_config([p.Problem(path="", message="Give either name or workspace.")])
        if agent := await self._agents.of_folder(params.workspace):
            return p.AgentResult(agent=agent)
        raise p.HostlerError("not_found", f"{params.workspace:.300} has no agent yet. Its first session makes one.")

    async def read_settings(self, params: p.Empty) -> p.Settings:
        return p.Settings(default_provider=saved_default_provider(self._home))

    async def update_settings(self, params: p.SettingsUpdateParams) -> p.SettingsUpdateResult:
        name = params.default_provider.strip().lower()
        moved = await self._agents.set_default_provider(name)
        return p.SettingsUpdateResult(default_provider=name, moved_agent_ids=list(moved))

    async def delete(self, params: p.AgentDeleteParams) -> p.Empty:
        self._agents.read(params.agent_id)
        await self._sessions.delete_all_of(params.agent_id, discard=bool(params.discard))
        await self._agents.delete(params.agent_id)
        return p.Empty()

    async def clone(self, params: p.AgentCloneParams) -> p.AgentResult:
        return p.AgentResult(agent=await self._agents.clone(params.agent_id, params.patch))

    async def read(self, params: p.AgentParams) -> p.AgentResult:
        return p.AgentResult(agent=self._agents.read(params.agent_id))

    async def update(self, params: p.ConfigUpdateParams) -> p.AgentResult:
        return p.AgentResult(agent=await self._agents.update(params.agent_id, params.patch))

    async def validate(self, params: p.ConfigParams) -> p.ConfigValidateResult:
        return p.ConfigValidateResult(problems=self._agents.validate(params.config))

    async def export(self, params: p.ConfigExportParams) -> p.ConfigExportResult:
        return p.ConfigExportResult(state=self._agents.export(params.agent_ids))

    async def preview(self, params: p.AgentParams) -> p.ContextPreviewResult:
        agent = self._agents.read(params.agent_id)
        provider = self._agents.resolve(agent.config, None).provider
        return await trio.to_thread.run_sync(preview, self._home, agent, provider)
