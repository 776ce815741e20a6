import pytest
from hostler.protocol import HostlerError

URL = "http://127.0.0.1:11434"


@pytest.mark.parametrize(
    ("fields", "path", "words"),
    [
        ({"workspace": "relative"}, "/workspace", "absolute"),
        ({"workspace": "/no/such/folder"}, "/workspace", "not an existing folder"),
        ({"workspace": __file__}, "/workspace", "not an existing folder"),
        ({"workspace": "/" + "x" * 5000}, "/workspace", ""),
        ({"workspace": None}, "/workspace", "string"),
        ({"modle": "x"}, "/modle", "Did you mean model?"),
        ({"includeDirectories": []}, "/includeDirectories", "Did you mean include_directories?"),
        ({"a/b": 1}, "/a~1b", "Unknown field"),
        ({"provider": 5}, "/provider", "string"),
        ({"provider": "codexx"}, "/provider", "Unknown provider: codexx. Registered: "),
        ({"provider_config": []}, "/provider_config", "object"),
        ({"provider_config": {"type": "claude"}}, "/provider_config/type", "'codex'"),
        ({"provider_config": {"type": None}}, "/provider_config/type", "'codex'"),
        ({"provider": None, "provider_config": {"type": "codex"}}, "/provider_config/type", "'claude'"),
        ({"provider_config": {"sandbox": "x"}}, "/provider_config/sandbox", "Did you mean sandbox_mode?"),
        ({"provider_config": {"permission_mode": "plan"}}, "/provider_config/permission_mode", "Unknown field"),
        ({"provider_config": {"sandbox_mode": "open"}}, "/provider_config/sandbox_mode", "read-only"),
        ({"provider_config": {"search": "false"}}, "/provider_config/search", "boolean"),
        ({"effort": "extreme"}, "/effort", "xhigh"),
        ({"custom_args": "-c 'a=b"}, "/custom_args", "unclosed quote"),
        ({"custom_args": "x" * 40_000}, "/custom_args", "at most"),
        ({"model": "a\0b"}, "/model", "NUL"),
        ({"env": {"A\0": "b"}}, "/env", "NUL"),
        ({"env": {"A=B": "c"}}, "/env/A=B", "name"),
        ({"env": {"A": 1}}, "/env/A", "string"),
        ({"unset_env": [""]}, "/unset_env/0", "name"),
        ({"agent_class": "../x"}, "/agent_class", "slash"),
        ({"agent_class": ".."}, "/agent_class", "slash"),
        ({"skills": ["fine", "/etc"]}, "/skills/1", "slash"),
        ({"include_directories": ["docs"]}, "/include_directories/0", "absolute"),
        ({"endpoint": {"base_url": "127.0.0.1:11434"}}, "/endpoint/base_url", "http or https"),
        ({"endpoint": {"base_url": "http://127.0.0.1:port"}}, "/endpoint/base_url", "http or https"),
        ({"endpoint": {"base_url": f"{URL}?key=hunter2"}}, "/endpoint/base_url", "query"),
        ({"endpoint": {"base_url": "http://me:hunter2@127.0.0.1"}}, "/endpoint/base_url", "password"),
        ({"endpoint": {"base_url": URL, "api_key_env": "sk-hunter2"}}, "/endpoint/api_key_env", "not the key"),
        ({"endpoint": {"base_url": URL, "api_key": "hunter2"}}, "/endpoint/api_key", "Did you mean api_key_env?"),
        ({"endpoint": {"base_url": URL, "api_key_env": "A", "api_key_name": "b"}}, "/endpoint/api_key_name", "either"),
        ({"mcp_servers": {"a.b": {"type": "stdio", "command": "x"}}}, "/mcp_servers/a.b", "letters"),
        ({"mcp_servers": {"a": {"type": "stdio", "command": " "}}}, "/mcp_servers/a/command", "blank"),
        ({"mcp_servers": {"a": {"type": "http", "url": "file:///x"}}}, "/mcp_servers/a/url", "http"),
        ({"mcp_servers": {"a": {"type": "http", "url": URL, "header": {}}}}, "/mcp_servers/a/header", "headers?"),
        ({"mcp_servers": {"a": {"args": []}}}, "/mcp_servers/a", "Needs a type: stdio or http"),
        ({"mcp_servers": {"a": {"command": "x", "arg": []}}}, "/mcp_servers/a/arg", "args?"),
        ({"isolation": {"network": True}}, "/isolation", "Needs a type: none or bubblewrap"),
        ({"isolation": {"type": "docker"}}, "/isolation", "bubblewrap"),
        ({"fallbacks": {}}, "/fallbacks", "array"),
        ({"fallbacks": ["claude"]}, "/fallbacks/0", "names its provider"),
        ({"fallbacks": [{"model": "x"}]}, "/fallbacks/0/provider", "names its provider"),
        ({"fallbacks": [{"provider": "claud"}]}, "/fallbacks/0/provider", "Unknown provider"),
        ({"fallbacks": [{"provider": "claude", "modle": "x"}]}, "/fallbacks/0/modle", "Did you mean model?"),
        (
            {"fallbacks": [{"provider": "claude", "provider_config": {"type": "codex"}}]},
            "/fallbacks/0/provider_config/type",
            "'claude'",
        ),
        ({"name": "x" * 2_000_000}, "", "at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_path_and_nothing_is_stored(agents, config, home, fields, path, words):
    raw = config() | fields
    [problem] = agents.validate(raw)
    assert problem.path == path
    assert words in problem.message
    with pytest.raises(HostlerError) as refusal:
        agents.create(raw)
    assert "hunter2" not in refusal.value.message
    assert agents.list() == []
    assert not list(home.glob("agents/*"))


def test_every_fault_is_found_at_once(agents):
    raw = {"provider": "codex", "effort": 3, "custom_args": "'", "agent_class": "a/b", "provider_config": {"x": 1}}
    paths = {problem.path for problem in agents.validate(raw)}
    assert paths == {"/workspace", "/effort", "/custom_args", "/agent_class", "/provider_config/x"}


@pytest.mark.parametrize("raw", [None, [], "codex"])
def test_a_config_is_an_object(agents, raw):
    assert [problem.message for problem in agents.validate(raw)] == ["Must be an object"]


def test_an_endpoint_needs_a_provider_that_takes_one(agents, config):
    acp = config("acp", {"command": ["agent"]}, endpoint={"base_url": URL})
    assert [problem.path for problem in agents.validate(acp)] == ["/endpoint"]


def test_a_misspelt_provider_is_its_own_error(agents, config):
    with pytest.raises(HostlerError) as refusal:
        agents.create(config("codexx", provider_config={"type": "codex"}))
    assert refusal.value.data.type == "unknown_provider"
    assert "codex" in refusal.value.data.registered


def test_a_config_is_normalised(agents, workspace):
    raw = {"workspace": f"{workspace}/", "provider": " Codex ", "model": " ", "provider_config": {"type": "CODEX"}}
    normal = {"workspace": str(workspace), "provider": "codex", "provider_config": {"type": "codex"}}
    assert agents.create(raw).config.to_wire() == normal
    assert agents.create({"workspace": str(workspace)}).config.provider_config == {"type": "claude"}


def test_every_field_is_kept(agents, config):
    raw = config(
        "codex",
        {"sandbox_mode": "workspace-write", "search": False},
        name="réviseur",
        agent_class="Code Reviewer",
        include_directories=["/not/there/yet"],
        mcp_servers={"a": {"type": "stdio", "command": "x", "env": {"K": "v"}}, "b": {"type": "http", "url": URL}},
        env={"EMPTY": ""},
        unset_env=["KEY"],
        skills=[],
        isolation={"type": "bubblewrap", "network": True},
        fallbacks=[{"provider": "claude", "effort": "low", "provider_config": {"type": "claude"}}],
        model="m",
        effort="max",
        custom_args="-c 'a = b'",
        endpoint={"base_url": URL, "api_key_env": "KEY"},
    )
    assert agents.read(agents.create(raw).agent_id).config.to_wire() == raw
