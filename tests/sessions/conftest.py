import pytest

from tests.support.puppet import plug_in


@pytest.fixture
def start_server(start_server, tmp_path):
    """Every server here has the puppets."""
    puppets = plug_in(tmp_path / "plug-ins")
    return lambda env=None, **initialize: start_server(puppets | (env or {}), **initialize)


@pytest.fixture
def left(workspace):
    """Makes a config for the first puppet: `left(script="say('hi')")`."""
    return lambda **options: {
        "workspace": str(workspace),
        "provider": "left",
        "provider_config": {"type": "left", **options},
    }


@pytest.fixture
def session(server, left):
    return server.spawn(left())
