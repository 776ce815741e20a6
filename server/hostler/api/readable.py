"""Which files a client may show to a session's model, as through one of the app's tools."""

import os
import re
from pathlib import Path

from hostler import permissions
from hostler import protocol as p
from hostler.agents.session_settings import permissions_of
from hostler.launch.spec import LaunchSpec
from hostler.permissions.rules import real_path
from hostler.platform.paths import within
from hostler.sdk import Ask
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.ignores import IgnoreRules

# Some CLIs refuse to read these by default, whether or not git ignores them.
_DOTENV = re.compile(r"\.env(\.[^/]*)?$", re.IGNORECASE)


def readable_files(spec: LaunchSpec, paths: list[str]) -> list[p.ReadableFile]:
    """Blocks. A sandbox has all of the workspace and a worktree none of it, so neither needs a rule of its own."""
    places = permissions.places_of(spec.home, spec.agent, spec.session, spec.provider)
    in_force = permissions_of(spec.agent.config, spec.session)
    names: dict[str, str] = {}
    for path in paths:
        real = real_path(str(places.workspace / path))
        if not (real and within(real, [places.workspace])):
            continue
        if in_force is None or permissions.decide(in_force, Ask("read", "", paths=[path]), places).decision == "allow":
            names[path] = Path(os.path.relpath(real, places.workspace)).as_posix()
    found = set(names.values())
    withheld = _ignored(places.workspace, found) | set(filter(_DOTENV.search, found))
    return [p.ReadableFile(path=path, name=name, withheld=name in withheld or None) for path, name in names.items()]


def _ignored(workspace: Path, names: set[str]) -> set[str]:
    """All of them, if git cannot tell."""
    try:
        rules = IgnoreRules(workspace)
        rules.refresh()
        return rules.ignored(names)
    except (OSError, SnapshotUnavailable):
        return names
