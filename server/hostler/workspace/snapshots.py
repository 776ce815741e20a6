import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import trio

from hostler.protocol import FileChange
from hostler.workspace.changes import compare, describe, display, read_file
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.recorder import Recorder
from hostler.workspace.revert import Revert
from hostler.workspace.store import Store


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SnapshotUnavailable(f"Could not {action}: {error}") from error


class Snapshots:
    """One session's snapshots of its workspace, kept in the folder `store`, which processes may share.

    Ignored files and the folders in `exclude` are left out. Every method may raise `SnapshotUnavailable`.
    """

    def __init__(self, store: Path, workspace: Path, exclude: Sequence[Path] = ()) -> None:
        self._store = Store(store.absolute())
        self._workspace = workspace
        self._recorder = Recorder(self._store, workspace, exclude)

    async def take(self) -> str:
        """Record the workspace and return the snapshot's id. Equal ids mean equal files."""
        with _explained("take a snapshot of the workspace"):
            return await self._recorder.take()

    async def diff(self, before: str, after: str) -> list[FileChange]:
        """A unified diff for each changed file. A rename is a deletion and an addition."""
        with _explained("read the snapshots"):
            return [] if before == after else await describe(self._store, before, after)

    async def changed_paths(self, before: str, after: str) -> list[str]:
        with _explained("read the snapshots"):
            changes = [] if before == after else await compare(self._store, before, after)
        return [display(change.path) for change in changes if change.real]

    async def read(self, tree: str, path: str) -> bytes | None:
        """The content of a file, named as in a diff, or None if the snapshot has none. A symlink gives its target."""
        with _explained("read the snapshot"):
            return await read_file(self._store, tree, path)

    async def revert(self, before: str, after: str) -> list[str]:
        """Undo every change from `before` to `after`, or none: `RevertConflict` names the files changed since."""
        with _explained("revert, so nothing was changed"):
            changes = [change for change in await compare(self._store, before, after) if change.real]
            if not changes:
                return []
            async with self._store.locked():
                with tempfile.TemporaryFile(dir=self._store.path) as blobs:
                    wanted = b"".join(change.old.blob + b"\n" for change in changes if change.old)
                    await self._store.read("cat-file", "--batch", stdin=wanted, into=blobs)
                    blobs.seek(0)
                    start = len(self._store.prefix())
                    recorded = await trio.to_thread.run_sync(self._store.permissions)
                    permissions = {path[start:]: mode for path, mode in recorded.items()}
                    marker = self._store.path / f"reverting-{before}-{after}"
                    staging = f".hostler-revert-{before[:8]}{after[:8]}".encode()
                    revert = Revert(changes, blobs, permissions, staging, resuming=marker.exists())
                    await trio.to_thread.run_sync(revert.run, self._workspace, marker)
        return [display(change.path) for change in changes]
