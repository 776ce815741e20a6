"""The `acp` provider's contract, on other people's agents."""

import pytest
from hostler.testing import contract

from tests.support.rigs.peers import ClaudeAcpRig, CodexAcpRig, QwenRig

pytestmark = pytest.mark.peers


class TestClaudeAgentAcp(contract.ProviderContract):
    rig_class = ClaudeAcpRig


class TestCodexAcp(contract.ProviderContract):
    rig_class = CodexAcpRig


class TestQwenCode(contract.ProviderContract):
    rig_class = QwenRig
