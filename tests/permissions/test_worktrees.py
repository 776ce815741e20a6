"""In a worktree, a rule for one of the user's files holds for its copy."""

from uuid import uuid4

import pytest
from hostler import protocol as p
from hostler.permissions import decide, places_of
from hostler.sdk import Ask, Registry
from hostler.store import SessionRecord


@pytest.mark.parametrize(
    ("permissions", "path", "decision"),
    [
        ({"mode": "edit"}, "a", "allow"),
        ({"mode": "edit"}, ".git/config", "ask"),
        ({"mode": "edit"}, "../../.isolated", "ask"),
        ({"mode": "edit"}, "~/project/app/a", "ask"),
        ({"mode": "ask", "allow": "src/**"}, "src/a", "allow"),
        ({"mode": "ask", "allow": "src/**"}, "~/project/app/src/a", "ask"),
        ({"mode": "ask", "allow": "~/project/**"}, "src/a", "allow"),
        ({"mode": "full", "deny": ".env"}, ".env", "deny"),
        ({"mode": "full", "deny": ".env"}, "~/project/app/.env", "deny"),
        ({"mode": "full", "deny": "~/pro*/app/.env"}, ".env", "deny"),
        ({"mode": "full", "deny": "~/project/lib"}, "../lib/a", "deny"),
        ({"mode": "full", "deny": "~/.hostler"}, "a", "allow"),
        ({"mode": "full", "deny": "~/.hostler"}, "../../../../hostler.db", "deny"),
    ],
)
def test_an_edit(tmp_path, permissions, path, decision):
    home, workspace = tmp_path / ".hostler", str(tmp_path / "project/app")
    config = p.AgentConfig(workspace=workspace, env={"HOME": str(tmp_path)})
    agent = p.Agent(agent_id="a", config=config, folder=str(home / "agents/a"))
    session = SessionRecord(agent_id="a", workspace=workspace, worktree=f"{home}/worktrees/{uuid4()}/project/app")
    rules = {key: [p.EditRule(path=glob)] for key, glob in permissions.items() if key != "mode"}
    places = places_of(home, agent, session, Registry().get("mock"))
    verdict = decide(p.Permissions(mode=permissions["mode"], **rules), Ask("edit", "Edit?", paths=[path]), places)
    assert verdict.decision == decision
