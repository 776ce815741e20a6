"""A turn's changes to the workspace: showing them, reverting them and applying them again."""

from typing import Annotated

from pydantic import Field

from .base import Model
from .turns import FileChange


class TurnParams(Model):
    session_id: str
    turn_id: str


class TurnDiffResult(Model):
    changes: list[FileChange]
    """The turn's own changes."""
    outside_paths: list[str] = Field(default=[])
    """Files that someone else changed while the turn ran. One that is also in `changes` cannot be reverted."""


class TurnFileParams(TurnParams):
    path: str
    """A path from `turn/diff`."""


class TurnFileResult(Model):
    before: str | None = None
    """Base64. Absent if the turn added the file."""
    after: str | None = None
    """Base64. Absent if the turn deleted the file."""


class TurnRevertParams(Model):
    session_id: str
    turn_id: str | None = None
    """Default: for a revert, the newest turn that changed files and is not reverted. For a reapply, all that the
    newest revert undid."""
    later_turns: bool | None = None
    """Also every turn after it, all or none."""
    paths: Annotated[list[str], Field(min_length=1)] | None = None
    """Only these files, named as in `turn/diff`."""
    dry_run: bool | None = None
    """Gives the same result or error, and changes nothing."""


class NotReverted(Model):
    """Something that a turn did and a revert leaves as it is."""

    path: str | None = None
    reason: str
    """A sentence for the user."""


class TurnRevertResult(Model):
    paths: list[str]
    """The files that were put back."""
    turn_ids: list[str] = Field(default=[])
    """The turns concerned, oldest first."""
    not_reverted: list[NotReverted] = Field(default=[])
    """Show these to the user."""


class WorkspaceSavedParams(Model):
    paths: Annotated[list[str], Field(max_length=10_000)]
    """Absolute."""
