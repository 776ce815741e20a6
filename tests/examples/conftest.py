from contextlib import closing

import pytest
from hostler.testing import clean_env

from tests.support.rigs.codex import CodexRig


@pytest.fixture
def codex(user_home):
    with closing(CodexRig(user_home)) as rig:
        yield rig


@pytest.fixture
def env(codex, user_home):
    return clean_env(user_home) | codex.env()
