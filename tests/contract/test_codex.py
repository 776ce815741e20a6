from hostler.testing import contract

from tests.support.rigs.codex import CodexRig


class TestCodex(contract.ProviderContract):
    rig_class = CodexRig
