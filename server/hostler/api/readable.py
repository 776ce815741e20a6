"""Which files a client may show to a session's model, as through one of the app's tools."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hostler import permissions
from hostler import protocol as p
from hostler.agents import environment
from hostler.agents.session_settings import permissions_of
from hostler.launch.spec import LaunchSpec
from hostler.permissions.rules import real_path
from hostler.platform.paths import within
from hostler.sdk import Ask, GuardQuery, Provider, ProviderError, ReadGuard
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.ignores import IgnoreRules

# Some CLIs refuse to read these by default, whether or not git ignores them.
_DOTENV = re.compile(r"\.env(\.[^/]*)?$", re.IGNORECASE)


def readable_files(spec: LaunchSpec, providers: Iterable[Provider[Any]], paths: list[str]) -> list[p.ReadableFile]:
    """Blocks. A sandbox has all of the workspace and a worktree none of it, so neither needs a rule of its own."""
    places = permissions.places_of(spec.home, spec.agent, spec.session, spec.provider)
    in_force = permissions_of(spec.agent.config, spec.session) or p.Permissions()
    # With no mode the CLI's own settings decide, and the guards stand for those.
    rules = p.Permissions(mode=in_force.mode or "full", allow=in_force.allow, deny=in_force.deny)
    guards = _guards(spec, providers, places.workspace)
    names: dict[str, str] = {}
    for path in paths:
        real = real_path(str(places.workspace / path))
        if not (real and within(real, [places.workspace])):
            continue
        given = Path(os.path.normpath(places.workspace / path))
        named = places.workspace / given.relative_to(spec.workspace) if given.is_relative_to(spec.workspace) else given
        if any(guard(file) for guard in guards for file in {named, Path(real)}):
            continue
        if permissions.decide(rules, Ask("read", "", paths=[path]), places).decision == "allow":
            names[path] = Path(os.path.relpath(real, places.workspace)).as_posix()
    found = set(names.values())
    withheld = _ignored(places.workspace, found) | set(filter(_DOTENV.search, found))
    return [p.ReadableFile(path=path, name=name, withheld=name in withheld or None) for path, name in names.items()]


def _guards(spec: LaunchSpec, providers: Iterable[Provider[Any]], workspace: Path) -> list[ReadGuard]:
    """A provider that does not know its CLI, such as `acp`, may well be running that of another."""
    env = environment(spec.agent.config)

    def guard(provider: Provider[Any], config: Any, custom_args: tuple[str, ...] = ()) -> ReadGuard | None:
        try:
            return provider.read_guard(GuardQuery(config=config, custom_args=custom_args, env=env, workspace=workspace))
        except (ProviderError, OSError, ValueError) as error:
            message = f"Cannot tell which files the settings of {provider.title} deny: {error}"
            raise p.HostlerError("invalid_config", message) from None

    if own := guard(spec.provider, spec.choice.config, spec.choice.custom_args):
        return [own]
    return list(filter(None, (guard(each, each.config_model.model_construct()) for each in providers)))


def _ignored(workspace: Path, names: set[str]) -> set[str]:
    """All of them, if git cannot tell."""
    try:
        rules = IgnoreRules(workspace)
        rules.refresh()
        return rules.ignored(names)
    except (OSError, SnapshotUnavailable):
        return names
