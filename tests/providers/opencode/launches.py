"""A `Launch` with no server around it."""

from pathlib import Path

from hostler.sdk import Context, Launch
from hostler_providers.opencode.config import OpenCodeConfig


def make_launch(root=Path("/root dir"), options=None, context=None, **fields):
    own = {"document_path": root / "AGENTS.md", "skills_dir": root / "skills", "memory_dir": root / "memory"}
    return Launch(
        config=OpenCodeConfig(**options or {}),
        agent_id="agent",
        workspace=root / "work",
        context=Context(document="", **own | (context or {})),
        scratch=root,
        **{"env": {}} | fields,
    )
