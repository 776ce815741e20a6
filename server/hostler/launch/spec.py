"""What a session would launch now, from its agent's config, its override and the fallback that it is on."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.agents import Agents, Choice, environment
from hostler.agents.overrides import active_fallback
from hostler.agents.session_settings import limits_of, permissions_of
from hostler.isolation import check_folders, git_stamp, upstream_of, why_unavailable
from hostler.sdk import Provider, ProviderError, Sandbox
from hostler.store import SessionRecord
from hostler.workspace.worktree_folder import WorktreeFolder


@dataclass(frozen=True)
class LaunchSpec:
    """A running provider is kept for as long as its spec stays equal."""

    choice: Choice
    settings: dict[str, Any]
    isolation: p.BubblewrapIsolation | None
    git: Hashable
    """The parts of `.git` that the sandbox protects."""
    own_git: bool
    """The workspace is a worktree whose `.git` the sandbox may write."""
    must_ask: bool
    """The CLI has to ask before each action. The permissions themselves can change while it runs."""
    has_cost_limit: bool
    required_tools: list[p.ClientTool]
    tools: list[p.ClientTool] = field(compare=False)
    """Optional ones come and go with an editor's window, which is not worth a restart."""
    limits: p.TurnLimits | None = field(compare=False)
    agent: p.Agent = field(compare=False)
    session: SessionRecord = field(compare=False)
    fallback: int | None = field(compare=False)
    home: Path = field(compare=False)

    @property
    def provider(self) -> Provider[Any]:
        return self.choice.provider

    @property
    def workspace(self) -> Path:
        """Where the provider runs."""
        return Path(self.session.worktree or self.agent.config.workspace)

    @property
    def real_workspace(self) -> Path:
        """The user's folder. A worktree stays tied to the one that it was made from, whatever the config says later."""
        return Path(self.session.workspace if self.session.worktree else self.agent.config.workspace)

    @property
    def label(self) -> str:
        return f"{self.provider.title} ({self.choice.model})" if self.choice.model else self.provider.title

    @property
    def sandbox(self) -> Sandbox:
        return self.provider.sandbox(self.choice.config, self.choice.model)

    def why_unfit(self, capabilities: p.Capabilities) -> str | None:
        """What the app asks for that a provider with these capabilities cannot give."""
        limits, title = self.limits or p.TurnLimits(), self.provider.title
        if self.must_ask and not capabilities.permissions:
            return f"{title} cannot be made to ask before it acts, so its permissions can only be full, with no deny."
        if limits.tokens and not capabilities.token_limit:
            return f"{title} does not report tokens during a turn, so it cannot keep to limits.tokens."
        if limits.cost_usd and not capabilities.cost_limit:
            return f"{title} does not report cost during a turn, so it cannot keep to limits.cost_usd."
        if self.session.required_tools and not capabilities.mcp:
            return f"{title} takes no MCP servers, so it cannot use the app's tools."
        if self.tools and p.APP_SERVER in (self.agent.config.mcp_servers or {}):
            return f"The app's tools need the name {p.APP_SERVER!r}, which one of mcp_servers has. Rename that one."
        return None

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
        agent = self.agent_of(session)
        return self.make(agent, session, active_fallback(session, agent.config))

    def agent_of(self, session: SessionRecord) -> p.Agent:
        agent = self._agents.read(session.agent_id)
        if added := self.client_mcp_servers.get(session.session_id):
            agent.config.mcp_servers = added | (agent.config.mcp_servers or {})
        return agent

    def make(self, agent: p.Agent, session: SessionRecord, fallback: int | None = None) -> LaunchSpec:
        """Neither the agent nor the session need be stored yet."""
        config = agent.config
        if session.worktree and not Path(session.worktree).is_dir():
            raise p.HostlerError(
                "not_found",
                f"The worktree {session.worktree} has been deleted or moved, so this session cannot go on. "
                "Its changes up to the last turn can still be shown and applied.",
            )
        choice = self._agents.choice_of(config, session, fallback)
        unrelated = {"name", "fallbacks", "permissions", "limits", "worktree", *p.ProviderChoice.model_fields}
        isolation, permissions = isolation_of(config, session.isolation), permissions_of(config, session)
        mode, deny = (permissions.mode, permissions.deny) if permissions else (None, None)
        limits = limits_of(config, session)
        # In the worktree of a parent that is not isolated, the parent's git would obey what the sandbox writes.
        own_git = bool(session.worktree and WorktreeFolder.of(session.worktree).isolated_mark.exists())
        takes_tools = choice.provider.capabilities.mcp and p.APP_SERVER not in (config.mcp_servers or {})
        spec = LaunchSpec(
            choice=choice,
            settings={name: value for name, value in vars(config).items() if name not in unrelated},
            isolation=isolation,
            git=git_stamp(Path(session.worktree or config.workspace)) if isolation and not own_git else None,
            own_git=own_git,
            must_ask=mode is not None and (mode != "full" or bool(deny) or choice.provider.capabilities.permissions),
            has_cost_limit=bool(limits and limits.cost_usd),
            required_tools=session.required_tools,
            tools=(session.tools or []) if takes_tools else session.required_tools,
            limits=limits,
            agent=agent,
            session=session,
            fallback=fallback,
            home=self._home,
        )
        if reason := spec.why_unfit(choice.provider.capabilities):
            raise p.HostlerError("unsupported", reason)
        return spec


def isolation_of(config: p.AgentConfig, inherited: p.BubblewrapIsolation | None) -> p.BubblewrapIsolation | None:
    """The stricter of an agent's own sandbox and the one that a session inherited."""
    own = config.isolation if isinstance(config.isolation, p.BubblewrapIsolation) else None
    return own if inherited is None or (own and not own.network) else inherited
