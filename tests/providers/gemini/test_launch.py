from pathlib import Path

import pytest
from hostler.protocol import StdioMcpServer
from hostler.sdk import Api, Context, Launch, ProviderError
from hostler_providers.gemini import Gemini
from hostler_providers.gemini.config import GeminiConfig
from hostler_providers.gemini.launch import acp_argv, environment, escape_imports, notices, terminal
from hostler_providers.gemini.login import login
from hostler_providers.gemini.mcp import mcp_notices
from hostler_providers.gemini.restrictions import check_policies
from hostler_providers.gemini.settings import Settings, read_settings

SETTINGS = Settings(Path("/u/.gemini"))


def launch(config=None, env=None, **fields):
    context = Context(document="", document_path=Path("/r/GEMINI.md"), skills_dir=Path("/r/s"), memory_dir=Path("/m"))
    paths = {"workspace": Path("/w"), "scratch": Path("/s")}
    return Launch(config=GeminiConfig(**config or {}), agent_id="a", env=env or {}, context=context, **paths, **fields)


def test_each_option_has_its_flag_and_the_users_policies_stay():
    config = {"yolo": True, "policy": ["p.toml"], "admin_policy": ["a.toml"], "extensions": ["x", " "]}
    config |= {"allowed_mcp_server_names": ["docs"], "screen_reader": True}
    settings = Settings(SETTINGS.folder, admin_policy_paths=("/boss",))
    assert " ".join(acp_argv("gemini", launch(config, model="m", custom_args=("--debug",)), settings)) == (
        "gemini --acp --model=m --approval-mode=yolo --include-directories=/r --include-directories=/m "
        "--policy=/u/.gemini/policies --policy=p.toml --admin-policy=/boss "
        "--admin-policy=a.toml --allowed-mcp-server-names=docs --extensions=x --screen-reader --debug"
    )


def test_what_has_no_effect_is_announced():
    config = {"yolo": True, "approval_mode": "plan", "output_format": "json", "allowed_mcp_server_names": ["a"]}
    given = launch(config, mcp_servers={name: StdioMcpServer(command="/bin/sh") for name in "ab"})
    assert [each.message.partition(" is ")[0] for each in (*mcp_notices(given), *notices(given))] == [
        "The MCP server b",
        "yolo",
        "The memory",
        "output_format",
    ]
    assert "--approval-mode=plan" in acp_argv("gemini", given, SETTINGS)


def test_a_sandbox_is_an_error_unless_isolation_takes_its_place():
    for given, settings in [
        (launch({"sandbox": True}), SETTINGS),
        (launch(custom_args=("-s",)), SETTINGS),
        (launch(), Settings(SETTINGS.folder, sandbox=True)),
    ]:
        with pytest.raises(ProviderError, match="isolation"):
            acp_argv("gemini", given, settings)
    assert acp_argv("gemini", launch({"sandbox": True}, isolated=True), SETTINGS)[-1] == "--no-sandbox"


def test_an_endpoint_never_gets_the_users_google_login():
    given = launch(env={"GEMINI_API_KEY": "google"}, api=Api("http://127.0.0.1:1"))
    env = environment(given, Settings(SETTINGS.folder, auth_type="oauth-personal"))
    assert (env["GEMINI_API_KEY"], env["GEMINI_CLI_AUTH_OVERRIDE"]) == ("none", "gemini-api-key")


def test_the_terminal_names_the_key_and_does_not_hold_it():
    opened = terminal("gemini", launch(api=Api("http://127.0.0.1:1", "s3cret", "MY_KEY"), resume="id"), SETTINGS)
    assert "s3cret" not in repr(opened)
    assert "MY_KEY" in opened.argv
    assert opened.argv[-2:] == ["--resume", "id"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("@a.md and @./b, me@host @1", r"\@a.md and \@./b, me@host @1"),
        ("```py\n@cache\n```\n` @x` @y", "```py\n@cache\n```\n` @x` \\@y"),
        ("a ` @b", r"a &#96; \@b"),
    ],
)
def test_imports_are_escaped_and_code_is_not(text, escaped):
    assert escape_imports(text) == escaped


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (None, "No such file"),
        ("[[rule", "not TOML"),
        ("[[rules]]", "no .*rule"),
        ("[[rule]]\ntoolName='x'", "rule 1 needs"),
        ("[[rule]]\ntoolName='x'\ndecision='deny'\npriority=1\nargsPattern='(?!a)'", "looks ahead"),
    ],
)
def test_a_policy_that_gemini_would_ignore_is_an_error(tmp_path, text, fault):
    if text:
        (tmp_path / "p.toml").write_text(text)
    with pytest.raises(ProviderError, match=fault):
        check_policies(GeminiConfig(policy=["p.toml"]), tmp_path)


def test_the_login_follows_the_settings_as_people_save_them(tmp_path):
    env = {"HOME": str(tmp_path)}
    assert not login(read_settings(env), env).logged_in
    env["GEMINI_API_KEY"] = "key"
    assert login(read_settings(env), env).source == "GEMINI_API_KEY"
    (tmp_path / ".gemini").mkdir()
    text = (
        '\ufeff{ // mine\r\n"policyPaths": ["//p"], /* x */ "security": {"auth": {"selectedType": "oauth-personal"}}}'
    )
    (tmp_path / ".gemini/settings.json").write_text(text)
    assert read_settings(env).policy_paths == ("//p",)
    assert not login(read_settings(env), env).logged_in
    (tmp_path / ".gemini/oauth_creds.json").write_text("{}")
    assert login(read_settings(env), env).source == "Google account"


def test_a_clone_loses_the_resume_flags():
    assert Gemini().clone_args(["-r", "--debug", "--resume", "5", "--session-id=x", "-e", "a"]) == [
        "--debug",
        "-e",
        "a",
    ]
