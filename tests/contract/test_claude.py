from hostler.testing import contract

from tests.support.rigs.claude import ClaudeRig


class TestClaude(contract.ProviderContract):
    rig_class = ClaudeRig
