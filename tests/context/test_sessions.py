"""What a session makes of its agent's files, through a real `hostler serve`."""

from pathlib import Path

import pytest
from hostler.testing import eventually

HOOKED_PLUGIN = """
import sys
from typing import Literal
from hostler_providers.mock import Mock, MockConfig

class HookedConfig(MockConfig):
    type: Literal["hooked"] = "hooked"

class Hooked(Mock):
    name, config_model = "hooked", HookedConfig
    capabilities = Mock.capabilities.model_copy(update={"exchange_hook": True})

    async def exchange_complete(self, config, exchange):
        print(f"hook: {exchange.prompt} -> {exchange.result} [{exchange.status}]", file=sys.stderr, flush=True)
        raise RuntimeError("a fault in the hook")
"""


@pytest.fixture
def agent(server, mock_config):
    return server.call("agent/create", config=mock_config())["agent"]


def test_broken_files_are_announced_and_a_repair_applies_on_resume(server, agent):
    folder = Path(agent["folder"])
    (folder / "AGENTS.md").symlink_to("AGENTS.md")
    (folder / ".agents/skills/bare").mkdir(parents=True)
    (folder / ".agents/skills/bare/SKILL.md").write_text("No front matter.")
    session = server.spawn(agent_id=agent["agent_id"])

    assert session.run("hi").text == "echo: hi"
    omitted = server.call("context/preview", agent_id=agent["agent_id"])["omitted"]
    assert [each["title"] for each in omitted] == ["Skill bare", "Instructions for this agent"]
    notices = session.of("notice", code="context_omitted")
    assert [each["message"] for each in notices] == [f"{each['title']}: {each['reason']}" for each in omitted]

    session.call("session/stop")
    (folder / "AGENTS.md").unlink()
    (folder / "AGENTS.md").write_text("A repaired rule.")
    session.run("again")
    [given] = server.home.glob("run/*/mock/*.md")
    assert "A repaired rule." in given.read_text()
    assert given.read_text() == server.call("context/preview", agent_id=agent["agent_id"])["document"]


def test_every_ending_is_archived(server, agent):
    session = server.spawn(agent_id=agent["agent_id"])
    session.run("one")
    for scenario in ("rate_limit", "approval"):
        server.call("config/update", agent_id=session.agent_id, patch={"provider_config": {"scenario": scenario}})
        turn = session.start(scenario)
        server.wait(lambda turn=turn: turn.of("turn_completed") or turn.of("approval_requested"))
    server.stop()

    lines = Path(agent["folder"], f"conversations/{session.id}.md").read_text().splitlines()
    statuses = [line.removeprefix("- status: ") for line in lines if line.startswith("- status: ")]
    assert statuses == ["completed", "failed", "interrupted"]
    assert {"one", "echo: one", "rate_limit", "approval"} <= set(lines)
    assert any(line.startswith("- continuation: ") for line in lines)


def test_a_failing_archive_and_a_failing_hook_are_logged_and_cost_no_turn(start_server, workspace, tmp_path):
    package = tmp_path / "site/hooked-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: hooked\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[hostler.providers]\nhooked = hooked:Hooked\n")
    package.with_name("hooked.py").write_text(HOOKED_PLUGIN)
    server = start_server({"PYTHONPATH": str(package.parent)})
    session = server.spawn({"workspace": str(workspace), "provider": "hooked", "memory": True})
    (server.home / "agents" / session.agent_id / "conversations").write_text("not a folder")

    assert [session.run(prompt).text for prompt in ("one", "two")] == ["echo: one", "echo: two"]

    eventually(lambda: "hook: two -> echo: two [completed]" in server.log, "the second call of the hook")
    assert "Cannot archive" in server.log
    assert "a fault in the hook" in server.log
