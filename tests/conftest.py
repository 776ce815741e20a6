"""Fixtures for every suite. A test of one provider gets its own from `hostler.testing.fixtures.ProviderTest`."""

import signal
from contextlib import ExitStack

import pytest
from hostler.testing import ScriptedModel, Server
from hypothesis import HealthCheck, settings

from tests.support.sizes import sized
from tests.support.temporary import use_a_clean_temporary_folder

settings.register_profile(
    "hostler",
    max_examples=sized(200, 4000),
    derandomize=sized(True, False),
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("hostler")


def pytest_configure(config):
    # A background job ignores SIGINT, and nohup ignores SIGHUP. The programs that tests signal would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    use_a_clean_temporary_folder()


@pytest.fixture
def user_home(tmp_path):
    """A private HOME."""
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "work space").mkdir()
    return tmp_path / "work space"


@pytest.fixture
def start_server(user_home):
    """Starts servers that share one home: `start_server(env, **initialize_params)`."""
    with ExitStack() as servers:
        yield lambda env=None, **initialize: servers.enter_context(Server(user_home, env, **initialize))


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def mock_config(workspace):
    """Makes a config for the mock: `mock_config(scenario="approval", delay_ms=5)`."""

    def mock_config(**options):
        return {"workspace": str(workspace), "provider": "mock", "provider_config": {"type": "mock", **options}}

    return mock_config


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
