import os
import subprocess

import pytest
from hostler.workspace import Snapshots, recorder


class Workspace:
    """A folder, its snapshots, and short ways to change it."""

    def __init__(self, path, store):
        path.mkdir(parents=True, exist_ok=True)
        self.path, self.store = path, store
        self.snapshots = Snapshots(store, path)

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def sh(self, script):
        return subprocess.run(["sh", "-ec", script], cwd=self.path, check=True, capture_output=True).stdout

    async def turn(self, script):
        before = await self.snapshots.take()
        self.sh(script)
        return before, await self.snapshots.take()

    async def changed_by(self, script):
        return await self.snapshots.changed_paths(*await self.turn(script))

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
    monkeypatch.setattr(recorder, "MAX_LISTING_SECONDS", 120)
    return lambda name, store="store": Workspace(tmp_path / name, tmp_path / store)


@pytest.fixture
def ws(make_workspace):
    return make_workspace("work")
