"""Where a worktree lies: `worktrees/<id of the session that made it>/<name of the project>` in the home."""

import re
from dataclasses import dataclass
from pathlib import Path

from hostler.platform.paths import slashed

_CHECKOUT = re.compile(r".*/worktrees/[0-9a-f-]{36}/[^/]+", re.DOTALL)


def checkout_of(worktree: str) -> Path:
    """The top of the checkout. A session works below it if its workspace lies below the top of a repository."""
    match = _CHECKOUT.match(slashed(worktree))
    assert match
    return Path(match[0])


@dataclass(frozen=True)
class WorktreeFolder:
    """The folder around a checkout. No sandbox reaches it, so its marks can be trusted."""

    path: Path

    @classmethod
    def of(cls, worktree: str) -> "WorktreeFolder":
        return cls(checkout_of(worktree).parent)

    def checkout_for(self, project: Path) -> Path:
        return self.path / (project.name.lstrip(".") or "workspace")

    @property
    def isolated_mark(self) -> Path:
        """It was made for an isolated agent, so only sandboxed programs obey its `.git`."""
        return self.path / ".isolated"

    @property
    def discarded_mark(self) -> Path:
        """It may be removed once no session works in it."""
        return self.path / ".discarded"
