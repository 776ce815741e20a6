"""Turns a spec into the `Launch` that a provider is given."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import trio

from hostler import protocol as p
from hostler.agents import environment, proxy_exception, with_additions_listed
from hostler.context import compose
from hostler.isolation import Access, Transport, confine, find_api, for_outside, open_gateway, sandbox_environment
from hostler.json_schemas import SchemaChecker
from hostler.sdk import Api, Child, Fork, Launch
from hostler.store import ProviderHistory

from .app_tools import AppToolServer, CallTool
from .folders import SessionFolders
from .mcp import expand_servers
from .runtimes import SharedRuntimes
from .spec import LaunchSpec


class Prepared(NamedTuple):
    launch: Launch[Any]
    notices: list[p.Notice]
    """What the launch leaves out of the config."""
    api_key: str | None
    """The real key, which an isolated launch does not hold."""


class Launcher:
    def __init__(self, runtimes: SharedRuntimes, schemas: SchemaChecker, handshake_seconds: float) -> None:
        self.runtimes = runtimes
        self._schemas = schemas
        self._handshake_seconds = handshake_seconds

    @asynccontextmanager
    async def prepare(
        self, spec: LaunchSpec, history: ProviderHistory, call_tool: CallTool | None = None
    ) -> AsyncIterator[Prepared]:
        """The block keeps a sandbox's key gateway open, and with `call_tool` it serves the app's tools."""
        await spec.check()
        config, folders = spec.agent.config, SessionFolders(spec.home, spec.agent, spec.session)
        env, state = environment(config), folders.state / spec.provider.name
        network = bool(spec.isolation and spec.isolation.network)
        public, outside = (spec.sandbox.api, for_outside(env, str(spec.workspace))) if spec.isolation else (None, env)
        api = await find_api(spec.provider, spec.choice.endpoint, public, outside)
        async with self._gateway(spec, api, env) as gateway, AsyncExitStack() as stack:
            if spec.isolation:
                env = sandbox_environment(
                    env, config.env or {}, spec.sandbox, state=state, network=network, api=api, access=gateway
                )
            if reached := gateway.api if gateway else api:
                env |= proxy_exception(reached.base_url, env)
            launch, notices = await self._launch(spec, folders, history, env, api)
            if call_tool and await _gets_tools(spec, launch):
                tools = AppToolServer(spec.tools, self._schemas, call_tool)
                server = await stack.enter_async_context(tools.listening(launch.scratch))
                servers = {**launch.mcp_servers, p.APP_SERVER: server}
                launch = replace(
                    launch, mcp_servers=servers, app_tools="required" if spec.required_tools else "optional"
                )
            if spec.isolation:
                launch = confine(
                    launch,
                    spec.sandbox,
                    home=spec.home,
                    state=state,
                    network=network,
                    access=gateway,
                    own_git=spec.own_git,
                )
            yield Prepared(replace(launch, spawn=partial(_spawn, launch)), notices, api.key if api else None)

    def _gateway(
        self, spec: LaunchSpec, api: Api | None, env: Mapping[str, str]
    ) -> AbstractAsyncContextManager[Access | None]:
        """An agent's sessions share it, because a runtime that they share may outlive the session that started it."""
        if not (spec.isolation and api):
            return nullcontext()
        network, transport = bool(spec.isolation.network), Transport.of(env, spec.sandbox.api)
        key = (Access, spec.agent.agent_id, api, network, transport)
        return self.runtimes.share(key, lambda: open_gateway(api, network=network, transport=transport))

    async def _launch(
        self,
        spec: LaunchSpec,
        folders: SessionFolders,
        history: ProviderHistory,
        env: Mapping[str, str],
        api: Api | None,
    ) -> tuple[Launch[Any], list[p.Notice]]:
        config, choice, provider = spec.agent.config, spec.choice, spec.provider
        context, omitted = await trio.to_thread.run_sync(compose, spec.home, spec.agent, provider, folders.records)
        scratch = folders.scratch / provider.name
        try:
            scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise p.HostlerError.unwritable("Cannot make the session's folder", error) from None
        mcp_servers, notices = expand_servers(config.mcp_servers or {}, env)
        fresh = history.state == "new"
        launch = Launch(
            config=choice.config,
            agent_id=spec.agent.agent_id,
            workspace=spec.workspace,
            env=env,
            context=context,
            scratch=scratch,
            model=choice.model,
            effort=choice.effort,
            custom_args=choice.custom_args,
            api=api,
            mcp_servers=mcp_servers,
            resume=None if fresh else history.continuation,
            fork=Fork(history.fork_of, history.fork_checkpoint) if fresh and history.fork_of else None,
            must_ask=spec.must_ask,
            has_cost_limit=spec.has_cost_limit,
            handshake_seconds=self._handshake_seconds,
        )
        notices += [p.Notice(code="context_omitted", message=f"{part.title}: {part.reason}") for part in omitted]
        for setting, given, honoured in (
            ("effort", choice.effort, provider.capabilities.effort),
            ("mcp_servers", config.mcp_servers, provider.capabilities.mcp),
        ):
            if given and not honoured:
                notices.append(p.Notice(code="setting_ignored", message=f"{provider.title} does not take {setting}."))
        return launch, notices


async def _gets_tools(spec: LaunchSpec, launch: Launch[Any]) -> bool:
    if spec.required_tools or not spec.tools:
        return bool(spec.tools)
    return await trio.to_thread.run_sync(spec.provider.takes_optional_tools, launch)


def _spawn(
    launch: Launch[Any], argv: Sequence[str], *, env: Mapping[str, str], cwd: Path
) -> AbstractAsyncContextManager[Child]:
    """Lists what the adapter has added to the environment, for a hostler that one of the agent's commands starts."""
    return launch.spawn(argv, env=env if launch.isolated else with_additions_listed(env, launch.env), cwd=cwd)
