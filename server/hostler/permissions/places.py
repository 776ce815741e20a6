"""The folders that the modes speak of."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.platform.environment import home_in
from hostler.platform.files import WritableFolders
from hostler.platform.paths import fold, ignores_case, real_path, slashed, within
from hostler.sdk import Provider
from hostler.store import SessionRecord
from hostler.workspace.worktree_folder import checkout_of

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
    copy_of: tuple[Path, Path] | None = None
    """If the workspace is in a worktree: the top of that checkout, and the user's folder that it is a copy of."""

    def original(self, path: str) -> str:
        """A rule for one of the user's files also holds for its copy in a worktree."""
        if self.copy_of is None or not within(path, self.copy_of[:1]):
            return path
        checkout, origin = self.copy_of
        return f"{origin}{path[len(str(checkout)) :]}"

    @cached_property
    def ignores_case(self) -> bool:
        return ignores_case(self.workspace)

    @cached_property
    def _real_roots(self) -> list[Path]:
        writable, reals = WritableFolders([self.workspace]), []
        for root in (*self.roots, *(self.skills_dir.glob("*") if self.skills_dir else ())):
            with suppress(OSError):
                reals.append(Path(real_path(writable.resolve(root))))
        return reals

    def is_memory(self, real: str) -> bool:
        return self.memory is not None and within(real, [self.memory])

    def is_readable(self, real: str) -> bool:
        return self.is_memory(real) or within(real, [self.workspace]) or within(real, self._real_roots)

    def is_editable(self, path: str) -> bool:
        """Whether it is in the workspace, and is no setting of git, a CLI or hostler."""
        if not within(path, [self.workspace]):
            return False
        may_be_in_home = self.copy_of or within(self.workspace, [self.hostler_home / "agents"])
        if within(path, [self.hostler_home]) and not may_be_in_home:
            return False
        # A setting may be a symlink to a file of another name.
        linked = [Path(real_path(self.workspace / name)) for name in _SETTINGS]
        return not (self.names_a_setting(path) or within(path, linked))

    def names_a_setting(self, path: str) -> bool:
        inside = fold(slashed(path))
        for workspace in (self.workspace, self.named_workspace):
            inside = inside.removeprefix(f"{fold(slashed(workspace))}/")
        return not _SETTINGS.isdisjoint(inside.split("/"))


def places_of(home: Path, agent: p.Agent, session: SessionRecord, provider: Provider[Any]) -> Places:
    config, folder, session_id = agent.config, Path(agent.folder), session.session_id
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
        workspace=Path(real_path(session.worktree or config.workspace)),
        named_workspace=Path(session.workspace if session.worktree else config.workspace),
        user_home=home_in(config.env or {}),
        hostler_home=Path(real_path(home)),
        roots=tuple(roots),
        skills_dir=generated / "skills",
        memory=Path(real_path(folder / "memory")) if has_memory else None,
        copy_of=_copy_of(session.worktree, session.workspace) if session.worktree else None,
    )


def _copy_of(worktree: str, workspace: str) -> tuple[Path, Path]:
    checkout, real = checkout_of(worktree), Path(real_path(workspace))
    depth = len(Path(worktree).relative_to(checkout).parts)
    return checkout, Path(*real.parts[: len(real.parts) - depth])
