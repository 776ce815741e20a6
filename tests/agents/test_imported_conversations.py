"""A conversation that a real CLI began by itself, as under Wardian, goes on after an import."""

import json
import subprocess
from contextlib import closing

import pytest
from hostler.testing import Session, Text

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import MODEL, GeminiRig
from tests.support.rigs.opencode import OpenCodeRig


def begin_in_codex(rig, run, wardian):
    private_home = wardian / "agents/a/habitat/.codex"
    private_home.mkdir(parents=True)
    rig.user_config.rename(private_home / "config.toml")
    output = run("exec", "--json", "--skip-git-repo-check", "-", CODEX_HOME=str(private_home))
    return json.loads(output.splitlines()[0])["thread_id"]


def begin_in_claude(rig, run, wardian):
    return json.loads(run("--print", "--output-format", "json"))["session_id"]


def begin_in_opencode(rig, run, wardian):
    return json.loads(run("run", "--format", "json").splitlines()[0])["sessionID"]


def begin_in_gemini(rig, run, wardian):
    rig.write_settings(security={"auth": {"selectedType": "gemini-api-key"}})
    output = run("--model", MODEL, "--output-format", "json", "--skip-trust", GEMINI_CLI_NO_RELAUNCH="true")
    return json.loads(output)["session_id"]


BEGIN = {
    CodexRig: begin_in_codex,
    ClaudeRig: begin_in_claude,
    OpenCodeRig: begin_in_opencode,
    GeminiRig: begin_in_gemini,
}


@pytest.fixture
def rig(request, user_home):
    with closing(request.param(user_home)) as rig:
        yield rig


@pytest.fixture
def server(rig, start_server):
    return start_server(rig.env())


@pytest.fixture
def import_session(rig, server, state_file, entry):
    def import_session(conversation):
        path = state_file(entry(**rig.config(), resume_session=conversation))
        assert server.call("config/import", path=str(path))["problems"] == []
        [info] = server.call("session/list", agent_id="a")["sessions"]
        return Session(server, info)

    return import_session


@pytest.mark.parametrize("rig", BEGIN, indirect=True)
def test_it_is_resumed_with_wardians_instructions(rig, server, import_session, workspace, wardian):
    def run(*args, **env):
        options = {"env": server.env | env, "cwd": workspace, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run([rig.executable, *args], input="An old question", check=True, **options).stdout

    rig.script([Text("An old answer")])
    conversation = BEGIN[type(rig)](rig, run, wardian)
    (wardian / "common").mkdir()
    (wardian / "common/AGENTS.md").write_text("A rule from Wardian")
    session = import_session(conversation)

    assert session.run("A new question").text == "ok"

    assert session.wait("provider_started")["resumed"]
    expected = ["An old question", "An old answer", "A rule from Wardian", "A new question"]
    assert [text for text in expected if text in rig.received()[-1]] == expected
    server.call("config/update", agent_id="a", patch={"name": "back"})
    assert server.call("config/export")["state"][0]["resume_session"] == conversation


@pytest.mark.parametrize("rig", [ClaudeRig, CodexRig], indirect=True)
def test_one_that_the_cli_has_lost_is_replaced_with_a_notice(import_session):
    session = import_session("0199aaaa-0000-7000-8000-000000000000")
    assert session.run("A new question").text == "ok"
    assert len(session.of("notice", code="context_lost")) == 1
