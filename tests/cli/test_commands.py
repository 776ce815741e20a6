"""The other commands, and the examples of docs/cli.md."""

import json
import re
import subprocess
from functools import reduce
from pathlib import Path

import pytest
from hostler import __version__
from hostler import protocol as p
from hostler.cli import COMMANDS, parse
from hostler.cli.errors import Failure
from hostler.cli.settings import patch_of

from tests.support.clis import REPOSITORY

PAGE = (REPOSITORY / "docs/cli.md").read_text()


def test_the_pages_examples_print_what_it_shows(user, server, workspace):
    user.env["PATH"] += f":{Path(user.program).parent}"
    sessions = re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL)
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(sessions), re.MULTILINE)
    assert len(examples) > 5
    for command, shown in examples:
        done = subprocess.run(
            f"exec 2>&1; {command}", shell=True, env=user.env, cwd=workspace, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout
        expected = ".*".join(map(re.escape, shown.split("…")))
        assert re.fullmatch(expected, done.stdout, re.DOTALL) or not shown, done.stdout

    reviewer, imported = (agent["config"] for agent in server.call("agent/list")["agents"][1:])
    assert (reviewer["name"], reviewer["agent_class"], reviewer["env"]) == ("reviewer", "Critic", {"PORT": "8080"})
    assert (imported["name"], imported["model"]) == ("critic", "large")
    for path in (REPOSITORY / "schema").glob("*.json"):
        assert json.loads((workspace / "schema" / path.name).read_text()).keys() == json.loads(path.read_text()).keys()


def test_agents_by_name_and_id(user, server, mock_config):
    one, two = (server.call("agent/create", config=mock_config() | {"name": "twin"})["agent"] for _ in range(2))
    assert two["agent_id"] in user.fails("agent", "show", "Twin")
    assert "already an agent named 'twin'" in user.fails("agent", "create", "twin")
    assert "Did you mean effort?" in user.fails("agent", "set", one["agent_id"][:6], "efort=high")
    assert user.json("agent", "list") == [one, two]

    Path(one["folder"], "instructions.prepend.md").write_text("You are terse.")
    assert "You are terse." in user.run("agent", "context", one["agent_id"]).stdout
    delete = user.terminal("agent", "delete", one["agent_id"])
    delete.enter("", at="0 sessions? [y/N]")
    assert delete.exit_code() == 1
    assert Path(one["folder"]).exists()


def test_deleting_an_agent_that_works_in_its_own_folder_keeps_its_files(user, server, tmp_path):
    (tmp_path / "state.json").write_text('[{"session_name": "homeless"}]')
    (agent,) = server.call("config/import", path=str(tmp_path / "state.json"))["agents"]
    (work := Path(agent["config"]["workspace"], "work.txt")).write_text("mine")
    delete = user.terminal("agent", "delete", "homeless")
    delete.enter("y", at="The files in its workspace stay. Delete homeless, with its memory and 0 sessions? [y/N]")
    assert delete.exit_code() == 0
    assert work.read_text() == "mine"


def test_an_agent_is_named_by_a_word_a_flag_a_setting_or_its_folder(user, tmp_path):
    def made(*args):
        return user.json("agent", *args)["config"]

    assert made("create", "--provider", "mock")["name"] == "work space"
    assert "Give another name" in user.fails("agent", "create")
    (namesake := tmp_path / "other/work space").mkdir(parents=True)
    assert made("create", "-C", str(namesake))["name"] == "work space"
    config = made("create", "--name", "Jose\u0301", "--class", "Critic", "--effort", "low", "provider=mock")
    assert (config["agent_class"], config["effort"], config["provider"]) == ("Critic", "low", "mock")
    assert made("clone", "jos\u00e9", "effort=high", "name=a")["name"] == "a"
    assert made("clone", "a", "-m", "large", "b")["name"] == "b"


@pytest.mark.parametrize(
    ("settings", "patch"),
    [
        (["model=5", "env.PORT=8080", "env.OLD=null"], {"model": "5", "env": {"PORT": "8080", "OLD": None}}),
        (["provider_config.port=80", "effort=high"], {"provider_config": {"port": 80}, "effort": "high"}),
        (['skills=["a b"]', "custom_args=-c a=b"], {"skills": ["a b"], "custom_args": "-c a=b"}),
    ],
)
def test_settings(settings, patch):
    assert patch_of(settings) == patch


def test_each_text_field_of_a_config_takes_its_value_as_typed():
    schema = p.AgentConfig.model_json_schema()

    def text_keys(node, steps):
        if "$ref" in node:
            yield from text_keys(schema["$defs"][node["$ref"].rpartition("/")[2]], steps)
        for choice in [*node.get("anyOf", ()), *node.get("oneOf", ())]:
            yield from text_keys(choice, steps)
        for name, field in node.get("properties", {}).items():
            yield from text_keys(field, [*steps, name])
        if isinstance(values := node.get("additionalProperties"), dict):
            yield from text_keys(values, [*steps, "any"])
        if node.get("type") == "string" and not node.keys() & {"enum", "const"}:
            yield steps

    keys, value = list(text_keys(schema, [])), "[ -d node_modules ] || npm ci"
    assert ["worktree", "setup"] in keys
    for steps in keys:
        assert reduce(dict.get, steps, patch_of([f"{'.'.join(steps)}={value}"])) == value


@pytest.mark.parametrize("settings", [["effort"], ["=1"], ["env..A=1"], ["skills=[a]"], ["env=null", "env.A=1"]])
def test_bad_settings(settings):
    with pytest.raises(Failure):
        patch_of(settings)


@pytest.mark.parametrize(
    ("argv", "words"),
    [(["a", "-p", "mock", "b", "-"], ["a", "b", "-"]), (["--resume", "--", "--a"], ["--a"])],
)
def test_a_prompts_words_stand_anywhere(argv, words):
    assert parse(["run", *argv]).words == words


@pytest.mark.parametrize("argv", [["run", "a", "--jsno"], ["run", "--server", "'a"], ["sessions", "a"], ["rnu"]])
def test_bad_arguments(argv):
    with pytest.raises(SystemExit, match="2"):
        parse(argv)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_is_on_the_page(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([command, "--help"])
    assert f"usage: hostler {command}" in capsys.readouterr().out
    assert f"`hostler {command}" in PAGE


def test_version(user):
    assert user.run("--version").stdout == f"hostler {__version__}\n"


def test_serve_starts_without_the_other_commands(user):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = set(re.findall(r"\| +(\S+)$", user.run("serve").stderr, re.MULTILINE))
    assert "hostler.faces.serve" in loaded
    assert {name for name in loaded if name.startswith("hostler.cli")} <= {
        f"hostler.cli{part}" for part in ("", ".early_server", ".errors", ".options", ".serve")
    }
    assert "prompt_toolkit" not in loaded


def test_serve_refuses_a_bad_timeout_as_it_starts(user):
    user.env["HOSTLER_IDLE_SECONDS"] = "soon"
    assert "HOSTLER_IDLE_SECONDS must be a number" in user.run("serve", code=1).stderr


def test_make_run_holds_a_conversation(user):
    # With -o the environment that runs this test is left as it is.
    make = ["make", "-s", "-o", ".venv/.installed", "run", "ARGS=hello"]
    done = subprocess.run(make, cwd=REPOSITORY, env=user.env, input="", capture_output=True, text=True)
    assert done.stdout == "echo: hello\n", done.stderr
