"""Finds providers by entry point, and imports each when it is first needed."""

import logging
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from hostler.protocol import HostlerError

from .config import Config
from .provider import Provider

log = logging.getLogger(__name__)


class Registry:
    def __init__(self) -> None:
        self._loaded: dict[str, Provider[Any] | str] = {}

    @cached_property
    def _entries(self) -> dict[str, list[EntryPoint]]:
        entries: dict[str, list[EntryPoint]] = {}
        for entry in entry_points(group="hostler.providers"):
            entries.setdefault(entry.name.lower(), []).append(entry)
        return entries

    @property
    def names(self) -> list[str]:
        return sorted(self._entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def get(self, name: str) -> Provider[Any]:
        """Raises `unknown_provider`, or `provider_not_installed` for a plug-in that fails to load."""
        if name not in self._entries:
            message = f"Unknown provider: {name}. Registered: {', '.join(self.names)}."
            raise HostlerError("unknown_provider", message, registered=self.names)
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        if isinstance(loaded := self._loaded[name], str):
            raise HostlerError("provider_not_installed", loaded)
        return loaded

    def _load(self, name: str) -> Provider[Any] | str:
        # hostler's own come first, so a plug-in cannot replace a built-in provider.
        entry, *others = sorted(self._entries[name], key=lambda entry: not entry.dist or entry.dist.name != "hostler")
        for other in others:
            log.warning("Provider %s is %s, so %s is not loaded.", name, entry.value, other.value)
        try:
            provider = entry.load()()
            if not isinstance(provider, Provider) or not issubclass(provider.config_model, Config):
                raise TypeError("it must be a hostler.sdk.Provider whose config_model is a hostler.sdk.Config")
            if not name == provider.name == provider.config_model.model_fields["type"].default:
                raise TypeError(f"its name and the default of its config's `type` must both be {name!r}")
            if not provider.title:
                raise TypeError("it has no title")
        except (Exception, SystemExit) as error:
            log.warning("Provider %s failed to load.", name, exc_info=True)
            return f"The plug-in {name} ({entry.value}) failed to load: {error!r}. Repair or uninstall it."
        return provider
