"""How a patch and a clone change a config."""

import shlex
from typing import Any, TypeVar

from hostler.sdk import DroppedOnClone, Provider

from .choice import Json, provider_name, split_args

T = TypeVar("T")

_TIED_TO_PROVIDER = ("provider_config", "custom_args", "model", "endpoint")


def declared(provider: Provider[Any], kind: type[T]) -> dict[str, T]:
    """The fields of a provider's config that carry metadata of this kind."""
    fields = provider.config_model.model_fields
    return {name: mark for name, field in fields.items() for mark in field.metadata if isinstance(mark, kind)}


def patched(config: Json, patch: Json) -> Json:
    """Applies a JSON Merge Patch. A change of provider first resets all that belonged to the old one."""
    if "provider" in patch and provider_name(patch["provider"]) != config["provider"]:
        config = {key: value for key, value in config.items() if key not in _TIED_TO_PROVIDER}
    merged: Json = merge_patch(config, patch)
    return merged


def merge_patch(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def without_conversation(choice: Json, provider: Provider[Any] | None) -> Json:
    """A config or a fallback, without the options and flags that its provider uses to name a conversation."""
    if provider is None:
        return dict(choice)
    dropped = declared(provider, DroppedOnClone)
    detached = choice | {"provider_config": {k: v for k, v in choice["provider_config"].items() if k not in dropped}}
    args = list(split_args(choice.get("custom_args")))
    if (kept := provider.clone_args(args)) != args:
        detached["custom_args"] = shlex.join(kept)
    return {key: value for key, value in detached.items() if value != ""}


def without_env(config: Json, adopted: Json) -> Json:
    """The config without the variables that an import set, since those lead to the original agent's conversations."""
    env = {name: value for name, value in config.get("env", {}).items() if adopted.get(name) != value}
    return {key: value for key, value in config.items() if key != "env"} | ({"env": env} if env else {})
