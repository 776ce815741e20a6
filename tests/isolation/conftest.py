import os
from pathlib import Path

import pytest

from tests.isolation.rigs import KEY, SANDBOX
from tests.support.clis import REPOSITORY


@pytest.fixture(scope="session")
def plugins(tmp_path_factory):
    """The variables with which a server finds the shell provider, the example plug-in and the file keyring."""
    site = tmp_path_factory.mktemp("site")
    (listing := site / "plugins-1.0.dist-info").mkdir()
    (listing / "METADATA").write_text("Metadata-Version: 2.1\nName: plugins\nVersion: 1.0\n")
    (listing / "entry_points.txt").write_text(
        "[hostler.providers]\nshell = shell_provider:Shell\npipe = hostler_pipe:Pipe\n"
    )
    folders = (site, Path(__file__).with_name("plugins"), REPOSITORY / "examples/plugin")
    return {"PYTHONPATH": os.pathsep.join(map(str, folders))}


@pytest.fixture
def server(start_server, plugins):
    return start_server(plugins | {"TEST_KEY": KEY})


@pytest.fixture
def config(workspace):
    return {"workspace": str(workspace), "provider": "shell", "isolation": SANDBOX, "memory": True}


@pytest.fixture
def diary(user_home):
    """A file that no isolated agent may see."""
    (user_home / "private").mkdir()
    (user_home / "private/diary").write_text("diary-marker")
    return user_home / "private/diary"
