from hostler.testing import contract

from tests.support.rigs.opencode import OpenCodeRig, OpenCodeRunRig


class TestOpenCode(contract.ProviderContract):
    rig_class = OpenCodeRig


class TestOpenCodeRun(contract.ProviderContract):
    rig_class = OpenCodeRunRig
