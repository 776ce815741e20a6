class SnapshotUnavailable(Exception):
    """A snapshot could not be taken, read or restored. The message is for a person."""


class GitFailed(SnapshotUnavailable):
    """git ran and reported an error."""


class RevertConflict(Exception):
    """These paths are no longer as the turn left them, so nothing was reverted."""

    def __init__(self, paths: list[str]) -> None:
        more = f" and {len(paths) - 10} more" if len(paths) > 10 else ""
        super().__init__(f"Changed since the turn ended: {', '.join(paths[:10])}{more}")
        self.paths = paths
