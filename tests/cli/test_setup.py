"""`hostler setup`, `doctor` and `open`, on the real Codex and Claude Code."""

import json
import shutil

import pytest
from hostler.testing import Text

from tests.support.clis import cli_path
from tests.support.rigs.codex import CodexRig


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def programs(user, tmp_path):
    """A PATH with Node, and no agent CLI yet."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "node").symlink_to(shutil.which("node"))
    user.env["PATH"] = f"{folder}:/usr/bin:/bin"
    return folder


def test_setup_installs_and_logs_in_once_the_user_agrees(user, server, mock_agent, programs, tmp_path):
    # There is no registry and no browser here: this npm puts the real Codex on PATH, and its login takes a key.
    codex = cli_path("codex")
    login = f"echo dummy-key | exec {codex} login --with-api-key"
    program(tmp_path / "codex", f'if [ "$*" = login ]; then {login}; else exec {codex} "$@"; fi')
    program(programs / "npm", f'echo "npm $*"; cp {tmp_path / "codex"} {programs}')
    server.call("agent/create", config={"name": "work space", "workspace": str(user.workspace), "provider": "mock"})
    server.call("agent/create", config={"name": "chosen", "workspace": str(user.workspace), "provider": "mock"})

    assert "or add --yes" in user.fails("setup", "--provider", "codex")

    setup = user.terminal("setup")
    setup.enter("codex", at="[1]:")
    setup.enter("y", at="@openai/codex`? [y/N]")
    setup.enter("n", at="`codex login`? [y/N]")
    assert setup.exit_code() == 1
    assert "\nnpm install -g @openai/codex\n" in setup.text
    assert not (server.home / "default-provider").exists()

    assert "Codex is ready, and is now the default" in user.run("setup", "--provider", "codex", "--yes").stderr
    assert [agent["config"]["provider"] for agent in server.call("agent/list")["agents"]] == ["codex", "mock"]
    report = user.run("doctor").stdout
    assert "Default provider: codex" in report and "Codex: ready" in report and "(the tested one)" in report
    assert "fix      npm install -g opencode-ai" in report
    assert "Isolation: " in report and "dummy-key" not in report


def test_setup_leaves_an_imported_agent_that_is_named_after_its_folder(user, workspace, tmp_path):
    entry = {"session_name": workspace.name, "folder": str(workspace), "agent_class": "Coder", "provider": "codex"}
    (tmp_path / "state.json").write_text(json.dumps([entry]))
    user.run("import", "../state.json")
    user.run("setup", "--provider", "mock")
    assert user.json("export") == [entry]


def test_doctor_says_which_login_wins(user, server, programs):
    (programs / "claude").symlink_to(cli_path("claude"))
    user.env["ANTHROPIC_API_KEY"] = "dummy-key"
    (claude,) = user.json("doctor", "claude")["providers"]
    assert "ANTHROPIC_API_KEY" in claude["auth"]["source"]

    server.call("agent/create", config={"name": "a", "workspace": "/", "unset_env": ["ANTHROPIC_API_KEY"]})
    assert "fix      claude auth login" in user.run("doctor", "--agent", "a", code=1).stdout


def test_what_is_said_in_the_providers_own_ui_is_known_afterwards(user, workspace):
    rig = user.rig(CodexRig)
    rig.configure(f'check_for_update_on_startup = false\nprojects."{workspace}".trust_level = "trusted"')
    rig.script([Text("First answer.")])
    # For a model that it knows, Codex would first advertise a newer one.
    user.run("run", "--provider", "codex", "--model", "scripted", "hello")
    assert "needs a terminal" in user.fails("open")

    ui = user.terminal("open")
    ui.sees("First answer.")
    ui.press("\x1b[200~the word is marzipan\x1b[201~")
    ui.sees("the word is marzipan")
    rig.script(*[[Text("Second answer.")]] * 5)  # The UI makes requests of its own.
    ui.press("\r")
    ui.sees("Second answer.")
    ui.press("\x1b[200~/quit\x1b[201~")
    ui.sees("/quit")
    ui.press("\r")
    assert ui.exit_code() == 0

    rig.script([Text("Third answer.")])
    assert user.run("run", "--resume", "which word?").stdout == "Third answer.\n"
    assert "marzipan" in rig.received()[-1]
