import pytest
from hostler import protocol as p
from hostler.permissions import places_of
from hostler.sdk import Registry
from hostler.store import SessionRecord


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    root = tmp_path_factory.mktemp("places")
    files = ["work/a.txt", "work/.env", "work/src/b.py", "work/keys/deep/c.pem", "work/.git/config", "work/rules.json"]
    for name in [*files, "outside/x", "included/notes.md", "home/.ssh/id", "hostler/agents/a/memory/index.md"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("text\n")
    links = {"work/out": "outside", "work/alias": "work/.env", "work/.mcp.json": "work/rules.json", "link": "work"}
    for name, target in links.items():
        (root / name).symlink_to(root / target)
    config = p.AgentConfig(
        workspace=str(root / "link"),
        include_directories=[str(root / "included"), str(root / "work/out")],
        env={"HOME": str(root / "home")},
    )
    agent = p.Agent(agent_id="a", config=config, folder=str(root / "hostler/agents/a"))
    return places_of(
        root / "hostler", agent, SessionRecord(agent_id=agent.agent_id, session_id="session"), Registry().get("mock")
    )
