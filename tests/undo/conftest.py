import pytest

from tests.support.worker import plug_in
from tests.undo.user import User


@pytest.fixture
def start_server(start_server, tmp_path):
    plug_ins = plug_in(tmp_path / "plug-ins")
    return lambda env=None, **initialize: start_server(plug_ins | (env or {}), **initialize)


@pytest.fixture
def spawn(server, workspace):
    return lambda folder=workspace, provider="worker", on=server: on.spawn(
        {"workspace": str(folder), "provider": provider}
    )


@pytest.fixture
def session(spawn):
    return spawn()


@pytest.fixture
def user(workspace, user_home, tmp_path):
    return User(workspace, user_home, tmp_path)
