"""What cannot be isolated is refused, and never runs."""

import os
import shutil
import subprocess
import sys

import pytest
import trio
from hostler.isolation import upstream_of, why_unavailable
from hostler.sdk import Registry
from hostler.testing.server import RpcError

from tests.isolation.rigs import KEY, SANDBOX
from tests.support.clis import CLI_BIN
from tests.support.docs import examples


def test_with_no_bubblewrap_nothing_runs(start_server, plugins, config, workspace, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    (tools / "bash").symlink_to(shutil.which("bash"))
    server = start_server(plugins | {"PATH": str(tools)})

    refusal = server.error("session/spawn", config=config)
    assert refusal["data"]["type"] == "unsupported"
    assert "apt install bubblewrap" in refusal["message"]
    assert server.call("session/list")["sessions"] == server.call("agent/list")["agents"] == []

    session = server.spawn(config | {"isolation": {"type": "none"}})
    session.run(": > before")
    server.call("config/update", agent_id=session.agent_id, patch={"isolation": SANDBOX})
    assert "bubblewrap" in session.run(": > after", status="failed").end["error"]["message"]
    assert [path.name for path in workspace.iterdir()] == ["before"]


def test_a_trial_of_bubblewrap_that_hangs_holds_up_no_other_request(start_server, mock_config, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    os.mkfifo(tools / "gate")
    (tools / "bwrap").write_text(f"#!/bin/sh\ncat '{tools}/gate' >&2; exit 1\n")
    (tools / "bwrap").chmod(0o755)
    server = start_server({"PATH": f"{tools}:/usr/bin:/bin"})

    spawn = server.send("session/spawn", config=mock_config() | {"isolation": SANDBOX})
    with (tools / "gate").open("w") as gate:
        assert server.spawn(mock_config()).run("hi").text == "echo: hi"
        gate.write("released-marker")
    with pytest.raises(RpcError, match="released-marker"):
        server.result(spawn)


def test_another_system_is_told_to_use_a_remote_server(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in trio.run(why_unavailable)


@pytest.mark.sandbox
def test_with_no_user_namespaces_the_cause_is_named():
    without = ["bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]
    ask = [sys.executable, "-c", "import trio, hostler.isolation as it; print(trio.run(it.why_unavailable))"]
    assert "needs unprivileged user namespaces" in subprocess.check_output([*without, *ask], text=True)
    assert trio.run(why_unavailable) is None


@pytest.mark.sandbox
def test_a_folder_that_would_undo_the_sandbox_is_refused(server, config, tmp_path, workspace):
    (tmp_path / "link").symlink_to(server.user_home)
    (server.home / "common").mkdir(parents=True, exist_ok=True)
    (workspace / "claude").symlink_to(CLI_BIN / "claude")
    own_cli = {"provider": "claude", "provider_config": {"type": "claude", "executable": str(workspace / "claude")}}
    for change, path, cause in [
        ({"workspace": str(server.user_home)}, "/workspace", "your home folder"),
        ({"workspace": str(tmp_path)}, "/workspace", "your home folder"),
        ({"workspace": str(tmp_path / "link")}, "/workspace", "your home folder"),
        ({"workspace": str(server.home)}, "/workspace", "contain hostler's home"),
        ({"workspace": str(server.home / "common")}, "/workspace", "be in hostler's home"),
        ({"workspace": sys.prefix}, "/workspace", "hostler's installation"),
        (own_cli, "/workspace", "the provider's CLI"),
        ({"include_directories": [str(tmp_path / "link")]}, "/include_directories/0", "your home folder"),
    ]:
        (problem,) = server.error("session/spawn", config=config | change)["data"]["problems"]
        assert problem["path"] == path
        assert cause in problem["message"]
    assert server.call("session/list")["sessions"] == []


@pytest.mark.sandbox
@pytest.mark.parametrize("variable", ["PATH", "PYTHONPATH"])
def test_a_workspace_in_which_the_server_looks_for_code_is_refused(variable, start_server, mock_config, workspace):
    server = start_server({variable: f"{workspace}/.venv/bin:/usr/bin:/bin"})
    refusal = server.error("session/spawn", config=mock_config() | {"isolation": SANDBOX})
    assert f"the server's {variable}" in refusal["message"]


def test_the_server_imports_nothing_from_the_folder_that_it_starts_in(start_server, user_home):
    (user_home / "trio.py").write_text("raise SystemExit('imported')")
    assert start_server().call("session/list")["sessions"] == []


@pytest.mark.sandbox
def test_a_missing_key_is_refused_at_spawn_switch_and_fork(start_server, plugins, config, mock_config, model):
    login = {"CLAUDE_CODE_OAUTH_TOKEN": "dummy", "PATH": f"{CLI_BIN}:/usr/bin:/bin", "BROKEN_KEY": f"{KEY} é"}
    server = start_server(plugins | login)
    session = server.spawn(mock_config() | {"isolation": SANDBOX})
    half = {"type": "acp", "command": ["opencode"], "api_key_env": "KEY"}
    for choice, advice in [
        ({"provider": "claude"}, "needs an API key. Set ANTHROPIC_AUTH_TOKEN or ANTHROPIC_API_KEY"),
        ({"provider": "claude"}, "subscription cannot be isolated: its token"),
        ({"provider": "codex"}, "run `codex login`"),
        ({"provider": "codex"}, "OPENAI_API_KEY"),
        ({"provider": "gemini"}, "GEMINI_API_KEY"),
        ({"provider": "opencode", "model": "openrouter/a/b"}, "OPENROUTER_API_KEY"),
        ({"provider": "opencode"}, "needs an endpoint"),
        ({"provider": "acp", "provider_config": half}, "Set both"),
        ({"provider": "shell", "endpoint": {"base_url": model.url, "api_key_env": "UNSET"}}, "UNSET, which is not set"),
        ({"provider": "shell", "endpoint": {"base_url": model.url, "api_key_env": "BROKEN_KEY"}}, "not ASCII"),
    ]:
        for refusal in (
            server.error("session/spawn", config=config | choice),
            session.error("session/switch", override=choice),
            session.error("session/fork", override=choice),
        ):
            assert advice in refusal["message"]
            assert KEY not in str(refusal)
    assert [each["provider"] for each in server.call("session/list")["sessions"]] == ["mock"]


@pytest.mark.sandbox
def test_the_examples_in_the_docs_are_sound(start_server, workspace, model):
    server = start_server(
        {"PATH": f"{CLI_BIN}:/usr/bin:/bin", "ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
    )
    plain, keyring = examples("security.md")
    assert server.spawn(plain | {"workspace": str(workspace)}).run("Hello.").text == "ok"
    server.call("agent/create", config=keyring | {"workspace": str(workspace)})


@pytest.mark.parametrize(
    ("name", "model", "variable", "url"),
    [
        ("claude", None, "ANTHROPIC_API_KEY", "https://api.anthropic.com"),
        ("codex", None, "OPENAI_API_KEY", "https://api.openai.com/v1"),
        ("gemini", None, "GEMINI_API_KEY", "https://generativelanguage.googleapis.com"),
        ("opencode", "anthropic/claude", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1"),
    ],
)
def test_the_default_upstream_is_the_public_api(name, model, variable, url):
    provider = Registry().get(name)
    api = upstream_of(provider, None, provider.sandbox(provider.config_model(), model).api, {variable: KEY})
    assert (api.base_url, api.key) == (url, KEY)
