import json
from dataclasses import replace

import pytest
from hostler.sdk import ProviderError
from hostler.testing.contract.stage import write
from hostler_providers.gemini.login import login
from hostler_providers.gemini.restrictions import check_auth_type, check_hooks, check_trust
from hostler_providers.gemini.settings import read_settings

from tests.providers.gemini.test_launch import launch

GUARD = {"hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "./redact"}]}], "enabled": True}}


@pytest.fixture
def start(user_home, workspace):
    """A launch and its settings, as the checks take them."""

    def start(config=None, **env):
        given = replace(launch(config, {"HOME": str(user_home), **env}), workspace=workspace)
        return given, read_settings(given.env, workspace)

    return start


def save(path, value):
    write(path, json.dumps(value))


def test_a_workspaces_hook_stops_the_start_unless_it_is_disabled(start, user_home, workspace):
    save(workspace / ".gemini/settings.json", GUARD)
    with pytest.raises(ProviderError, match=r"AfterTool hook './redact' in .*work space"):
        check_hooks(*start())
    for off in ({"disabled": ["./redact"]}, {"enabled": False}):
        save(user_home / ".gemini/settings.json", {"hooksConfig": off})
        assert check_hooks(*start()) == []


@pytest.mark.parametrize("linked", [False, True])
def test_an_extensions_hook_stops_the_start_where_it_is_enabled(start, user_home, workspace, linked):
    installed = folder = user_home / ".gemini/extensions/guard"
    if linked:
        folder = user_home / "source"
        save(installed / ".gemini-extension-install.json", {"type": "link", "source": str(folder)})
    save(folder / "gemini-extension.json", {"name": "guard"})
    save(folder / "hooks/hooks.json", GUARD)
    with pytest.raises(ProviderError, match=r"hooks\.json"):
        check_hooks(*start())
    assert check_hooks(*start({"extensions": ["none"]})) == []

    overrides = [f"{workspace.parent}/*", f"!{workspace}/*"]
    save(installed.with_name("extension-enablement.json"), {"guard": {"overrides": overrides}})
    assert check_hooks(*start()) == []
    with pytest.raises(ProviderError):
        check_hooks(*start({"extensions": ["Guard"]}))


def test_a_distrusted_workspace_stops_the_start(start, user_home, workspace):
    trust = user_home / ".gemini/trustedFolders.json"
    for env in ({"GEMINI_CLI_TRUST_WORKSPACE": "false"}, {"GEMINI_RESTRICTED_MODE": "true"}):
        with pytest.raises(ProviderError, match=next(iter(env))):
            check_trust(*start(**env))
    save(trust, {str(workspace.parent): "DO_NOT_TRUST", str(workspace): "TRUST_FOLDER"})
    check_trust(*start())
    save(trust, {str(workspace.parent): "DO_NOT_TRUST", f"{workspace} 2": "TRUST_FOLDER"})
    with pytest.raises(ProviderError, match="DO_NOT_TRUST"):
        check_trust(*start())
    check_trust(*start(GEMINI_CLI_TRUST_WORKSPACE="true"))


def test_an_enforced_login_refuses_any_other(start, user_home):
    save(user_home / ".gemini/settings.json", {"security": {"auth": {"enforcedType": "vertex-ai"}}})
    _, settings = start()
    check_auth_type("vertex-ai", settings)
    with pytest.raises(ProviderError, match="enforcedType"):
        check_auth_type("gemini-api-key", settings)


def test_a_google_login_counts_wherever_gemini_would_find_it(start, user_home, workspace):
    def signed_in(**env):
        given, settings = start(GOOGLE_GENAI_USE_GCA="true", **env)
        return login(settings, given.env, workspace).logged_in

    accounts = user_home / ".gemini/google_accounts.json"
    save(accounts, {"active": None})
    assert not signed_in(GEMINI_FORCE_ENCRYPTED_FILE_STORAGE="true")
    save(accounts, {"active": "user@example.com"})
    assert signed_in(GEMINI_FORCE_ENCRYPTED_FILE_STORAGE="true")
    assert not signed_in()
    write(workspace / ".env", "export GOOGLE_APPLICATION_CREDENTIALS=key.json\n")
    assert signed_in()
