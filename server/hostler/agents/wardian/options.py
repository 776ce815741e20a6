"""Picks one agent's provider options out of a Wardian entry: nested, flat or default."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from hostler.protocol import ProviderChoice
from hostler.protocol.errors import pointer
from hostler.sdk import Config, Legacy, Provider

from ..choice import Json, provider_name
from ..patch import declared
from ..validation import nul_paths, strictly

Report = Callable[[str, str], None]
"""Takes a path within the entry, and a message."""


@dataclass
class Options:
    config: Config | None = None
    """None if the provider has no valid default."""
    effort: str | None = None
    unknown: Json = field(default_factory=dict)
    """Nested keys that mean nothing here, kept for export."""
    paths: dict[str, str] = field(default_factory=dict)
    """Where in the entry each field came from."""


def load_options(entry: Json, provider: Provider[Any], flat_keys: Mapping[str, str], report: Report) -> Options:
    legacy = declared(provider, Legacy)
    own_flat = {mark.flat: name for name, mark in legacy.items() if mark.flat}
    options, values = Options(), _nested(entry.get("provider_config"), provider, report)
    if values is None:
        values = {name: entry[key] for key, name in own_flat.items() if key in entry}
        options.paths = {name: pointer(key) for key, name in own_flat.items()}
    else:
        options.paths = {name: pointer("provider_config", name) for name in values}
    for key, owner in flat_keys.items():
        if is_set(entry.get(key)) and key not in own_flat:
            report(pointer(key), f"Dropped: it is an option of {owner}, and this agent runs on {provider.name}")
        elif is_set(entry.get(key)) and entry[key] != values.get(own_flat[key]):
            report(pointer(key), "Dropped: provider_config takes its place")

    kept: Json = {}
    for name, value in values.items():
        if isinstance(value, str):
            value = legacy.get(name, Legacy()).spellings.get(value.strip(), value) if value.strip() else None
        if value is None:
            continue
        if name == "reasoning_effort":
            options.effort = _effort(value, report)
        elif name not in provider.config_model.model_fields:
            options.unknown[name] = value
            if is_set(value):
                report(options.paths[name], f"Not an option of {provider.name} here. It is only kept for export")
        elif any(nul_paths(value, "/")):
            report(options.paths[name], "Dropped: it holds a NUL character")
        else:
            kept[name] = value
    options.config = _without_faults(provider, kept, options.paths, report)
    return options


def is_set(value: Any) -> bool:
    """In Wardian, false and blank mean the same as absent."""
    return bool(value.strip() if isinstance(value, str) else value)


def _nested(nested: Any, provider: Provider[Any], report: Report) -> Json | None:
    """The nested options, or None if they are unusable. As in Wardian, one wrong JSON type drops them all."""
    if nested is None:
        return None
    if not isinstance(nested, dict) or provider_name(nested.get("type"), "") != provider.name:
        report("/provider_config", f"Dropped: it is not an object whose type is {provider.name}")
        return None
    values = {name: value for name, value in nested.items() if name != "type" and value is not None}
    wrong = [] if isinstance(values.get("reasoning_effort", ""), str) else ["reasoning_effort"]
    try:
        strictly(provider.config_model, values)
    except ValidationError as error:
        for fault in error.errors():
            not_text = fault["type"] == "literal_error" and not isinstance(fault["input"], str)
            if fault["loc"] and (not_text or fault["type"].endswith("_type")):
                wrong.append(str(fault["loc"][0]))
    for name in dict.fromkeys(wrong):
        report(pointer("provider_config", name), "Has the wrong JSON type, so all of provider_config is dropped")
    return None if wrong else values


def _effort(value: str, report: Report) -> str | None:
    try:
        return strictly(ProviderChoice, {"effort": value.strip().lower()}).effort
    except ValidationError as error:
        report("/provider_config/reasoning_effort", f"Dropped: {error.errors()[0]['msg']}")
        return None


def _without_faults(provider: Provider[Any], values: Json, paths: Mapping[str, str], report: Report) -> Config | None:
    while True:
        try:
            config: Config = strictly(provider.config_model, values)
            return config
        except ValidationError as error:
            fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        # If the error names no field, as with two options that conflict, all of them are dropped.
        names = [name for name in values if (name,) == fault["loc"][:1]] or list(values)
        for name in names:
            report(paths[name], f"Dropped: {message}")
            del values[name]
        if not names:
            report("/provider_config", f"The agent cannot start until this is put right: {message}")
            return None
