import shutil
import sys

import pytest
from hostler.testing.contract.stage import Stage

if sys.platform != "win32":
    collect_ignore = ["test_commands.py", "test_contract.py", "test_programs.py", "test_sessions.py"]


@pytest.fixture(scope="module", autouse=True)
def git_may_be_missing():
    """Wine has none. The contract's workspace is then a plain folder."""
    with pytest.MonkeyPatch.context() as patch:
        if not shutil.which("git"):
            patch.setattr(Stage, "git", lambda *_: "")
        yield
