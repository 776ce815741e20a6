"""Config to settings, with no process."""

import shlex
from pathlib import Path

import pytest
from hostler.protocol import HttpMcpServer, StdioMcpServer
from hostler.sdk import Api, Context, Launch
from hostler_providers.codex import Codex, CodexConfig
from hostler_providers.codex.arguments import read_arguments
from hostler_providers.codex.launch import UserConfig, loosened, notices, server_argv, terminal, thread_params
from hostler_providers.codex.replies import ThreadReply
from hostler_providers.codex.settings import parse


def launch_of(args="", config=None, **fields):
    context = Context(document="Be kind.", document_path=Path("/d"), skills_dir=Path("/s"), memory_dir=Path("/memory"))
    launch = Launch(
        config=CodexConfig(**config or {}),
        agent_id="agent",
        workspace=Path("/project/src"),
        env={"TOKEN": "secret-token"},
        context=context,
        scratch=Path("/scratch"),
        **fields,
    )
    return launch, read_arguments(shlex.split(args))


def params_of(args="", config=None, user="", profile="", **fields):
    return thread_params(
        *launch_of(args, config, **fields), UserConfig(parse(user), dict.fromkeys(parse(user), "user"), parse(profile))
    )


@pytest.mark.parametrize(
    ("given", "sandbox", "policy"),
    [
        ({}, ":read-only", "on-request"),
        ({"config": {"full_auto": True}}, "workspace-write", "never"),
        ({"config": {"full_auto": True, "sandbox_mode": "read-only"}}, ":read-only", "never"),
        ({"config": {"full_auto": True}, "user": 'sandbox_mode = "danger-full-access"'}, "workspace-write", "never"),
        ({"config": {"full_auto": True}, "profile": 'approval_policy = "untrusted"'}, "workspace-write", "untrusted"),
        ({"user": 'sandbox_mode = "workspace-write"\napproval_policy = "never"'}, "workspace-write", "never"),
        ({"user": 'default_permissions = "mine"'}, "mine", "on-request"),
        ({"user": 'default_permissions = ":danger-full-access"', "args": "-s read-only"}, ":read-only", "on-request"),
        ({"user": 'projects."/project".trust_level = "untrusted"'}, ":read-only", "untrusted"),
        ({"user": 'projects."/project".trust_level = "trusted"'}, ":read-only", "on-request"),
        ({"args": "-c approval_policy=untrusted --sandbox=workspace-write"}, "workspace-write", "untrusted"),
        ({"args": "-a on-failure"}, ":read-only", "on-request"),
        ({"args": "--yolo"}, "danger-full-access", "never"),
    ],
)
def test_the_policies_come_from_the_strongest_source(given, sandbox, policy):
    params = params_of(**given)
    assert (params.get("sandbox") or params["config"]["permissions"]["hostler"]["extends"]) == sandbox
    assert params["approvalPolicy"] == policy


@pytest.mark.parametrize(
    ("origin", "reviewer"), [("user", "auto_review"), ("enterpriseManaged", "user"), (None, "user")]
)
def test_a_default_that_lets_a_model_approve_is_overridden(origin, reviewer):
    user = UserConfig({"approvals_reviewer": "auto_review"}, {"approvals_reviewer": origin} if origin else {}, {})
    assert thread_params(*launch_of(), user)["approvalsReviewer"] == reviewer


@pytest.mark.parametrize(
    ("args", "opened", "named"),
    [
        ("-a untrusted", {"approvalPolicy": "never"}, "approval_policy"),
        ("-s read-only", {"sandbox": {"type": "workspaceWrite"}}, "sandbox_mode"),
        ("-c approvals_reviewer=user", {"approvalsReviewer": "auto_review"}, "approvals_reviewer"),
        ("-s read-only", {"sandbox": {"type": "workspaceWrite"}, "activePermissionProfile": {"id": "hostler"}}, None),
        ("-a never", {"approvalPolicy": "untrusted"}, None),
        ("", {"approvalPolicy": "never", "approvalsReviewer": "auto_review"}, None),
    ],
)
def test_a_chosen_policy_that_codex_has_loosened_is_named(args, opened, named):
    reply = ThreadReply.model_validate({"thread": {"id": "T"}, "sandbox": {"type": "readOnly"}, **opened})
    message = loosened(*launch_of(args), UserConfig({}, {}, {}), reply)
    assert named in message if named else message is None


def test_the_users_writable_roots_and_instructions_are_kept():
    user = 'developer_instructions = "Mine."\nsandbox_workspace_write.writable_roots = ["/cache"]'
    params = params_of("--add-dir /extra", {"full_auto": True}, user)
    assert params["config"]["sandbox_workspace_write"]["writable_roots"] == ["/cache", "/extra", "/memory"]
    assert params["developerInstructions"] == "Mine.\n\nBe kind."


@pytest.mark.parametrize(
    ("search", "before", "after"),
    [(True, "cached", "live"), (False, "live", "cached"), (False, "disabled", "disabled")],
)
def test_search(search, before, after):
    assert params_of(f"-c web_search={before}", {"search": search})["config"]["web_search"] == after


@pytest.mark.parametrize(
    ("given", "used"),
    [("http://localhost:11434/", "http://localhost:11434/v1"), ("http://h/openai", "http://h/openai")],
)
def test_an_endpoint_with_no_path_gets_v1(given, used):
    assert params_of(api=Api(given))["config"]["model_providers"]["hostler"]["base_url"] == used


def test_what_app_server_cannot_take_becomes_a_setting_or_a_notice():
    launch, arguments = launch_of("-m other -a untrusted --enable x --no-alt-screen --strict-config", model="own")
    argv = ["codex", "app-server", "-c", 'features={"x"=true}', "-c", 'model="other"', "--strict-config"]
    assert server_argv("codex", arguments) == argv
    overridden, ignored = notices(launch, arguments)
    assert "model" in overridden.message
    assert "--no-alt-screen" in ignored.message


@pytest.mark.parametrize(
    ("config", "args", "path"),
    [
        ({"sandbox_mode": "workspace-write"}, "-s read-only", "/custom_args"),
        ({}, "-s readonly", "/custom_args"),
        ({}, "-c", "/custom_args"),
        ({}, "-c nothing", "/custom_args"),
        ({"profile": "../x"}, "", "/provider_config/profile"),
    ],
)
def test_a_setting_that_cannot_hold_is_a_problem(config, args, path):
    assert [problem.path for problem in Codex().check(CodexConfig(**config), shlex.split(args))] == [path]


def test_no_secret_reaches_the_terminals_argv():
    servers = {
        "plain": StdioMcpServer(command="docs"),
        "local": StdioMcpServer(command="docs", env={"TOKEN": "secret"}),
        "expanded": HttpMcpServer(url="http://h/?key=secret-token"),
        "remote": HttpMcpServer(url="http://h", headers={"Authorization": "secret"}),
    }
    given = launch_of(resume="T", api=Api("http://h", "secret", "MY_KEY"), mcp_servers=servers)
    opened = terminal("codex", *given, UserConfig({}, {}, {}))
    assert "secret" not in repr(opened)
    settings = parse("\n".join(word for word in opened.argv if "=" in word))
    assert settings["model_providers"]["hostler"]["env_key"] == "MY_KEY"
    assert list(settings["mcp_servers"]) == ["plain"]


def test_a_clone_keeps_its_config_flags_and_loses_the_resume():
    args = shlex.split("-c a=b resume 0199 --last -p fork")
    assert Codex().clone_args(args) == ["-c", "a=b", "-p", "fork"]


def test_a_wardian_agent_keeps_its_codex_home_and_hears_of_full_auto(tmp_path):
    assert Codex().adopt(CodexConfig(), tmp_path).env == {}
    (tmp_path / "habitat/.codex").mkdir(parents=True)
    adoption = Codex().adopt(CodexConfig(full_auto=True), tmp_path)
    assert adoption.env == {"CODEX_HOME": str(tmp_path / "habitat/.codex")}
    assert list(adoption.differences) == ["full_auto"]
