"""What a session's override keeps when the session is switched, or when its agent changes provider."""

import time

from hostler import protocol as p
from hostler.store import SessionRecord

from .choice import Json, overridden, provider_name


def active_fallback(session: SessionRecord, config: p.AgentConfig) -> int | None:
    """The index of the session's fallback, unless that has expired or left the config."""
    if session.fallback is None or session.fallback >= len(config.fallbacks or ()):
        return None
    return session.fallback if time.time() < (session.fallback_until or 0) else None


def switched(config: p.AgentConfig, session: SessionRecord, given: Json) -> Json:
    """The override after a switch. Nothing that the switch does not mention is loosened."""
    index = active_fallback(session, config)
    current, fallback = session.override, None if index is None else (config.fallbacks or [])[index]
    named = provider_name(given.get("provider"), "")
    own = current.provider if current and current.provider else config.provider
    # A user who picks a model picks it for the provider that is answering.
    if fallback and fallback.provider != own and (named == fallback.provider if named else given.get("model")):
        current, own = fallback, fallback.provider
    if named and named != own:
        return given
    kept = current.to_wire() if current else {}
    if named:
        return kept | {"model": None} | given
    return kept | given | {"provider": kept.get("provider")}


def after_provider_change(override: p.ProviderChoice, old: p.AgentConfig) -> p.ProviderChoice | None:
    """A session that chose its provider keeps all that it had. Any other follows the agent, and keeps its effort."""
    if override.provider:
        return overridden(old, override)
    return p.ProviderChoice(effort=override.effort) if override.effort else None
