"""From an agent's config and the user's own to OpenCode's command line and config."""

import json
from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.sdk import Api, ProviderError, Skill
from hostler_providers.opencode import OpenCode
from hostler_providers.opencode.config import OpenCodeConfig
from hostler_providers.opencode.frames import PermissionAsked
from hostler_providers.opencode.launch import prepare
from hostler_providers.opencode.permissions import is_denied
from hostler_providers.opencode.replies import Rule
from hostler_providers.opencode.user_config import UserConfig, read_user_config

from tests.providers.opencode.launches import make_launch


def setup_for(user=None, **fields):
    return prepare(make_launch(**fields), "opencode", user or UserConfig())


def content(setup):
    return json.loads(setup.env["OPENCODE_CONFIG_CONTENT"])


def test_limits_modalities_and_effort_are_the_main_models_alone():
    options = {"context_limit": 9000, "input_modalities": ["image"], "small_model": "p/small"}
    config = content(setup_for(model="p/org/m", effort="high", options=options))
    assert (config["model"], config["small_model"]) == ("p/org/m", "p/small")
    assert config["provider"]["p"]["models"] == {
        "org/m": {
            "options": {"reasoningEffort": "high"},
            "limit": {"context": 9000, "output": 2250},
            "modalities": {"input": ["text", "image"], "output": ["text"]},
        }
    }


@pytest.mark.parametrize(("window", "output"), [(32768, 8192), (1_000_000, 32000)])
def test_the_default_output_limit_leaves_room_for_the_conversation(window, output):
    config = content(setup_for(model="p/m", options={"context_limit": window}))
    assert config["provider"]["p"]["models"]["m"]["limit"] == {"context": window, "output": output}


def test_with_no_model_the_limits_go_to_the_users_own():
    setup = setup_for(UserConfig({"model": "p/m"}), options={"context_limit": 9000, "output_limit": 10})
    assert content(setup)["provider"]["p"]["models"]["m"]["limit"] == {"context": 9000, "output": 10}
    assert not setup.ignored


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"model": "p/m", "options": {"output_limit": 10}}, "output_limit"),
        ({"options": {"context_limit": 10}}, "context_limit"),
        ({"options": {"transport": "run", "port": 5000}}, "port"),
        ({"custom_args": ("--pure",)}, "--pure"),
        ({"custom_args": ("--session", "ses_1")}, "resume flags"),
    ],
)
def test_a_setting_with_no_effect_is_named(fields, named):
    (message,) = setup_for(**fields).ignored
    assert named in message


def test_a_model_that_cannot_work_is_refused():
    with pytest.raises(ProviderError, match="provider/model"):
        setup_for(model="gpt")


def test_an_endpoint_with_no_model_is_asked_for_the_users_own_or_for_any():
    launch = make_launch(api=Api("http://localhost:1"))
    assert prepare(launch, "opencode", UserConfig({"model": "ollama/library/qwen3"})).model == "hostler/library/qwen3"
    assert prepare(launch, "opencode", UserConfig()).model == "hostler/default"


@pytest.mark.parametrize(
    ("url", "used"), [("http://localhost:11434/", "http://localhost:11434/v1"), ("http://h/api", "http://h/api")]
)
def test_an_endpoints_key_is_in_the_environment_alone(url, used):
    setup = setup_for(model="m", api=Api(url, "secret"))
    options = content(setup)["provider"]["hostler"]["options"]
    assert options == {"baseURL": used, "apiKey": "{env:HOSTLER_OPENCODE_KEY}"}
    assert setup.env["HOSTLER_OPENCODE_KEY"] == "secret"


def test_the_terminal_uis_flags_are_honoured_and_not_given_to_serve():
    setup = setup_for(custom_args=("-m", "p/m", "--agent=plan", "--pure", "--yolo", "--port", "5000"))
    assert (setup.model, setup.agent, setup.auto, setup.asking) == ("p/m", "plan", True, [])
    assert setup.serve_argv(setup.port)[-3:] == ["--port", "5000", "--pure"]
    assert {"--model=p/m", "--agent=plan", "--auto", "--pure"} <= set(setup.run_argv(None, []))


@pytest.mark.parametrize("args", [["--hostname=0.0.0.0"], ["--format", "default"], ["--port", "x"], ["--model"]])
def test_custom_args_that_would_break_it_are_a_problem(args):
    (problem,) = OpenCode().check(OpenCodeConfig(), args)
    assert problem.path == "/custom_args"
    assert args[0].partition("=")[0] in problem.message


def test_a_clone_loses_the_flags_of_a_conversation():
    args = ["-c", "-s", "ses_1", "--pure", "--session=ses_2", "--fork", "--port", "5000", "-m", "p/m"]
    assert OpenCode().clone_args(args) == ["--pure", "-m", "p/m"]


def test_the_users_inline_config_and_skills_survive(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").touch()
    (tmp_path / "sub").mkdir()
    (tmp_path / "opencode.jsonc").write_text('\ufeff{\r\n// mine\r\n"skills": {"paths": ["http://x/*y*/",],},}')
    inline = '{"permission": "deny", /* all */ "instructions": ["mine.md"], "username": "me"}'
    user = read_user_config({"HOME": str(tmp_path), "OPENCODE_CONFIG_CONTENT": inline}, tmp_path / "sub")
    config = content(setup_for(user, context={"skills": (Skill("s", "", Path("/s")),)}))
    assert user.worktree == tmp_path
    assert config["skills"]["paths"] == ["http://x/*y*/", "/root dir/skills"]
    assert config["instructions"] == ["mine.md", "/root dir/AGENTS.md"]
    assert (config["username"], config["permission"]["*"]) == ("me", "deny")


@pytest.mark.parametrize("variable", ["OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"])
@pytest.mark.parametrize("value", ["{", '"deny"'])
def test_rules_in_a_broken_variable_stop_the_start(variable, value):
    with pytest.raises(ProviderError, match=variable):
        read_user_config({variable: value})


def test_no_rule_of_hostlers_takes_the_name_of_one_of_the_users(tmp_path):
    rules = {"bash*": "deny", "edit*": "deny", "edit**": "deny"}
    user = read_user_config({"HOME": str(tmp_path), "OPENCODE_CONFIG_CONTENT": json.dumps({"permission": rules})})
    assert rules.items() <= content(setup_for(user))["permission"].items()


def test_without_memory_its_folder_is_not_opened():
    assert "memory" not in json.dumps(content(setup_for(context={"memory": False}))["permission"])


@pytest.mark.parametrize(
    ("patterns", "denied"), [(["ls"], False), (["rm"], True), (["ls", "rm a"], True), (["rm [a]"], False)]
)
def test_a_ban_behind_hostlers_rule_is_found(patterns, denied):
    rules = [("*", "*", "allow"), ("bash", "rm *", "deny"), ("bash", "rm [a]", "allow"), ("bash*", "*", "ask")]
    rules = [Rule(permission=name, pattern=pattern, action=action) for name, pattern, action in rules]
    request = PermissionAsked(properties={"id": "per_1", "permission": "bash", "patterns": patterns})
    assert is_denied(request, rules, ["bash*"]) == denied


def test_the_terminal_command_holds_no_secret(tmp_path):
    launch = make_launch(
        tmp_path,
        {"executable": "/bin/sh"},
        env={"HOME": str(tmp_path), "OPENCODE_CONFIG_CONTENT": '{"username": "secret"}'},
        model="m",
        resume="ses_1",
        api=Api("http://localhost:1", "secret", "MY_KEY"),
        mcp_servers={"web": p.HttpMcpServer(url="http://localhost:2", headers={"token": "secret"})},
    )
    terminal = OpenCode().terminal(launch)
    assert terminal.argv[1:] == ["--session=ses_1", "--model=hostler/m"]
    assert "secret" not in repr(terminal)
    config = json.loads(Path(terminal.env["OPENCODE_CONFIG"]).read_text())
    assert config["provider"]["hostler"]["options"]["apiKey"] == "{env:MY_KEY}"
    assert config["mcp"]["web"]["type"] == "remote"


async def test_auth_names_each_login_and_no_key(tmp_path):
    env = {"HOME": str(tmp_path)}
    assert not (await OpenCode().auth(OpenCodeConfig(), env)).logged_in
    (tmp_path / ".local/share/opencode").mkdir(parents=True)
    (tmp_path / ".local/share/opencode/auth.json").write_text('{"openai": {"type": "api", "key": "secret"}}')
    auth = await OpenCode().auth(OpenCodeConfig(), env | {"ANTHROPIC_API_KEY": "secret"})
    assert auth == p.Auth(logged_in=True, source="the openai login, ANTHROPIC_API_KEY")
