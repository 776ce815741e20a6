from contextlib import ExitStack, closing

import pytest

from tests.faces.acp_client import AcpClient
from tests.faces.lsp_client import LspClient
from tests.support.rigs.codex import CodexRig


@pytest.fixture
def start_lsp(user_home):
    with ExitStack() as clients:
        yield lambda env=None: clients.enter_context(closing(LspClient(user_home, env)))


@pytest.fixture
def start_acp(user_home):
    with ExitStack() as clients:

        def start(*arguments, env=None, **initialize):
            client = clients.enter_context(closing(AcpClient(user_home, *arguments, env=env)))
            client.run(client.agent.initialize(protocol_version=1, **initialize))
            return client

        yield start


@pytest.fixture
def codex(user_home):
    with closing(CodexRig(user_home)) as rig:
        yield rig
