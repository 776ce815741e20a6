"""Which provider a turn runs on, and with what."""

import os
from dataclasses import dataclass
from typing import Any

from hostler.platform.programs import split_command
from hostler.protocol import AgentConfig, Effort, Endpoint, ProviderChoice
from hostler.sdk import Config, Provider

DEFAULT_PROVIDER = "claude"

Json = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    """A provider with its own typed config. Equal choices give the same launch."""

    provider: Provider[Any]
    config: Config
    model: str | None
    effort: Effort | None
    custom_args: tuple[str, ...]
    endpoint: Endpoint | None

    @classmethod
    def of(cls, provider: Provider[Any], config: Config, fields: ProviderChoice) -> "Choice":
        variable = "HOSTLER_DEFAULT_MODEL_" + "".join(c if c.isalnum() else "_" for c in provider.name.upper())
        model = fields.model or os.environ.get(variable, "").strip() or None
        return cls(provider, config, model, fields.effort, split_args(fields.custom_args), fields.endpoint)


def split_args(custom_args: str | None) -> tuple[str, ...]:
    """Raises ValueError for an unclosed quote."""
    return tuple(split_command(custom_args)) if custom_args else ()


def provider_name(value: Any, default: str = DEFAULT_PROVIDER) -> str:
    return (value.strip().lower() if isinstance(value, str) else "") or default


def overridden(config: AgentConfig, override: ProviderChoice | None) -> ProviderChoice:
    """An override for the agent's own provider merges over its choice. One for another inherits nothing."""
    if override is None:
        return config
    if provider_name(override.provider, provider_name(config.provider)) != provider_name(config.provider):
        return override
    fields = {name: getattr(override, name) or getattr(config, name) for name in ProviderChoice.model_fields}
    fields["provider_config"] = {**(config.provider_config or {}), **(override.provider_config or {})}
    return ProviderChoice(**fields)
