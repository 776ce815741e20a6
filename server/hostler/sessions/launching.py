"""Turns a plan into what a provider is given."""

from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from hostler import protocol as p
from hostler.agents import environment
from hostler.context import compose
from hostler.isolation import Access, confine, find_api, open_gateway, state_folder
from hostler.sdk import Api, Fork, Launch
from hostler.store import SessionRecord, Slot

from .home import Home
from .plans import Plan


async def api_of(plan: Plan) -> Api | None:
    """With the real key."""
    public = plan.sandbox.api if plan.isolation else None
    return await find_api(plan.provider, plan.choice.endpoint, public, environment(plan.agent.config))


def gateway_for(home: Home, plan: Plan, api: Api | None) -> AbstractAsyncContextManager[Access | None]:
    """An agent's sessions share it, because a runtime that they share may outlive the one that started it."""
    if not (plan.isolation and api):
        return nullcontext()
    network = bool(plan.isolation.network)
    return home.runtimes.share((Access, plan.agent.agent_id, api, network), lambda: open_gateway(api, network=network))


def prepare(
    home: Home, session: SessionRecord, plan: Plan, slot: Slot, api: Api | None, gateway: Access | None = None
) -> tuple[Launch[Any], list[p.Notice]]:
    """The launch, and notices of what it leaves out."""
    plan.check()
    config, choice, provider = plan.agent.config, plan.choice, plan.provider
    context, omitted = compose(home.path, plan.agent, provider)
    scratch = home.folder_of(session.session_id) / "providers" / provider.name
    try:
        scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise p.HostlerError.unwritable("Cannot make the session's folder", error) from None
    env = environment(config)
    fresh = slot.standing == "new"
    launch = Launch(
        config=choice.config,
        agent_id=session.agent_id,
        workspace=plan.workspace,
        env=env,
        context=context,
        scratch=scratch,
        model=choice.model,
        effort=choice.effort,
        custom_args=choice.custom_args,
        api=api,
        mcp_servers=config.mcp_servers or {},
        resume=None if fresh else slot.continuation,
        fork=Fork(slot.fork_of, slot.fork_checkpoint) if fresh and slot.fork_of else None,
        handshake_seconds=home.timeouts.handshake,
    )
    if plan.isolation:
        launch = confine(
            launch,
            plan.sandbox,
            home=home.path,
            state=state_folder(home.path, session.agent_id) / provider.name,
            own_env=config.env or {},
            network=bool(plan.isolation.network),
            access=gateway,
        )
    notices = [p.Notice(code="context_omitted", message=f"{part.title}: {part.reason}") for part in omitted]
    for setting, given, honoured in (
        ("effort", choice.effort, provider.capabilities.effort),
        ("mcp_servers", config.mcp_servers, provider.capabilities.mcp),
    ):
        if given and not honoured:
            notices.append(p.Notice(code="setting_ignored", message=f"{provider.title} does not take {setting}."))
    return launch, notices
