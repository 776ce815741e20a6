from pathlib import Path

import pytest
from hostler.testing import Server

from tests.support.worker import plug_in
from tests.undo.user import User


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for a whole file, since each test has a workspace of its own."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "home").mkdir()
    with Server(folder / "home", plug_in(folder / "plug-ins")) as server:
        yield server


@pytest.fixture
def user(server, workspace, tmp_path):
    return User(workspace, server.user_home, tmp_path)


@pytest.fixture
def spawn(server, workspace):
    def spawn(folder=workspace, on=server, **config):
        return on.spawn({"workspace": str(folder), "provider": "worker", **config}, worktree=True)

    return spawn


@pytest.fixture
def inside(server, tmp_path):
    """Someone who looks into a session's worktree."""
    return lambda session: User(Path(session.info["worktree"]), server.user_home, tmp_path)
