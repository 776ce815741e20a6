"""The contract that every provider passes, through a real `hostler serve`.

class TestMine(contract.ProviderContract):
    rig_class = MyRig
"""

from hostler.testing.contract.app import AnswerTests, AppToolTests, HandoverTests
from hostler.testing.contract.approvals import ApprovalTests
from hostler.testing.contract.chat import ChatTests
from hostler.testing.contract.context import ContextTests
from hostler.testing.contract.continuity import ContinuityTests
from hostler.testing.contract.history import HistoryTests
from hostler.testing.contract.limits import LimitTests
from hostler.testing.contract.model import ModelTests
from hostler.testing.contract.permissions import PermissionTests
from hostler.testing.contract.stage import StageFixtures
from hostler.testing.contract.tools import ToolTests
from hostler.testing.contract.turns import TurnTests


# pytest runs the last base first. The tests that restart the provider or swell its history come late.
class ProviderContract(
    HistoryTests,
    ContinuityTests,
    HandoverTests,
    AppToolTests,
    PermissionTests,
    ToolTests,
    LimitTests,
    AnswerTests,
    ChatTests,
    ApprovalTests,
    ModelTests,
    TurnTests,
    ContextTests,
    StageFixtures,
):
    """Most tests share one session, since a real CLI starts slowly. Under xdist, pass `--dist loadscope`."""
