"""The methods for agents, through a real `hostler serve`."""

import json
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from hostler.testing import Server
from hostler.testing.session import Session

from tests.support.model import Text
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig


def test_an_agent_is_created_changed_cloned_and_deleted(server, mock_config):
    config = mock_config(delay_ms=0) | {"name": "first"}
    [problem] = server.call("config/validate", config=config | {"nmae": "x"})["problems"]
    assert problem == {"path": "/nmae", "message": "Unknown field: nmae. Did you mean name?"}
    assert server.error("agent/create", config=config | {"nmae": "x"})["data"]["problems"] == [problem]
    assert server.error("agent/create", config=config | {"provider": "mokc"})["data"]["type"] == "unknown_provider"

    agent_id = server.call("agent/create", config=config)["agent"]["agent_id"]
    updated = server.call("config/update", agent_id=agent_id, patch={"provider_config": {"delay_ms": None}})["agent"]
    assert updated["config"] == config | {"provider_config": {"type": "mock"}}
    Path(updated["folder"], "instructions.prepend.md").write_text("Be terse.")
    clone = server.call("agent/clone", agent_id=agent_id)["agent"]
    assert server.call("context/preview", agent_id=clone["agent_id"])["document"].startswith("# Persona\n\nBe terse.")

    session = server.spawn(agent_id=agent_id)
    session.run("a question")
    server.restart()
    assert "echo: a question" in Path(updated["folder"], f"conversations/{session.id}.md").read_text()
    assert server.call("agent/list")["agents"] == [updated, clone]
    server.call("agent/delete", agent_id=agent_id)
    assert server.error("config/read", agent_id=agent_id)["data"]["type"] == "not_found"
    assert not list(server.home.glob(f"*/{agent_id}"))


def test_imported_agents_run_and_export_as_they_came(server, state_file, entry):
    state = [
        entry("mock", provider="Mock", provider_config={"type": "mock", "scenario": "basic", "delay_ms": 0}),
        entry("stranger", provider="antigravity", resume_session="id", description=None),
        entry("moved", provider="mock", folder="/no/such/folder"),
    ]
    result = server.call("config/import", path=str(state_file(*state, "damaged")))
    assert [problem["path"] for problem in result["problems"]] == ["/1/provider", "/2/folder", "/3"]
    assert server.spawn(agent_id="mock").run("hi").text == "echo: hi"
    assert server.error("session/spawn", agent_id="stranger")["data"]["type"] == "unknown_provider"
    assert "/no/such/folder" in server.error("session/spawn", agent_id="moved")["message"]
    assert server.call("config/export")["state"] == state
    assert server.error("config/export", agent_ids=["absent"])["data"]["type"] == "not_found"


def converse_in_codex(rig, run, wardian):
    private_home = wardian / "agents/a/habitat/.codex"
    private_home.mkdir(parents=True)
    rig.user_config.rename(private_home / "config.toml")
    output = run(["exec", "--json", "--skip-git-repo-check", "-"], CODEX_HOME=str(private_home))
    return json.loads(output.splitlines()[0])["thread_id"]


def converse_in_claude(rig, run, wardian):
    return json.loads(run(["--print", "--output-format", "json"]))["session_id"]


@pytest.mark.parametrize(("rig_class", "converse"), [(CodexRig, converse_in_codex), (ClaudeRig, converse_in_claude)])
def test_an_imported_agent_resumes_a_conversation_that_the_real_cli_began(
    rig_class, converse, user_home, workspace, wardian, state_file, entry
):
    with closing(rig_class(user_home)) as rig, Server(user_home, rig.env()) as server:

        def run(args, **env):
            options = {"env": server.env | env, "cwd": workspace, "stdout": subprocess.PIPE, "text": True}
            return subprocess.run([rig.executable, *args], input="An old question", check=True, **options).stdout

        rig.script([Text("An old answer")])
        conversation = converse(rig, run, wardian)
        (wardian / "common").mkdir()
        (wardian / "common/AGENTS.md").write_text("A rule from Wardian")
        path = state_file(entry(provider=rig.provider, resume_session=conversation))

        assert server.call("config/import", path=str(path))["problems"] == []
        [info] = server.call("session/list", agent_id="a")["sessions"]
        session = Session(server, info)
        session.run("A new question")

        assert session.wait("provider_started")["resumed"]
        for text in ("An old question", "An old answer", "A rule from Wardian", "A new question"):
            assert text in rig.received()[-1]
        server.call("config/update", agent_id="a", patch={"name": "back"})
        assert server.call("config/export")["state"][0]["resume_session"] == conversation
