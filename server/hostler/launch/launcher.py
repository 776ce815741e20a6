"""Turns a spec into the `Launch` that a provider is given."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any, NamedTuple

from hostler import protocol as p
from hostler.agents import environment
from hostler.context import compose
from hostler.isolation import Access, confine, find_api, open_gateway, state_folder
from hostler.sdk import Api, Fork, Launch
from hostler.store import ProviderHistory, session_folder

from .runtimes import SharedRuntimes
from .spec import LaunchSpec


class Prepared(NamedTuple):
    launch: Launch[Any]
    notices: list[p.Notice]
    """What the launch leaves out of the config."""
    api_key: str | None
    """The real key, which an isolated launch does not hold."""


class Launcher:
    def __init__(self, runtimes: SharedRuntimes, handshake_seconds: float) -> None:
        self.runtimes = runtimes
        self._handshake_seconds = handshake_seconds

    @asynccontextmanager
    async def prepare(self, spec: LaunchSpec, session_id: str, history: ProviderHistory) -> AsyncIterator[Prepared]:
        """An isolated launch is usable only inside the block, which keeps its key gateway open."""
        await spec.check()
        public_api = spec.sandbox.api if spec.isolation else None
        api = await find_api(spec.provider, spec.choice.endpoint, public_api, environment(spec.agent.config))
        async with self._gateway(spec, api) as gateway:
            launch, notices = self._launch(spec, session_id, history, api)
            if spec.isolation:
                launch = confine(
                    launch,
                    spec.sandbox,
                    home=spec.home,
                    state=state_folder(spec.home, spec.agent.agent_id) / spec.provider.name,
                    own_env=spec.agent.config.env or {},
                    network=bool(spec.isolation.network),
                    access=gateway,
                )
            yield Prepared(launch, notices, api.key if api else None)

    def _gateway(self, spec: LaunchSpec, api: Api | None) -> AbstractAsyncContextManager[Access | None]:
        """An agent's sessions share it, because a runtime that they share may outlive the session that started it."""
        if not (spec.isolation and api):
            return nullcontext()
        network = bool(spec.isolation.network)
        key = (Access, spec.agent.agent_id, api, network)
        return self.runtimes.share(key, lambda: open_gateway(api, network=network))

    def _launch(
        self, spec: LaunchSpec, session_id: str, history: ProviderHistory, api: Api | None
    ) -> tuple[Launch[Any], list[p.Notice]]:
        config, choice, provider = spec.agent.config, spec.choice, spec.provider
        context, omitted = compose(spec.home, spec.agent, provider)
        scratch = session_folder(spec.home, session_id) / "providers" / provider.name
        try:
            scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise p.HostlerError.unwritable("Cannot make the session's folder", error) from None
        fresh = history.state == "new"
        launch = Launch(
            config=choice.config,
            agent_id=spec.agent.agent_id,
            workspace=spec.workspace,
            env=environment(config),
            context=context,
            scratch=scratch,
            model=choice.model,
            effort=choice.effort,
            custom_args=choice.custom_args,
            api=api,
            mcp_servers=config.mcp_servers or {},
            resume=None if fresh else history.continuation,
            fork=Fork(history.fork_of, history.fork_checkpoint) if fresh and history.fork_of else None,
            handshake_seconds=self._handshake_seconds,
        )
        notices = [p.Notice(code="context_omitted", message=f"{part.title}: {part.reason}") for part in omitted]
        for setting, given, honoured in (
            ("effort", choice.effort, provider.capabilities.effort),
            ("mcp_servers", config.mcp_servers, provider.capabilities.mcp),
        ):
            if given and not honoured:
                notices.append(p.Notice(code="setting_ignored", message=f"{provider.title} does not take {setting}."))
        return launch, notices
