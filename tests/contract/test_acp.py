from hostler.testing import contract

from tests.support.rigs.acp import AcpRig


class TestAcp(contract.ProviderContract):
    rig_class = AcpRig
