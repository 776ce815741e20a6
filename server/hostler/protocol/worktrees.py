"""A session's own checkout: its changes, a check in it, and taking them into the workspace."""

from typing import Annotated

from pydantic import Field

from .base import Model
from .sessions import SessionParams
from .turns import FileChange


class SessionDiffResult(Model):
    changes: list[FileChange]
    added_lines: int
    removed_lines: int
    unapplied: bool
    """`session/delete` would refuse without `discard`."""


class SessionFileParams(SessionParams):
    path: str
    """A path from `session/diff`."""


class SessionCheckParams(SessionParams):
    command: Annotated[str, Field(pattern=r"^[^\x00]+$")]
    """For `sh -c`, or on Windows for PowerShell."""


class SessionCheckResult(Model):
    exit_code: int
    output: str
    """Its stdout and stderr together. The middle of a long one is cut."""


class SessionApplyParams(SessionParams):
    branch: Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")] | None = None
    """Make a new branch of this name in the workspace's repository, and leave the workspace's files alone."""


class SessionApplyResult(Model):
    paths: list[str]
    turn_id: str | None = None
    """What `turn/revert` takes to undo it. Absent with `branch`, and when there was nothing to apply."""
