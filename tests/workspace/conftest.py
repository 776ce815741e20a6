import os
import subprocess
import time
from uuid import uuid4

import pytest
import trio
from hostler.workspace import patch
from hostler.workspace.entries import display
from hostler.workspace.ownership import Activity
from hostler.workspace.revert import Plan, Revert
from hostler.workspace.shadow import ShadowRepo


class Workspace:
    """A folder, its shadow repository, and short ways to change it. Every change in a turn here is the turn's."""

    def __init__(self, path, store):
        path.mkdir(parents=True, exist_ok=True)
        self.path, self.store = path, store
        self.repo = ShadowRepo(store, path)
        self.private = []

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def sh(self, script):
        return subprocess.run(["sh", "-ec", script], cwd=self.path, check=True, capture_output=True).stdout

    async def run(self, function, *args):
        async with self.repo.locked():
            return await trio.to_thread.run_sync(function, *args)

    async def capture(self):
        await self.run(self.repo.capture)

    async def turn(self, script, meanwhile=None):
        """The turn's changes. `meanwhile` is awaited after the script."""
        turn_id = str(uuid4())
        began_at = await self.run(self.repo.begin_turn, turn_id, self.private)
        activity = Activity(self.path, began_at, reports_tools=False)
        self.sh(script)
        if meanwhile:
            await meanwhile()
        activity.lifetime.end = time.time()
        await self.run(self.repo.end_turn, turn_id, activity, list)
        return await self.run(self.repo.changes, turn_id)

    async def changed_by(self, script, meanwhile=None):
        return [display(change.path) for change in (await self.turn(script, meanwhile)).files]

    async def diff(self, changes):
        return await self.run(patch.describe, self.repo, changes)

    async def revert(self, changes, reapply=False):
        plan = Plan.of([(changes, changes.paths)], reapply=reapply)
        with self.repo.root() as root:
            revert = Revert(root, self.repo.blobs, plan)
            for step in (revert.check, revert.save, revert.apply):
                await self.run(step)
        return plan.paths

    def state(self):
        return {
            str(path.relative_to(self.path)): (
                path.lstat().st_mode,
                path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
            )
            for path in self.path.rglob("*")
        }


@pytest.fixture
def make_workspace(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return lambda name, store="store": Workspace(tmp_path / name, tmp_path / store)


@pytest.fixture
def ws(make_workspace):
    return make_workspace("work")
