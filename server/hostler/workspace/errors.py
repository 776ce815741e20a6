class SnapshotUnavailable(Exception):
    """A snapshot could not be taken, read or restored. The message is for a person."""


class GitFailed(SnapshotUnavailable):
    """git ran and reported an error."""


class RevertConflict(Exception):
    """These paths are no longer as the turn left them, so nothing was reverted."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"Nothing was reverted, because these files have changed since: {', '.join(paths[:20])}.")
        self.paths = paths
