"""Listing, loading and compacting, on agents that are odd or faulty. The contract has the plain case."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import trio
from hostler import protocol as p
from hostler.sdk import TranscriptQuery
from hostler.testing.contract.stage import write
from hostler_providers.acp import Acp, AcpConfig

from tests.providers.acp.test_conversation import FAKE, heard
from tests.providers.transcripts import Reader


def reader(tmp_path, start):
    return Reader(Acp(), {"HOME": str(tmp_path)}, command=[*FAKE, start])


def test_a_broken_frame_or_an_unknown_update_costs_only_itself(tmp_path):
    agent = reader(tmp_path, "historian")
    assert agent.pages() == [[], ["S"]]
    assert agent.outline("S") == ["> One prompt.", "1", "> Another.", "-32601", "transcript_skipped"]


def test_a_conversation_is_found_on_a_later_page_or_beyond_the_list(tmp_path):
    agent = reader(tmp_path, "historian")
    assert agent.find("S", tmp_path).workspace == Path("/")
    assert agent.find("unlisted", tmp_path).workspace == tmp_path
    assert agent.find("gone", tmp_path) is None


def test_an_agent_that_cannot_list_says_so(tmp_path):
    agent = reader(tmp_path, "")
    for ask in (agent.page, lambda: agent.find("S"), lambda: agent.events("S")):
        with pytest.raises(p.HostlerError, match="cannot list") as raised:
            ask()
        assert raised.value.data.type == "unsupported"


def test_no_agent_is_started_before_a_turn_or_outside_its_sandbox(tmp_path):
    command = ["/bin/sh", "-c", f": > {tmp_path}/started"]
    assert Reader(Acp(), {}, command=command).events("S", after=1) == []
    query = TranscriptQuery(config=AcpConfig(command=command), env={}, workspace=tmp_path)
    with pytest.raises(p.HostlerError, match="isolated"):
        trio.run(Acp().find_transcript, replace(query, isolated=True), "S")
    assert not (tmp_path / "started").exists()


def test_an_agents_own_compact_is_used_and_the_instructions_are_given_again(server, workspace):
    def spawn(start):
        options = {"type": "acp", "command": [*FAKE, start]}
        session = server.spawn({"workspace": str(workspace), "provider": "acp", "provider_config": options})
        session.run("Hello.")
        return session

    write(server.home / "common/AGENTS.md", "Be kind.")
    session = spawn("compacts-as-told")
    assert heard(session, "Again.")["texts"] == ["Again."]
    turn = session.run("/compact Keep the names.")
    assert json.loads(turn.text)["texts"] == ["/compact Keep the names."]
    assert [notice["code"] for notice in turn.of("notice")] == ["context_compacted"]
    assert "Be kind." in heard(session, "And now?")["texts"][0]
    turn = session.run("/compact badly", status="failed")
    assert turn.end["error"]["message"].startswith("No summary")
    assert not turn.of("notice")

    turn = spawn("compacts").run("/compact Keep the names.")
    assert json.loads(turn.text)["texts"] == ["/compact"]
    assert [notice["code"] for notice in turn.of("notice")] == ["setting_ignored", "context_compacted"]
