"""A turn's changes to the workspace: showing them, reverting them and applying them again."""

from typing import Annotated

from pydantic import Field

from .base import Model
from .turns import FileChange

_ABSOLUTE = r"^(/|[A-Za-z]:[\\/]|\\\\)[^\x00]*$"


class TurnParams(Model):
    session_id: str
    turn_id: str | None = None
    """Default: the turn that `turn/revert` would take."""


class TurnDiffResult(Model):
    changes: list[FileChange]
    """The turn's own changes."""
    outside_paths: list[str]
    """Files that someone else changed while the turn ran. One that is also in `changes` cannot be reverted."""


class TurnFileParams(Model):
    session_id: str
    turn_id: str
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
    turn_ids: list[str]
    """The turns concerned, oldest first."""
    not_reverted: list[NotReverted]
    """Show these to the user."""


class WorkspaceSavedParams(Model):
    paths: Annotated[list[Annotated[str, Field(pattern=_ABSOLUTE)]], Field(max_length=10_000)]
    """Absolute. A folder stands for all that is in it, as after a rename or a deletion."""
