"""What a session's status line shows."""

import time

from hostler import protocol as p
from hostler.agents import Agents
from hostler.agents.overrides import active_fallback
from hostler.agents.session_settings import MODES, permissions_of
from hostler.store import SessionRecord, Store


def status_of(store: Store, agents: Agents, session: SessionRecord) -> p.SessionStatusResult:
    config = agents.read(session.agent_id).config
    fallback = active_fallback(session, config)
    choice, permissions = agents.choice_of(config, session, fallback), permissions_of(config, session)
    provider = choice.provider
    report, history = store.reports.get(session, provider.name), store.histories.get(session, provider.name)
    capabilities = (report.started and report.started.capabilities) or provider.capabilities
    # What the CLI said of another model does not hold for this one.
    started = report.started if report.chosen_model == choice.model else None
    efforts = p.EFFORTS if started is None or started.efforts is None else started.efforts
    now = p.timestamp(time.time())
    return p.SessionStatusResult(
        provider=provider.name,
        provider_title=provider.title,
        is_fallback=fallback is not None,
        model=choice.model or (started.model if started else None),
        effort=choice.effort if capabilities.effort else None,
        efforts=[effort for effort in p.EFFORTS if capabilities.effort and effort in efforts],
        mode=permissions.mode if permissions else None,
        modes=list(MODES) if capabilities.permissions else [],
        default_mode=config.permissions.mode if config.permissions else None,
        context_used=None if history.state == "new" else report.context_used,
        context_window=report.context_window,
        quotas=[quota for quota in report.quotas or () if (quota.resets_at or now) >= now],
        usage=session.usage,
    )
