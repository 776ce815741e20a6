import os
from pathlib import Path

import pytest
import trio
from hostler.agents import environment
from hostler.protocol import HostlerError

ENDPOINT = {"base_url": "http://127.0.0.1:11434"}


@pytest.fixture
def codex(agents, config):
    options = {"sandbox_mode": "workspace-write", "approval_policy": "never"}
    fields = {"model": "gpt", "effort": "high", "custom_args": "-c 'a=b c'", "endpoint": ENDPOINT}
    return agents.create(config("codex", options, name="coder", env={"A": "1", "B": "2"}, **fields))


def test_an_update_is_a_merge_patch(agents, codex):
    patch = {"model": None, "env": {"A": None, "C": "3"}, "provider_config": {"approval_policy": None, "search": True}}
    config = agents.update(codex.agent_id, patch).config
    assert (config.model, config.effort, config.env) == (None, "high", {"B": "2", "C": "3"})
    assert config.provider_config == {"type": "codex", "sandbox_mode": "workspace-write", "search": True}
    assert agents.read(codex.agent_id).config == config


@pytest.mark.parametrize(
    "patch",
    [
        {"name": "new", "provider_config": {"type": "claude"}},
        {"provider": "claude", "provider_config": {"type": "codex"}},
        {"workspace": None},
    ],
)
def test_a_refused_patch_changes_nothing(agents, codex, patch):
    for change in (agents.update, agents.clone):
        with pytest.raises(HostlerError, match="Invalid config"):
            change(codex.agent_id, patch)
    assert agents.list() == [codex]


@pytest.mark.parametrize("method", ["update", "clone"])
def test_a_change_of_provider_resets_what_belonged_to_the_old_one(agents, codex, method):
    config = getattr(agents, method)(codex.agent_id, {"provider": "claude", "model": "opus"}).config
    assert (config.provider_config, config.custom_args, config.endpoint) == ({"type": "claude"}, None, None)
    assert (config.model, config.effort, config.env) == ("opus", "high", codex.config.env)


def test_another_spelling_of_the_provider_is_no_change(agents, codex):
    assert agents.update(codex.agent_id, {"provider": " CODEX"}) == codex


def test_an_agent_whose_workspace_has_gone_can_be_updated(agents, codex, workspace):
    workspace.rmdir()
    assert agents.update(codex.agent_id, {"name": "new"}).config.name == "new"
    with pytest.raises(HostlerError, match="not an existing folder"):
        agents.update(codex.agent_id, {"workspace": str(workspace / "other")})


def test_a_spawn_reuses_the_agent_of_an_equal_config_while_it_still_runs_that_config(agents, store, config):
    def for_spawn(raw):
        async def in_a_transaction():
            async with store.transaction():
                return agents.for_spawn(raw)

        return trio.run(in_a_transaction)

    created = agents.create(config("codex"))
    first = for_spawn(config("codex")).agent_id
    assert first != created.agent_id
    assert for_spawn(config("Codex", {}, model=None)).agent_id == first
    assert for_spawn(config("codex", model="m")).agent_id != first
    agents.update(first, {"name": "mine", "provider_config": {"cleared_provider_sessions": ["t"]}})
    assert for_spawn(config("codex")).agent_id == first
    agents.update(first, {"provider_config": {"sandbox_mode": "danger-full-access"}})
    assert for_spawn(config("codex")).config.provider_config == {"type": "codex"}


@pytest.mark.parametrize(
    ("provider", "options", "args", "kept_options", "kept_args"),
    [
        ("codex", {"cleared_provider_sessions": ["t"], "search": True}, '-c "a=b"', {"search": True}, '-c "a=b"'),
        ("claude", {"max_turns": 3}, "-c --resume id --betas 'a b'", {"max_turns": 3}, "--betas 'a b'"),
        ("opencode", {"port": 4096, "agent": "plan"}, "--session=id", {"agent": "plan"}, None),
    ],
)
def test_a_clone_loses_what_ties_it_to_a_conversation(
    agents, config, state_file, entry, provider, options, args, kept_options, kept_args
):
    nested = {"type": provider, **options}
    source = entry(provider=provider, provider_config=nested, custom_args=args, resume_session="old")
    agents.import_file(state_file(source))
    clone = agents.clone("a", None)
    assert clone.config.provider_config == {"type": provider, **kept_options}
    assert clone.config.custom_args == kept_args
    assert agents.export([clone.agent_id])[0]["resume_session"] is None
    assert agents.export(["a"]) == [source]


def test_clones_get_names_of_their_own(agents, codex):
    names = [agents.clone(codex.agent_id, patch).config.name for patch in (None, {}, {"name": "twin"})]
    assert names == ["coder-copy", "coder-copy-2", "twin"]


def test_a_clone_gets_the_persona_skills_and_memory_but_no_conversation(agents, codex, tmp_path):
    folder = Path(codex.folder)
    copied = ["instructions.prepend.md", "AGENTS.md", ".agents/skills/s/run.sh", "memory/people/ada.md"]
    for name in [*copied, "conversations/old.md"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    (folder / ".agents/skills/s/run.sh").chmod(0o755)
    (tmp_path / "secret").write_text("secret")
    (folder / "memory/planted.md").symlink_to(tmp_path / "secret")
    os.mkfifo(folder / "memory/pipe")

    clone = Path(agents.clone(codex.agent_id, None).folder)

    assert [(clone / name).read_text() for name in copied] == copied
    assert os.access(clone / ".agents/skills/s/run.sh", os.X_OK)
    assert (clone / "memory/planted.md").is_symlink()
    assert not (clone / "memory/pipe").exists()
    assert not (clone / "conversations").exists()


def test_deleting_removes_the_folders_but_not_what_they_link_to(agents, codex, home, workspace):
    (workspace / "code.py").touch()
    (home / "run" / codex.agent_id).mkdir(parents=True)
    (Path(codex.folder) / "link").symlink_to(workspace)
    agents.delete(codex.agent_id)
    assert agents.list() == []
    assert not list(home.glob(f"*/{codex.agent_id}"))
    assert (workspace / "code.py").exists()


def test_an_id_cannot_reach_outside_the_home(agents, workspace):
    with pytest.raises(HostlerError) as refusal:
        agents.delete(f"../../{workspace.name}")
    assert refusal.value.data.type == "not_found"
    assert workspace.exists()


def resolved(agents, agent, override):
    return agents.resolve(agent.config, agents.check_override(agent.config, override))


def test_an_override_for_the_same_provider_merges(agents, codex):
    choice = resolved(agents, codex, {"model": "mini", "provider_config": {"sandbox_mode": "read-only"}})
    assert (choice.provider.name, choice.model, choice.effort) == ("codex", "mini", "high")
    assert (choice.config.sandbox_mode, choice.config.approval_policy) == ("read-only", "never")
    assert (choice.custom_args, choice.endpoint) == (("-c", "a=b c"), codex.config.endpoint)
    assert resolved(agents, codex, {}) == agents.resolve(codex.config, None) != choice


def test_a_null_in_an_overrides_options_unsets_the_agents(agents, codex):
    assert resolved(agents, codex, {"provider_config": {"approval_policy": None}}).config.approval_policy is None


def test_an_override_for_another_provider_inherits_nothing(agents, codex):
    choice = resolved(agents, codex, {"provider": " Claude"})
    assert (choice.model, choice.effort, choice.custom_args, choice.endpoint) == (None, None, (), None)
    assert choice.config == choice.provider.config_model()


def test_an_override_holds_only_what_was_given(agents, codex):
    assert agents.check_override(codex.config, {"model": "m"}).to_wire() == {"model": "m"}


@pytest.mark.parametrize(
    ("override", "path"),
    [({"provider_config": {"type": "claude"}}, "/provider_config/type"), ({"workspace": "/"}, "/workspace"), (3, "")],
)
def test_an_override_is_strict(agents, codex, override, path):
    with pytest.raises(HostlerError) as refusal:
        agents.check_override(codex.config, override)
    assert [problem.path for problem in refusal.value.data.problems] == [path]


def test_a_fallback_on_the_same_provider_inherits_no_permission(agents, codex):
    [fallback] = agents.update(codex.agent_id, {"fallbacks": [{"provider": "codex"}]}).config.fallbacks
    choice = agents.resolve_fallback(fallback)
    assert (choice.config.sandbox_mode, choice.config.approval_policy, choice.model) == (None, None, None)


def test_an_unset_model_takes_the_variable_of_its_own_provider(agents, codex, monkeypatch):
    monkeypatch.setenv("HOSTLER_DEFAULT_MODEL_CODEX", "for-codex")
    monkeypatch.setenv("HOSTLER_DEFAULT_MODEL_CLAUDE", "for-claude")
    assert agents.resolve(codex.config, None).model == "gpt"
    assert resolved(agents, codex, {"provider": "claude"}).model == "for-claude"


def test_the_environment_loses_unset_env_and_gains_env(agents, config, monkeypatch):
    for name in ("KEPT", "UNSET", "BOTH"):
        monkeypatch.setenv(name, "inherited")
    env = environment(agents.create(config(unset_env=["UNSET", "BOTH"], env={"BOTH": "own"})).config)
    assert (env["KEPT"], env.get("UNSET"), env["BOTH"]) == ("inherited", None, "own")
