"""A provider that needs nothing installed, for building clients without spending tokens."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from uuid import uuid4

from hostler import protocol as p
from hostler.sdk import Continuation, Conversation, Host, Launch, Provider

from .config import MockConfig
from .conversation import MockConversation


class Mock(Provider[MockConfig]):
    name = "mock"
    title = "Mock"
    config_model = MockConfig
    capabilities = p.Capabilities(
        resume=True,
        steering=True,
        images=True,
        approvals=True,
        usage=True,
        tools=True,
        reasoning=True,
        plans=True,
        mcp=True,
        permissions=True,
        token_limit=True,
        cost_limit=True,
    )

    @asynccontextmanager
    async def open(self, launch: Launch[MockConfig], host: Host) -> AsyncIterator[Conversation]:
        host.emit(Continuation(launch.resume or str(uuid4())))
        yield MockConversation(launch, host)

    async def models(self, config: MockConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        return [p.ModelInfo(id="mock", name="Mock", is_default=True)]
