"""What a session would launch now, from its agent's config, its override and the fallback that it is on."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.agents import Agents, Choice, environment
from hostler.isolation import check_folders, git_stamp, upstream_of, why_unavailable
from hostler.sdk import Provider, ProviderError, Sandbox
from hostler.store import SessionRecord


@dataclass(frozen=True)
class LaunchSpec:
    """A running provider is kept for as long as its spec stays equal."""

    choice: Choice
    settings: dict[str, Any]
    isolation: p.BubblewrapIsolation | None
    git: Hashable
    """The parts of `.git` that the sandbox protects."""
    agent: p.Agent = field(compare=False)
    override: p.ProviderChoice | None = field(compare=False)
    fallback: int | None = field(compare=False)
    home: Path = field(compare=False)

    @property
    def provider(self) -> Provider[Any]:
        return self.choice.provider

    @property
    def workspace(self) -> Path:
        return Path(self.agent.config.workspace)

    @property
    def label(self) -> str:
        return f"{self.provider.name} ({self.choice.model})" if self.choice.model else self.provider.name

    @property
    def sandbox(self) -> Sandbox:
        return self.provider.sandbox(self.choice.config, self.choice.model)

    async def check(self) -> None:
        """Refuses what cannot start, before anything is stored."""
        if not self.workspace.is_dir():
            message = f"The folder {self.workspace} does not exist. Create it, or change the agent's workspace."
            raise p.HostlerError.invalid_config([p.Problem(path="/workspace", message=message)])
        env = environment(self.agent.config)
        executable = self.provider.executable(self.choice.config, env)
        if not self.isolation:
            return
        if reason := await why_unavailable():
            raise p.HostlerError("unsupported", reason)
        check_folders(self.home, self.agent.config, executable if self.provider.cli else None)
        try:
            upstream_of(self.provider, self.choice.endpoint, self.sandbox.api, env)
        except ProviderError as error:
            raise p.HostlerError.invalid_config([p.Problem(path="/isolation", message=str(error))]) from None


class LaunchSpecs:
    def __init__(self, home: Path, agents: Agents) -> None:
        self._home = home
        self._agents = agents
        self.client_mcp_servers: dict[str, dict[str, p.McpServer]] = {}
        """The servers that this server's client adds, by session. They may hold secrets, so they are never stored."""

    def current(self, session: SessionRecord) -> LaunchSpec:
        agent = self._agents.read(session.agent_id)
        if added := self.client_mcp_servers.get(session.session_id):
            agent.config.mcp_servers = added | (agent.config.mcp_servers or {})
        return self.make(agent, session.override, session.isolation, active_fallback(session, agent.config))

    def make(
        self,
        agent: p.Agent,
        override: p.ProviderChoice | None,
        inherited: p.BubblewrapIsolation | None,
        fallback: int | None = None,
    ) -> LaunchSpec:
        config = agent.config
        if fallback is None:
            choice = self._agents.resolve(config, override)
        else:
            choice = self._agents.resolve_fallback((config.fallbacks or [])[fallback])
        unrelated = {"name", "fallbacks", *p.ProviderChoice.model_fields}
        settings = {name: value for name, value in vars(config).items() if name not in unrelated}
        isolation = isolation_of(config, inherited)
        git = git_stamp(Path(config.workspace)) if isolation else None
        return LaunchSpec(choice, settings, isolation, git, agent, override, fallback, self._home)


def active_fallback(session: SessionRecord, config: p.AgentConfig) -> int | None:
    """The index of the session's fallback, unless that has expired or left the config."""
    if session.fallback is None or session.fallback >= len(config.fallbacks or ()):
        return None
    return session.fallback if time.time() < (session.fallback_until or 0) else None


def isolation_of(config: p.AgentConfig, inherited: p.BubblewrapIsolation | None) -> p.BubblewrapIsolation | None:
    """The stricter of an agent's own sandbox and the one that a session inherited."""
    own = config.isolation if isinstance(config.isolation, p.BubblewrapIsolation) else None
    return own if inherited is None or (own and not own.network) else inherited
