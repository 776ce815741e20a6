"""Snapshots of a workspace, the diff between two of them, and undoing that diff."""

from hostler.workspace.errors import RevertConflict, SnapshotUnavailable
from hostler.workspace.snapshots import Snapshots

__all__ = ["RevertConflict", "SnapshotUnavailable", "Snapshots"]
