"""Checks that a runtime has the agent, the model and the tools, before a session's first prompt."""

from collections.abc import Mapping

from hostler.sdk import Host, ProviderError, Starting, mcp_failed

from .launch import Setup
from .replies import Agent, McpStatus, ModelDetails, ModelProviders, Settings
from .runtime import Runtime


def choose_agent(agents: Mapping[str, Agent], name: str | None) -> Agent:
    """OpenCode lists its default agent first."""
    usable = [agent for agent in agents.values() if agent.takes_prompts]
    for agent in usable:
        if name in (None, agent.name):
            return agent
    known = ", ".join(agent.name for agent in usable) or "none"
    raise ProviderError("other", f"Unknown OpenCode agent: {name or 'the default'}. Available: {known}.")


async def default_model(runtime: Runtime, agent: Agent) -> str | None:
    if agent.model:
        return f"{agent.model.provider_id}/{agent.model.model_id}"
    return (await runtime.get("/config", Settings)).model


async def model_details(runtime: Runtime, model: str) -> ModelDetails:
    """Raises ProviderError if OpenCode cannot use the model."""
    provider_id, _, model_id = model.partition("/")
    usable = {each.id: each.models for each in (await runtime.get("/config/providers", ModelProviders)).providers}
    if provider_id not in usable:
        message = (
            f"Unknown model: {model}. OpenCode cannot use `{provider_id}`, only: {', '.join(usable) or 'none'}. "
            "Run `opencode auth login`, check enabled_providers and disabled_providers in its config, "
            "or choose another model."
        )
        raise ProviderError("other", message)
    if model_id not in usable[provider_id]:
        raise ProviderError("other", f"Unknown model: {model}. `opencode models {provider_id}` lists them.")
    return usable[provider_id][model_id]


async def wait_for_tools(runtime: Runtime, setup: Setup, host: Host) -> list[str]:
    """Returns the names of the MCP servers. The first prompt would wait for these too, but without a word."""
    if setup.waits_for_plugins:
        await runtime.get("/experimental/tool/ids", list[str])
    if setup.waits_for_mcp:
        host.emit(Starting(setup.waits_for_mcp))
    # A managed or remote config may bring more servers than those that hostler knows of.
    servers = await runtime.get("/mcp", dict[str, McpStatus])
    for name, server in servers.items():
        if server.status not in ("connected", "disabled"):
            host.emit(mcp_failed(name, server.error or server.status))
    return list(servers)
