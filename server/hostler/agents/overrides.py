"""What a session's override keeps when the session is switched, or when its agent changes provider."""

from hostler import protocol as p

from .choice import Json, overridden, provider_name


def switched(
    config: p.AgentConfig, current: p.ProviderChoice | None, fallback: p.ProviderChoice | None, given: Json
) -> Json:
    """The override after a switch. Nothing that the switch does not mention is loosened."""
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
