"""What the commands say about providers."""

from collections.abc import Sequence

import trio

from hostler import protocol as p
from hostler.client import Client

from .connection import REFUSALS
from .errors import Failure
from .screen import Span, screen


async def list_providers(client: Client, agent_id: str | None = None) -> list[p.ProviderInfo]:
    screen.status("Looking at the providers…")
    providers = (await client.provider_list(agent_id=agent_id)).providers
    screen.status()
    return providers


async def kept_conversations(
    client: Client, *, workspace: str | None = None, agent_id: str | None = None, most: int | None = None
) -> list[tuple[str, p.ProviderSession]]:
    """What the installed CLIs keep, newest first, each with its provider's name. `most` is enough of one CLI."""
    found: list[tuple[str, p.ProviderSession]] = []

    async def read(info: p.ProviderInfo) -> None:
        cursor, so_far = None, 0
        try:
            while True:
                page = await client.provider_sessions(
                    provider=info.name, workspace=workspace, agent_id=agent_id, cursor=cursor
                )
                found.extend((info.name, conversation) for conversation in page.sessions)
                so_far += len(page.sessions)
                if not (cursor := page.next_cursor) or (most and so_far >= most):
                    return
        except REFUSALS as error:
            screen.say(("yellow", f"! Cannot list the conversations of {info.title}: {error.message}"))

    providers = await list_providers(client, agent_id)
    screen.status("Looking at the CLIs' own conversations…")
    async with trio.open_nursery() as tasks:
        for info in providers:
            if info.installed and info.capabilities.transcripts:
                tasks.start_soon(read, info)
    screen.status()
    return sorted(found, key=lambda one: one[1].updated_at, reverse=True)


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
