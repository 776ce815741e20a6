"""What a session would launch now, from its agent's config, its override and the fallback that it is on."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from hostler import protocol as p
from hostler.agents import Choice, environment
from hostler.isolation import check_folders, git_stamp, obstacle, upstream_of
from hostler.sdk import Provider, ProviderError, Sandbox
from hostler.store import SessionRecord

from .home import Home

_IN_USE: "WeakValueDictionary[Hashable, Plan]" = WeakValueDictionary()
"""By all that each was made from, so that a warm turn does not check its config again."""


@dataclass(frozen=True)
class Plan:
    """A running provider is kept for as long as its plan stays equal."""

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

    def check(self) -> None:
        """Refuses what cannot start, before anything is stored."""
        if not self.workspace.is_dir():
            message = f"The folder {self.workspace} does not exist. Create it, or change the agent's workspace."
            raise p.HostlerError.invalid_config([p.Problem(path="/workspace", message=message)])
        env = environment(self.agent.config)
        executable = self.provider.executable(self.choice.config, env)
        if not self.isolation:
            return
        if reason := obstacle():
            raise p.HostlerError("unsupported", reason)
        check_folders(self.home, self.agent.config, executable if self.provider.cli else None)
        try:
            upstream_of(self.provider, self.choice.endpoint, self.sandbox.api, env)
        except ProviderError as error:
            raise p.HostlerError.invalid_config([p.Problem(path="/isolation", message=str(error))]) from None


def make_plan(
    home: Home, agent: p.Agent, override: p.ProviderChoice | None, inherited: str | None, fallback: int | None = None
) -> Plan:
    config = agent.config
    if fallback is None:
        choice = home.agents.resolve(config, override)
    else:
        choice = home.agents.resolve_fallback((config.fallbacks or [])[fallback])
    unrelated = {"name", "fallbacks", *p.ProviderChoice.model_fields}
    settings = {name: value for name, value in vars(config).items() if name not in unrelated}
    isolation = isolation_of(config, inherited)
    return Plan(choice, settings, isolation, _git_of(config, isolation), agent, override, fallback, home.path)


def isolation_of(config: p.AgentConfig, inherited: str | None) -> p.BubblewrapIsolation | None:
    """The stricter of an agent's own sandbox and the one that a session inherited."""
    own = config.isolation if isinstance(config.isolation, p.BubblewrapIsolation) else None
    if inherited is None or (own and not own.network):
        return own
    return p.BubblewrapIsolation.model_validate_json(inherited)


def override_of(session: SessionRecord) -> p.ProviderChoice | None:
    return p.ProviderChoice.model_validate_json(session.override) if session.override else None


def current_plan(home: Home, session: SessionRecord) -> Plan:
    added = home.client_mcp_servers.get(session.session_id)
    fallback = session.fallback if time.time() < (session.fallback_until or 0) else None
    revision = home.store.changes.revision_of("agent", session.agent_id)
    sources = (session.session_id, revision, session.override, fallback, repr(added))
    if (plan := _IN_USE.get(sources)) and plan.git == _git_of(plan.agent.config, plan.isolation):
        return plan
    agent = home.agents.read(session.agent_id)
    if added:
        config = agent.config.model_copy(update={"mcp_servers": added | (agent.config.mcp_servers or {})})
        agent = agent.model_copy(update={"config": config})
    if fallback is not None and fallback >= len(agent.config.fallbacks or ()):
        fallback = None
    plan = _IN_USE[sources] = make_plan(home, agent, override_of(session), session.isolation, fallback)
    return plan


def _git_of(config: p.AgentConfig, isolation: p.BubblewrapIsolation | None) -> Hashable:
    return git_stamp(Path(config.workspace)) if isolation else None
