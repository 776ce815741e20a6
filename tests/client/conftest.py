import pytest
from hostler.client import connect
from hostler.testing import clean_env

from tests.support.puppet import plug_in


@pytest.fixture(params=["asyncio", "trio"])
def backend(request):
    return request.param


@pytest.fixture
def open_client(user_home, tmp_path):
    env = clean_env(user_home) | plug_in(tmp_path / "plug-in")
    return lambda command=None, **options: connect(command, env=env, **options)
