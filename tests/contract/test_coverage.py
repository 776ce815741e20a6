from hostler.protocol import Capabilities
from hostler.testing.contract.stage import COVERED


def test_each_capability_has_a_contract_test():
    assert set(Capabilities.model_fields) == COVERED, "mark its test in hostler.testing.contract with @covers"
