import json
from contextlib import closing

import pytest
from hostler.agents import Agents
from hostler.sdk import Registry
from hostler.store import Store

from tests.support.blocking import Blocking


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "hostler home"


@pytest.fixture
def store(home):
    with closing(Store(home)) as store:
        yield store


@pytest.fixture
def agents(home, store, registry):
    return Blocking(Agents(home, store, registry))


@pytest.fixture
def config(workspace):
    """`config("codex", {"sandbox_mode": ...}, model=...)`."""

    def config(provider="codex", options=None, **fields):
        nested = {} if options is None else {"provider_config": {"type": provider, **options}}
        return {"workspace": str(workspace), "provider": provider, **nested, **fields}

    return config


@pytest.fixture
def wardian(tmp_path):
    """A Wardian home."""
    (tmp_path / "wardian é/settings").mkdir(parents=True)
    return tmp_path / "wardian é"


@pytest.fixture
def entry(workspace):
    return lambda id="a", **fields: {"session_id": id, "folder": str(workspace), **fields}


@pytest.fixture
def state_file(wardian):
    def state_file(*entries):
        path = wardian / "settings/state.json"
        path.write_text(json.dumps(entries, indent=2))
        return path

    return state_file
