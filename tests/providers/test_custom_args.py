"""`custom_args` never undo a setting in silence."""

import pytest
from hostler.sdk import Registry, overridden


@pytest.mark.parametrize(
    ("name", "options", "args"),
    [
        ("claude", {"max_turns": 3}, ["--max-turns", "300"]),
        ("codex", {"sandbox_mode": "read-only"}, ["-s", "danger-full-access"]),
        ("gemini", {"approval_mode": "plan"}, ["--yolo"]),
        ("opencode", {"agent": "plan"}, ["--agent=build"]),
    ],
)
def test_a_flag_against_a_restriction_is_an_invalid_config(name, options, args):
    provider = Registry().get(name)
    assert provider.check(provider.config_model(), args) == []
    (problem,) = provider.check(provider.config_model(**options), args)
    assert problem.path == "/custom_args"


def test_a_flag_that_names_another_model_gives_a_notice():
    (notice,) = overridden("model", "mine", ["--model=mine", "-m", "other"], "--model", "-m")
    assert (notice.code, notice.message) == ("setting_ignored", "model is ignored: custom_args sets it to other.")
    assert overridden("model", "mine", ["-m", "mine"], "-m") == overridden("model", None, ["-m", "other"], "-m") == []
