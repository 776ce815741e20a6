"""The folders that the modes speak of."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.platform.files import WritableFolders, within
from hostler.sdk import Provider

# Each can grant permissions or name commands to run. All hold on every provider, since a session can switch.
_SETTINGS = {".git", ".mcp.json", ".claude", ".claude.json", ".codex", ".gemini", ".qwen", ".opencode"}
_SETTINGS |= {"opencode.json", "opencode.jsonc"}


@dataclass(frozen=True)
class Places:
    """`workspace`, `hostler_home` and `memory` have their symlinks resolved."""

    workspace: Path
    named_workspace: Path
    user_home: Path
    hostler_home: Path
    roots: tuple[Path, ...] = ()
    """The include roots, and the generated instructions."""
    skills_dir: Path | None = None
    memory: Path | None = None

    @cached_property
    def _real_roots(self) -> list[Path]:
        writable, reals = WritableFolders([self.workspace]), []
        for root in (*self.roots, *(self.skills_dir.glob("*") if self.skills_dir else ())):
            with suppress(OSError):
                reals.append(writable.resolve(root))
        return reals

    def is_memory(self, real: str) -> bool:
        return self.memory is not None and within(real, [self.memory])

    def is_readable(self, real: str) -> bool:
        return self.is_memory(real) or within(real, [self.workspace]) or within(real, self._real_roots)

    def is_editable(self, path: str) -> bool:
        """Whether it is in the workspace, and is no setting of git, a CLI or hostler."""
        if not within(path, [self.workspace]):
            return False
        if within(path, [self.hostler_home]) and not within(self.workspace, [self.hostler_home / "agents"]):
            return False
        # A setting may be a symlink to a file of another name.
        linked = [Path(os.path.realpath(self.workspace / name)) for name in _SETTINGS]
        return not (self.names_a_setting(path) or within(path, linked))

    def names_a_setting(self, path: str) -> bool:
        inside = path.removeprefix(f"{self.workspace}/").removeprefix(f"{self.named_workspace}/")
        return not _SETTINGS.isdisjoint(inside.casefold().split("/"))


def places_of(home: Path, agent: p.Agent, session_id: str, provider: Provider[Any]) -> Places:
    config, folder = agent.config, Path(agent.folder)
    has_memory = config.memory is not False
    generated = home / "run" / agent.agent_id / provider.name
    roots = [home / "common", generated, *map(Path, config.include_directories or ())]
    if config.agent_class:
        roots.append(home / "classes" / config.agent_class)
    if has_memory:
        roots.append(folder)
    else:
        roots += [folder / "AGENTS.md", folder / ".agents", home / "sessions" / session_id / "conversations"]
    return Places(
        workspace=Path(os.path.realpath(config.workspace)),
        named_workspace=Path(config.workspace),
        user_home=Path((config.env or {}).get("HOME") or Path.home()),
        hostler_home=Path(os.path.realpath(home)),
        roots=tuple(roots),
        skills_dir=generated / "skills",
        memory=Path(os.path.realpath(folder / "memory")) if has_memory else None,
    )
