"""Turns a plan into what a provider is given."""

from typing import Any

from hostler import protocol as p
from hostler.agents import environment
from hostler.context import compose
from hostler.sdk import Api, Fork, Launch, ProviderError
from hostler.store import SessionRecord, Slot

from .home import Home
from .plans import Plan


def prepare(home: Home, session: SessionRecord, plan: Plan, slot: Slot) -> tuple[Launch[Any], list[p.Notice]]:
    """The launch, and notices of what it leaves out."""
    plan.check()
    config, choice, provider = plan.agent.config, plan.choice, plan.provider
    context, omitted = compose(home.path, plan.agent, provider)
    scratch = home.folder_of(session.session_id) / "providers" / provider.name
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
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
        api=_api(choice.endpoint, env) if choice.endpoint else None,
        mcp_servers=config.mcp_servers or {},
        resume=None if fresh else slot.continuation,
        fork=Fork(slot.fork_of, slot.fork_checkpoint) if fresh and slot.fork_of else None,
    )
    notices = [p.Notice(code="context_omitted", message=f"{part.title}: {part.reason}") for part in omitted]
    for setting, given, honoured in (
        ("effort", choice.effort, provider.capabilities.effort),
        ("mcp_servers", config.mcp_servers, provider.capabilities.mcp),
    ):
        if given and not honoured:
            notices.append(p.Notice(code="setting_ignored", message=f"{provider.title} does not take {setting}."))
    return launch, notices


def _api(endpoint: p.Endpoint, env: dict[str, str]) -> Api:
    name = endpoint.api_key_env
    if name and not env.get(name):
        raise ProviderError("auth", f"endpoint.api_key_env names {name}, which is not set. Set it for the server.")
    return Api(endpoint.base_url, env[name] if name else None, name)
