import pytest
from hostler.testing.contract.stage import staged, use_tool

from tests.isolation import rigs

pytestmark = pytest.mark.sandbox


def test_an_exit_code_is_read_from_the_chat_file_in_the_sandboxs_home(tmp_path):
    with staged(rigs.Gemini, tmp_path) as stage:
        completed = use_tool(stage, stage.rig.run_command("echo so far; exit 3")).one("tool_completed")
        assert (completed["status"], completed["exit_code"]) == ("failed", 3)
