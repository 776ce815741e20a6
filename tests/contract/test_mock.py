from hostler.testing import contract

from tests.support.rigs.mock import MockRig


class TestMock(contract.ProviderContract):
    rig_class = MockRig
