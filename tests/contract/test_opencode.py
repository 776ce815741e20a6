import pytest
from hostler.testing import contract

from tests.support.rigs.opencode import OpenCodeRig, OpenCodeRunRig


class TestOpenCode(contract.ProviderContract):
    rig_class = OpenCodeRig


@pytest.mark.slow  # tests/providers/opencode has the quick tests of this transport.
class TestOpenCodeRun(contract.ProviderContract):
    rig_class = OpenCodeRunRig

    # Each turn here costs a start of the CLI, and these do not depend on the transport.
    test_it_is_listed_with_its_config_form = None
    test_it_goes_on_after_a_launch_in_its_terminal = None
    test_attached_files_reach_the_model_and_stay_text = None
    test_clear_cures_a_history_that_the_model_refuses = None
    # tests/providers/opencode checks these in one turn.
    test_an_image_reaches_the_model = None
    test_the_context_fill_is_reported = None
    test_an_mcp_server_is_called_with_its_own_environment = None
    test_memory_is_written_unasked_and_opens_nothing_beside_it = None
