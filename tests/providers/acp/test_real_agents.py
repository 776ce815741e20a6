"""The `acp` provider on `opencode acp`, and one conversation that moves between that and Gemini."""

import json
import time
from contextlib import closing

import pytest
from hostler.testing import HttpError, Text, ToolCall, eventually
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.processes import command_line
from hostler_providers.acp.silence import PATIENCE_SECONDS

from tests.support.docs import examples
from tests.support.rigs.acp import AcpRig
from tests.support.rigs.gemini import GeminiRig


def test_opencode_takes_over_from_gemini_within_a_turn_and_hands_back(user_home, workspace, start_server, mcp_url):
    with closing(GeminiRig(user_home)) as gemini, closing(AcpRig(user_home)) as opencode:
        server = start_server(gemini.env() | opencode.env())
        write(server.home / "common/AGENTS.md", "Be kind. " * 23_000 + "The end.")
        skill = server.home / "common/.agents/skills/s/SKILL.md"
        write(skill, "---\nname: s\ndescription: d\n---\nSort the imports.")
        write(workspace / "private.txt", "not for the model")
        plain, ollama = examples("providers/acp.md")
        ollama = json.loads(json.dumps(ollama).replace("http://127.0.0.1:11434", opencode.model.url))
        fallback = {"provider": "acp", "provider_config": plain["provider_config"], "model": ollama["model"]}
        web = {"web": {"type": "http", "url": mcp_url}}
        extras = {"env": ollama["env"], "fallbacks": [fallback], "mcp_servers": web}
        session = server.spawn({"workspace": str(workspace), "memory": True, **gemini.config(), **extras})
        note = server.home / "agents" / session.agent_id / "memory/horses.md"
        session.run("The word is quince.")

        gemini.script([gemini.write_file(note, "Bays are calm.\n")], [gemini.rate_limit()])
        reads = ([ToolCall("read", {"filePath": str(path)})] for path in (note, skill))
        lookup = opencode.call_mcp_tool("web", "lookup", {"word": "hay"})
        opencode.script(*reads, [lookup], [Text("See @private.txt for medlar.")])
        turn = session.run("Remember the horses.")

        assert "usage limit" in turn.one("notice", code="provider_switched")["message"]
        assert turn.text == "See @private.txt for medlar."
        assert opencode.model.requests[0].body["model"] == "qwen3"
        first, last = opencode.received()[0], opencode.received()[-1]
        assert all(words in first for words in ("The end.", "quince", f"[completed, changed {note}]", "Remember the"))
        assert all(words in last for words in ("Bays are calm.", "Sort the imports.", "hay means"))
        assert not any("Be kind" in command_line(process) for process in server.provider_processes())

        session.call("session/switch")
        session.run("What did you miss?")
        received = gemini.received()[-1]
        assert session.of("provider_started", provider="gemini")[-1]["resumed"]
        assert received.count("quince") == received.count("medlar") == 1
        assert "not for the model" not in received


class TestOpenCodeAcp(ProviderTest):
    rig_class = AcpRig

    @pytest.mark.slow
    def test_the_models_that_it_names_at_its_start_are_offered_and_can_be_chosen(self, rig, spawn):
        session = spawn()
        session.wait("provider_started")
        models = session.server.call("provider/models", provider="acp", agent_id=session.agent_id)["models"]
        status = session.call("session/status")
        assert status["model"] in [model["id"] for model in models]
        assert status["modes"] == []
        other = next(model["id"] for model in models if model["id"] != status["model"])
        session.call("session/update", patch={"model": other})
        session.wait("provider_started", model=other)

    def test_an_empty_answer_and_a_lack_of_money_are_told(self, rig, spawn):
        session = spawn()
        rig.script([])
        session.run("Go.").one("notice", code="answer_empty")
        rig.script([HttpError(400, "Your credit balance is too low to access the API.")])
        assert session.run("Go.", status="failed").end["error"]["kind"] == "rate_limit"

    @pytest.mark.slow
    @pytest.mark.timeout(900)
    def test_a_long_silent_wait_for_a_rate_limit_is_a_notice_and_the_turn_completes(self, rig, spawn):
        rig.script([HttpError(429, headers={"retry-after": str(PATIENCE_SECONDS + 15)})])
        turn = spawn().start("Go.")
        eventually(rig.received, "the first request")
        time.sleep(PATIENCE_SECONDS)
        assert "said nothing" in turn.finish().one("notice", code="retrying")["message"]
        assert turn.text == "ok"
