"""Logins and models, as the real CLI reports them."""

import json

import pytest
from hostler.testing import clean_env
from hostler.testing.contract.stage import write
from hostler_providers.claude import Claude
from hostler_providers.claude.config import ClaudeConfig

from tests.support.clis import cli_path


@pytest.fixture
def config():
    return ClaudeConfig(executable=str(cli_path("claude")))


async def test_auth_says_which_login_wins(config, user_home):
    env = clean_env(user_home)
    keyed = env | {"ANTHROPIC_API_KEY": "dummy-key"}
    assert not (await Claude().auth(config, env)).logged_in
    assert (await Claude().auth(config, keyed)).source == "ANTHROPIC_API_KEY"

    login = {"accessToken": "dummy", "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
    write(user_home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))
    assert (await Claude().auth(config, env)).source == "Claude subscription (max)"
    source = (await Claude().auth(config, keyed)).source
    assert source.startswith("ANTHROPIC_API_KEY, which wins over your Claude subscription")
    assert "unset_env" in source


async def test_models_are_listed_without_a_login_and_run_no_hook(config, user_home):
    hook = {"type": "command", "command": f"touch {user_home}/hooked"}
    write(user_home / ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    models = {model.id: model for model in await Claude().models(config, clean_env(user_home))}
    assert models["default"].is_default
    assert "high" in models["sonnet"].efforts
    assert not (user_home / "hooked").exists()
