"""The example plug-in, installed as a package of its own."""

import os
import subprocess
import sys

import pytest
from hostler.testing import clean_env

from tests.support.clis import REPOSITORY

EXAMPLE = REPOSITORY / "examples/plugin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, EXAMPLE], check=True)
    return str(target)


def test_it_passes_the_contract_suite(installed, tmp_path):
    pytest_command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", tmp_path / "run", EXAMPLE]
    run = subprocess.run(pytest_command, env=os.environ | {"PYTHONPATH": installed}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert " passed" in run.stdout


def test_it_is_listed_with_its_form_and_a_broken_neighbour_costs_nothing(
    installed, tmp_path, start_server, mock_config
):
    broken = tmp_path / "broken-1.0.dist-info"
    broken.mkdir()
    (broken / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1.0\n")
    (broken / "entry_points.txt").write_text("[hostler.providers]\nbroken = broken_plugin:Provider\n")
    (tmp_path / "broken_plugin.py").write_text("print('loading')\nimport a_missing_dependency\n")
    server = start_server({"PYTHONPATH": os.pathsep.join([installed, str(tmp_path)])})

    providers = {each["name"]: each for each in server.call("provider/list")["providers"]}

    assert providers["pipe"]["installed"]
    assert "once for each turn" in providers["pipe"]["config_schema"]["properties"]["command"]["description"]
    assert not providers["broken"]["installed"]
    assert "a_missing_dependency" in providers["broken"]["problem"]
    refusal = server.error("session/spawn", config={"workspace": str(tmp_path), "provider": "broken"})
    assert "a_missing_dependency" in refusal["message"]
    assert server.spawn(mock_config()).run("hi").text == "echo: hi"


def test_hostler_gives_it_instructions_and_carries_it_over_a_restart(installed, start_server, workspace):
    server = start_server({"PYTHONPATH": installed})
    (server.home / "common").mkdir(parents=True)
    (server.home / "common/AGENTS.md").write_text("Be brief.")
    session = server.spawn({"workspace": str(workspace), "provider": "pipe"})  # The default program is `cat`.

    first = session.run("The code word\n\nis bridle.").text
    server.restart()
    second = session.run("Which word?").text

    assert "Be brief." in first
    assert first.endswith("The code word\n\nis bridle.")
    assert "bridle" in second


def test_hostler_run_takes_it(installed, user_home, workspace):
    command = [sys.executable, "-m", "hostler", "run", "--provider", "pipe", "hello"]
    env = clean_env(user_home) | {"PYTHONPATH": installed}
    answer = subprocess.check_output(command, stdin=subprocess.DEVNULL, env=env, cwd=workspace, text=True)
    assert answer.rstrip().endswith("\n\nhello")


def test_a_failing_program_fails_the_turn_with_its_stderr(installed, start_server, workspace):
    options = {"type": "pipe", "command": ["sh", "-c", "echo no such model >&2; exit 4"]}
    config = {"workspace": str(workspace), "provider": "pipe", "provider_config": options}

    error = start_server({"PYTHONPATH": installed}).spawn(config).run("hi", status="failed").end["error"]

    assert (error["kind"], error["exit_code"], error["stderr_tail"]) == ("provider_exited", 4, "no such model")
