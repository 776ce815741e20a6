"""git, the CLIs and the editors look for a project in every folder above their own, so tests need a clean place."""

import os
import tempfile
import warnings
from pathlib import Path

REPOSITORIES = (".git", ".hg", ".jj", ".svn")
INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "CONTEXT.md", "GEMINI.md")
AGENT_SETTINGS = (".agents", ".claude", ".codex", ".env", ".gemini", ".mcp.json", ".opencode", "opencode.json*")
TOOL_SETTINGS = (".helix", ".ignore", "*ruff.toml", "Cargo.toml", "node_modules", "package.json", "pyproject.toml")
LITTER = (*REPOSITORIES, *INSTRUCTIONS, *AGENT_SETTINGS, *TOOL_SETTINGS)


def litter_around(folder):
    return [found for parent in (folder, *folder.parents) for pattern in LITTER for found in parent.glob(pattern)]


def choose(folders):
    """The first that can be written and has no litter in it or above it."""
    usable = [folder.resolve() for folder in folders if os.access(folder, os.W_OK)]
    for folder in usable:
        if not litter_around(folder):
            return folder
    warnings.warn(f"Tests may be misled by {litter_around(usable[0])[0]}. Set TMPDIR to a clean folder.", stacklevel=1)
    return usable[0]


def use_a_clean_temporary_folder():
    # Codex's sandbox puts an empty `.git` in /tmp while it runs a command, so only the first process chooses.
    if "PYTEST_XDIST_WORKER" not in os.environ:
        folder = choose([Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp")])
        os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
