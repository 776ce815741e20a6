"""What a session's status line shows."""

from hostler import protocol as p
from hostler.agents import Agents
from hostler.agents.overrides import active_fallback
from hostler.agents.session_settings import MODES, permissions_of
from hostler.store import SessionRecord, Store

_EFFORTS: list[p.Effort] = ["low", "medium", "high", "xhigh", "max"]


def status_of(store: Store, agents: Agents, session: SessionRecord) -> p.SessionStatusResult:
    config = agents.read(session.agent_id).config
    fallback = active_fallback(session, config)
    choice = agents.choice_of(config, session, fallback)
    capabilities, permissions = choice.provider.capabilities, permissions_of(config, session)
    return p.SessionStatusResult(
        provider=choice.provider.name,
        provider_title=choice.provider.title,
        is_fallback=fallback is not None,
        model=choice.model,
        effort=choice.effort if capabilities.effort else None,
        efforts=_EFFORTS if capabilities.effort else [],
        mode=permissions.mode if permissions else None,
        modes=list(MODES) if capabilities.permissions else [],
        default_mode=config.permissions.mode if config.permissions else None,
        quotas=[],
        usage=session.usage,
    )
