import json
from pathlib import Path

import pytest
from hostler.agents import Agents
from hostler.protocol import HostlerError
from hostler.store import Store

from tests.support.blocking import Blocking


@pytest.fixture
def load(agents, state_file, entry):
    """Imports one agent, and gives its config and the paths of its problems."""

    def load(**fields):
        result = agents.import_file(state_file(entry(**fields)))
        return result.agents[0].config, {problem.path.removeprefix("/0") for problem in result.problems}

    return load


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_shared_fields_get_our_names(load, workspace, store):
    config, problems = load(
        session_name="Coder-1",
        agent_class="Coder",
        provider=" Claude ",
        model="opus",
        custom_args="--betas x",
        include_directories=["/srv/docs"],
        resume_session="conversation",
        provider_config={"type": "CLAUDE", "reasoning_effort": "high", "permission_mode": "auto-accept"},
    )
    assert config.to_wire() == {
        "workspace": str(workspace),
        "name": "Coder-1",
        "agent_class": "Coder",
        "provider": "claude",
        "model": "opus",
        "effort": "high",
        "custom_args": "--betas x",
        "include_directories": ["/srv/docs"],
        "provider_config": {"type": "claude", "permission_mode": "acceptEdits"},
    }
    assert problems == set()
    assert store.histories.latest_continuation("a", "claude") == "conversation"


@pytest.mark.parametrize(
    ("provider", "flat", "options"),
    [
        ("", {"permission_mode": "default", "max_turns": 3}, {"permission_mode": "manual", "max_turns": 3}),
        ("codex", {"codex_sandbox_mode": "read-only", "codex_profile": None}, {"sandbox_mode": "read-only"}),
        ("opencode", {"opencode_agent": "plan", "opencode_port": 4096}, {"agent": "plan", "port": 4096}),
        ("gemini", {"approval_mode": "plan", "extensions": ["a"]}, {"approval_mode": "plan", "extensions": ["a"]}),
    ],
)
def test_flat_fields_load(load, provider, flat, options):
    assert load(provider=provider, **flat)[0].provider_config == {"type": provider or "claude", **options}


@pytest.mark.parametrize(
    ("nested", "options", "problems"),
    [
        ({"type": "claude", "tools": ["Read"]}, {"tools": ["Read"]}, {"/permission_mode"}),
        ({"type": "claude", "permission_mode": "plan"}, {"permission_mode": "plan"}, set()),
        ({"type": "claude", "permission_mode": " "}, {}, {"/permission_mode"}),
        (
            {"type": "claude", "tools": ["Read"], "permission_mode": "wild"},
            {"tools": ["Read"]},
            {"/permission_mode", "/provider_config/permission_mode"},
        ),
        (
            {"type": "claude", "reasoning_effort": "ultra"},
            {},
            {"/permission_mode", "/provider_config/reasoning_effort"},
        ),
        ({"type": "claude", "future": 1}, {}, {"/permission_mode", "/provider_config/future"}),
        (
            {"type": "claude", "max_turns": "1", "tools": ["Read"]},
            {"permission_mode": "plan"},
            {"/provider_config/max_turns"},
        ),
        ({"type": "claude", "permission_mode": 1}, {"permission_mode": "plan"}, {"/provider_config/permission_mode"}),
        ({"type": "codex", "search": True}, {"permission_mode": "plan"}, {"/provider_config"}),
        ("claude", {"permission_mode": "plan"}, {"/provider_config"}),
        (None, {"permission_mode": "plan"}, set()),
    ],
)
def test_a_valid_nested_config_wins_whole_and_else_the_flat_fields(load, nested, options, problems):
    config, found = load(provider="claude", permission_mode="plan", provider_config=nested)
    assert (config.provider_config, found) == ({"type": "claude", **options}, problems)


def test_each_dropped_value_is_reported_and_costs_no_other(load):
    faults = {
        "max_turns": "many",
        "codex_full_auto": True,
        "model": 5,
        "agent_class": "../x",
        "custom_args": "--betas 'x",
        "resume_session": "--help",
        "debug": True,
        "session_persistence": "fresh",
        "conversation_logging": "disabled",
    }
    harmless = {"codex_search": False, "opencode_agent": None, "is_off": True, "description": "text"}
    config, problems = load(permission_mode="plan", include_directories=["docs", "/docs", 1], **faults, **harmless)
    assert problems == {f"/{key}" for key in faults} | {"/include_directories/0", "/include_directories/2"}
    assert config.provider_config == {"type": "claude", "permission_mode": "plan"}
    assert (config.model, config.agent_class, config.custom_args) == (None, None, None)
    assert config.include_directories == ["/docs"]


def test_a_damaged_agent_is_reported_by_position(agents, state_file, entry, home):
    deep = json.loads("[" * 200 + "]" * 200)
    damaged = [None, entry("../x"), entry(7), entry("f", folder=[]), entry("d", x=deep), entry("s", x="\ud800")]
    damaged += [entry("n", x=float("nan")), entry("h", hostler={"isolation": {"type": "vm"}}), entry("first")]
    result = agents.import_file(state_file(entry("first"), *damaged, entry("last")))
    assert [agent.agent_id for agent in result.agents] == ["first", "last"]
    paths = ["/1", "/2/session_id", "/3/session_id", "/4/folder", "/5", "/6", "/7", "/8/hostler/isolation"]
    assert [problem.path for problem in result.problems] == [*paths, "/9/session_id"]
    assert not (home / "x").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"{}", "JSON array"),
        (b"[{},", "line 1"),
        (b"", "not JSON"),
        (b"[\xff]", "not JSON"),
        (b"[" * 10**5, "not JSON"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_state_array_is_refused(agents, tmp_path, content, words):
    (tmp_path / "state.json").write_bytes(content)
    with pytest.raises(HostlerError, match=words):
        agents.import_file(tmp_path / "state.json")


@pytest.mark.parametrize("path", ["/no/such/file", "/dev/zero", "~nobody-at-all/x", "a\0b", "x" * 5000], ids=range(5))
def test_a_path_that_is_no_file_is_refused(agents, path):
    with pytest.raises(HostlerError) as refusal:
        agents.import_file(path)
    assert refusal.value.data.type == "not_found"


def test_too_many_entries_are_refused(agents, state_file):
    with pytest.raises(HostlerError, match="more than 20000"):
        agents.import_file(state_file(*[0] * 20_001))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads_like_a_clean_one(agents, entry, tmp_path, encoding):
    state = [entry(session_name="Zoë")]
    text = f"\n\n{json.dumps(state, indent=2, ensure_ascii=False)}\n\n"
    (tmp_path / "state.json").write_text(text, encoding=encoding, newline="\r\n")
    assert agents.import_file(tmp_path / "state.json").problems == []
    assert agents.export(None) == state


def test_an_import_that_fails_stores_nothing(agents, store, home, wardian, state_file, entry, monkeypatch):
    def disk_full(session):
        raise HostlerError("storage", "The disk is full.")

    write(wardian / "common/AGENTS.md", "text")
    monkeypatch.setattr(store.sessions, "add", disk_full)
    with pytest.raises(HostlerError):
        agents.import_file(state_file(entry("a"), entry("b", resume_session="id")))
    assert agents.list() == []
    assert not (home / "common").exists()


def test_importing_again_skips_agents_with_and_without_ids(agents, state_file, entry, wardian):
    path = state_file(entry("a"), entry(""), entry(""))
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert len(agents.import_file(path).agents) == 3
    agents.update("a", {"name": "mine"})
    again = agents.import_file(wardian)
    assert (again.agents, len(again.problems)) == ([], 3)
    assert agents.read("a").config.name == "mine"
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


@pytest.mark.parametrize("folder", ["", "C:\\code"])
def test_an_agent_with_no_usable_folder_gets_one(load, home, folder):
    config, problems = load(folder=folder)
    assert Path(config.workspace) == home / "agents/a/workspace"
    assert Path(config.workspace).is_dir()
    assert problems == {"/folder"}


def test_an_unknown_provider_is_listed_and_kept_but_cannot_run(agents, load):
    nested = {"type": "antigravity", "mode": "plan", "reasoning_effort": "high", "odd": [None]}
    config, problems = load(provider="Antigravity", provider_config=nested)
    assert (config.provider, config.provider_config, problems) == ("antigravity", nested, {"/provider"})
    with pytest.raises(HostlerError) as refusal:
        agents.resolve(config, None)
    assert refusal.value.data.type == "unknown_provider"
    assert agents.resolve(config, agents.check_override(config, {"provider": "codex"})).provider.name == "codex"
    agents.update("a", {"name": "renamed"})
    agents.clone("a", None)
    assert [each["provider_config"] for each in agents.export(None)] == [nested, nested]


def test_codex_keeps_its_private_home_and_reports_full_auto(load, wardian):
    (wardian / "agents/a/habitat/.codex").mkdir(parents=True)
    config, problems = load(provider="codex", codex_full_auto=True, resume_session="thread")
    assert config.env["CODEX_HOME"] == str(wardian / "agents/a/habitat/.codex")
    assert "/codex_full_auto" in problems


def test_a_clone_does_not_share_the_private_home_unless_the_user_chose_it(agents, load, wardian):
    (wardian / "agents/a/habitat/.codex").mkdir(parents=True)
    load(provider="codex")
    assert agents.clone("a").config.env is None
    agents.update("a", {"env": {"OWN": "1"}})
    assert agents.clone("a").config.env == {"OWN": "1"}
    agents.update("a", {"env": {"CODEX_HOME": "/chosen"}})
    assert agents.clone("a").config.env == {"OWN": "1", "CODEX_HOME": "/chosen"}


def test_include_roots_are_copied_where_ours_lack_them(agents, wardian, home, state_file, entry):
    copied = ["classes/Coder/AGENTS.md", "agents/a/AGENTS.md", "common/.agents/skills/new/SKILL.md"]
    ours = ["common/AGENTS.md", "common/.agents/skills/both/SKILL.md"]
    for name in [*copied, *ours, "agents/a/habitat/.codex/auth.json", "library/linked/SKILL.md"]:
        write(wardian / name, "theirs")
    for name in ours:
        write(home / name, "ours")
    (wardian / "common/.agents/skills/linked").symlink_to("../../../library/linked")
    (wardian / "common/.agents/skills/loop").symlink_to("loop")

    [problem] = agents.import_file(state_file(entry(agent_class="Coder"))).problems
    (wardian / "library/linked/SKILL.md").unlink()

    assert "loop was not copied" in problem.message
    assert {(home / name).read_text() for name in [*copied, "common/.agents/skills/linked/SKILL.md"]} == {"theirs"}
    assert {(home / name).read_text() for name in ours} == {"ours"}
    assert not (home / "agents/a/habitat").exists()


def test_each_problem_names_its_agent(agents, state_file, entry):
    state = entry(session_name="Coder", debug=True), None, entry(session_name="Bro\nken", provider=1)
    problems = agents.import_file(state_file(*state)).problems
    subjects = [problem.message.split(": ")[0] for problem in problems]
    assert subjects == ['"Coder", debug', "Agent number 2", '"Broken", provider']


def test_folders_beside_a_stray_copy_are_not_taken_for_include_roots(agents, tmp_path, home, entry):
    write(tmp_path / "project/common/AGENTS.md", "not Wardian's")
    write(tmp_path / "project/backup.json", json.dumps([entry()]))
    assert agents.import_file(tmp_path / "project/backup.json").agents
    assert not (home / "common").exists()


def test_runtime_state_is_never_exported(agents, load, entry):
    load(fresh_provider_session_id="x")
    assert agents.export(None) == [entry()]


def test_an_updated_agent_is_nested_and_keeps_what_means_nothing_here(agents, load):
    load(permission_mode="plan", max_turns=None, description="Reviews", future={"a": 1}, resume_session="id")
    agents.update("a", {"effort": "low"})
    [exported] = agents.export(["a", "a"])
    assert exported["provider_config"] == {"type": "claude", "permission_mode": "plan", "reasoning_effort": "low"}
    assert (exported["description"], exported["future"], exported["resume_session"]) == ("Reviews", {"a": 1}, "id")
    assert not {"permission_mode", "max_turns"} & exported.keys()


def test_unknown_options_survive_an_update_but_not_a_change_of_provider(agents, load):
    load(provider_config={"type": "claude", "future": 1}, resume_session="id")
    agents.update("a", {"name": "new"})
    assert agents.export(None)[0]["provider_config"] == {"type": "claude", "future": 1}
    agents.update("a", {"provider": "codex"})
    [exported] = agents.export(None)
    assert (exported["provider_config"], exported["resume_session"]) == ({"type": "codex"}, None)


def test_an_export_carries_an_agent_whole_to_another_home(agents, config, registry, state_file, tmp_path):
    fields = {"isolation": {"type": "bubblewrap"}, "skills": [], "env": {"A": "1"}, "effort": "max", "name": "n"}
    made = agents.create(config("claude", {"fast_mode": True}, fallbacks=[{"provider": "codex"}], **fields))
    [exported] = agents.export(None)
    # Wardian rejects a whole file in which one of these is not a string.
    assert {type(exported[key]) for key in ("session_id", "session_name", "agent_class", "folder", "provider")} == {str}
    other = Blocking(Agents(tmp_path / "other", Store(tmp_path / "other"), registry))
    result = other.import_file(state_file(exported))
    assert ([agent.config for agent in result.agents], result.problems) == ([made.config], [])
