"""What the commands say about providers."""

from collections.abc import Sequence

from hostler import protocol as p
from hostler.client import Client

from .errors import Failure
from .screen import Span, screen


async def list_providers(client: Client, agent_id: str | None = None) -> list[p.ProviderInfo]:
    screen.status("Looking at the providers…")
    providers = (await client.provider_list(agent_id=agent_id)).providers
    screen.status("")
    return providers


def provider_named(providers: Sequence[p.ProviderInfo], name: str) -> p.ProviderInfo:
    for info in providers:
        if info.name == name.strip().lower():
            return info
    raise Failure(f"Unknown provider: {name}. Registered: {', '.join(info.name for info in providers)}.")


def state_of(info: p.ProviderInfo) -> Span:
    if not info.problem:
        return "green", "ready"
    if not info.installed and info.config_schema:  # A plug-in that failed to load has no schema.
        return "yellow", "not installed" if info.install_command else "not set up"
    return ("yellow", "not logged in") if info.auth and not info.auth.logged_in else ("red", "broken")
