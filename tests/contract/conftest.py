import pytest

# `make test` runs each of these on Codex and Claude Code, and `make test-slow` on the CLIs that start slowly.
ON_EVERY_SLOW_CLI = {
    "test_tools_and_permissions_outlast_a_fallback_and_a_switch",
    "test_clear_cures_a_history_that_the_model_refuses",
    "test_another_home_adopts_it_with_its_past_and_what_is_said_there_comes_back",
    "test_the_apps_tool_is_called_unasked_also_after_a_resume",
    "test_a_steer_in_a_turn_that_fails_has_reached_the_model_or_never_does",
    "test_an_added_rule_answers_the_next_request_and_sets_no_mode",
}
SLOW = {
    "TestGemini": {*ON_EVERY_SLOW_CLI, "test_a_3_mb_image_and_5_mb_of_output_cost_no_turn"},
    "TestOpenCode": {
        *ON_EVERY_SLOW_CLI,
        "test_a_subagents_actions_have_the_same_outcomes",
        "test_a_lost_conversation_is_replaced_once_with_a_handoff",
    },
    "TestAcp": {
        *ON_EVERY_SLOW_CLI,
        # `make test` runs these on Gemini, whose adapter builds on this one.
        "test_a_lost_conversation_is_replaced_once_with_a_handoff",
        "test_a_compaction_leaves_the_model_a_summary_and_the_journal_everything",
        "test_a_fork_keeps_what_came_before_and_leaves_its_parent_alone",
        "test_it_resumes_after_an_idle_stop_and_after_sigkill",
        "test_a_rate_limit_ends_the_turn_at_once",
        "test_a_refused_key_is_an_auth_error",
    },
}


def pytest_itemcollected(item):
    if item.cls and item.originalname in SLOW.get(item.cls.__name__, ()):
        item.add_marker(pytest.mark.slow)
