import pytest

# These restart a CLI that is slow to start, and `make test` runs them on Codex and Claude Code.
RESTARTING = {
    "test_tools_and_permissions_outlast_a_fallback_and_a_switch",
    "test_clear_cures_a_history_that_the_model_refuses",
}
SLOW = {
    "TestGemini": RESTARTING,
    "TestOpenCode": RESTARTING,
    "TestAcp": {
        *RESTARTING,
        # `make test` runs these on Gemini, whose adapter builds on this one.
        "test_a_lost_conversation_is_replaced_once_with_a_handoff",
        "test_a_compaction_leaves_the_model_a_summary_and_the_journal_everything",
        "test_a_fork_keeps_what_came_before_and_leaves_its_parent_alone",
        "test_the_apps_tool_is_called_unasked_also_after_a_resume",
    },
}


def pytest_itemcollected(item):
    if item.cls and item.originalname in SLOW.get(item.cls.__name__, ()):
        item.add_marker(pytest.mark.slow)
