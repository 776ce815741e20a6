"""Which files each CLI's own settings keep from the model. tests/vscode compares this with the real CLIs."""

import json
import subprocess

import pytest
from hostler.sdk import GuardQuery, Registry
from hostler.testing.contract.stage import write

FILES = {"a.py", "keys/id", "src/keys/id", "src/x.pem", "src/(a) b.py"}
KEYS = {"keys/id", "src/keys/id"}


@pytest.fixture
def guarded(workspace, user_home):
    def guarded(name, *custom_args, env=None, **options):
        provider, env = Registry().get(name), {"HOME": str(user_home)} | (env or {})
        config = provider.config_model(**options)
        guard = provider.read_guard(GuardQuery(config=config, custom_args=custom_args, env=env, workspace=workspace))
        return {file for file in FILES if guard(workspace / file)}

    return guarded


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_nothing_is_guarded_by_default(guarded, name):
    assert guarded(name) == set()


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("Read(./keys/**)", KEYS),
        ("Read(/keys)", {"keys/id"}),
        ("Read(*.PEM)", {"src/x.pem"}),
        ("Read(//**/*.pem)", {"src/x.pem"}),
        ("Read(~/link/a.py)", {"a.py"}),
        ("Read(~/.ssh/**)", set()),
        (r"Read(src/\(a\) b.py)", {"src/(a) b.py"}),
        ("Read", FILES),
        ("Edit(a.py)", set()),
        ("Bash(git push *)", set()),
        ("Bash(rm * -f)", set()),
        ("Bash(echo Read this)", set()),
    ],
)
def test_claudes_rules_from_each_source(guarded, workspace, user_home, rule, files):
    (user_home / "link").symlink_to(workspace)
    settings = json.dumps({"permissions": {"deny": [rule]}})
    assert guarded("claude", "--settings", settings) == files
    assert guarded("claude", "--disallowedTools", "Write", f"WebFetch,{rule}") == files
    assert guarded("claude", disallowed_tools=[rule]) == files
    write(workspace / ".claude/settings.local.json", "\ufeff" + settings.replace("deny", "ask"))
    assert guarded("claude") == files


def test_codexs_profiles(guarded, workspace, user_home):
    entries = f'"{workspace.parent}" = "deny"\n"{workspace}/keys" = "deny"\n":workspace_roots"."**/*.pem" = "deny"'
    write(user_home / ".codex/config.toml", f"[permissions.mine.filesystem]\n{entries}")
    assert guarded("codex") == {"keys/id", "src/x.pem"}


def test_geminis_ignore_file_and_policies(guarded, workspace, user_home):
    write(workspace / ".geminiignore", "# a.py\r\n\r\nkeys/\r\n")
    rule = '[[rule]]\ntoolName = "{}"\ndecision = "deny"\npriority = 1\nargsPattern = \'{}\'\n'
    write(user_home / ".gemini/policies/mine.toml", rule.format("read_file", r'\.pem"') + rule.format("replace", "."))
    assert guarded("gemini") == {*KEYS, "src/x.pem"}


def test_opencodes_last_matching_rule(guarded, workspace):
    subprocess.run(["git", "init", "-q", workspace], check=True)
    permission = {"*": "ask", "read": {"*": "allow", "*keys/*": "deny", "src/keys/*": "allow"}}
    write(workspace / "opencode.json", json.dumps({"permission": permission, "agent": {"x": {"permission": "deny"}}}))
    assert guarded("opencode") == {"keys/id"}
    assert guarded("opencode", env={"OPENCODE_PERMISSION": '{"read": {"a.py": "ask"}}'}) == {"keys/id", "a.py"}
    assert guarded("opencode", agent="x") == FILES
