"""An isolated agent can write its workspace and memory, and the composer runs outside its sandbox."""

import os

import pytest
from hostler.platform.files import WritableFolders, open_real
from hostler.protocol import HostlerError


@pytest.fixture
def outside(tmp_path, write, skill):
    """A root that the agent cannot see."""
    write(tmp_path / "outside/AGENTS.md", "SECRET")
    skill(tmp_path / "outside", "s", "SECRET")
    return tmp_path / "outside"


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(
    "planted", [".", "AGENTS.md", ".agents", ".agents/skills", ".agents/skills/s", ".agents/skills/s/SKILL.md"]
)
def test_a_link_in_the_workspace_leads_nowhere_else(compose, workspace, outside, planted, relative):
    path, target = workspace / "docs" / planted, outside / planted
    link(path, os.path.relpath(target, path.parent) if relative else target)
    context, faults = compose(include_directories=[str(workspace / "docs")])
    assert "SECRET" not in repr(context)
    assert outside not in context.directories
    assert "leads out of" in faults[0].reason


def test_the_workspace_is_known_by_any_of_its_names(compose, workspace, outside, home, tmp_path):
    link(tmp_path / "alias", workspace)
    link(home / "common", workspace)
    link(workspace / "AGENTS.md", outside / "AGENTS.md")
    assert "SECRET" not in compose(workspace=str(tmp_path / "alias"))[0].document


def test_a_link_within_the_workspace_works(compose, workspace, write):
    link(workspace / "docs/AGENTS.md", "../CLAUDE.md")
    write(workspace / "CLAUDE.md", "shared text")
    assert "shared text" in compose(include_directories=[str(workspace / "docs")])[0].document


@pytest.mark.parametrize("around_home", [False, True])
def test_the_users_own_links_work(compose, home, outside, workspace, write, tmp_path, around_home):
    link(home / "common/AGENTS.md", outside / "AGENTS.md")
    link(home / "agents/a/.agents/skills/mine", outside / ".agents/skills/s")
    link(home / "agents/a/memory", write(tmp_path / "synced/index.md", "remembered").parent)
    context, faults = compose(workspace=str(home if around_home else workspace))
    assert "SECRET" in context.document
    assert "remembered" in context.document
    assert ([skill.name for skill in context.skills], faults) == (["mine"], [])


@pytest.mark.parametrize(
    ("planted", "target"),
    [("index.md", "AGENTS.md"), ("index.md", "new"), ("system", "."), ("system/README.md", "new")],
)
def test_a_link_in_memory_is_neither_read_nor_written_through(compose, home, outside, planted, target):
    link(home / "agents/a/memory" / planted, outside / target)
    before = sorted(outside.iterdir())
    assert "SECRET" not in compose()[0].document
    assert sorted(outside.iterdir()) == before
    assert (outside / "AGENTS.md").read_text() == "SECRET"


def test_memory_kept_in_the_workspace_cannot_be_turned_to_another_folder(compose, home, workspace, outside):
    link(home / "agents/a/memory", workspace / "memory")
    link(workspace / "memory", outside)
    with pytest.raises(HostlerError, match="leads out of"):
        compose()
    assert not (outside / "index.md").exists()


def sparse_terabyte(path):
    path.touch()
    os.truncate(path, 2**40)


@pytest.mark.parametrize("plant", [os.mkfifo, os.mkdir, sparse_terabyte])
def test_a_pipe_or_a_huge_file_does_not_hold_up_the_start(compose, home, workspace, plant):
    paths = [workspace / ".agents/skills/s/SKILL.md", workspace / "AGENTS.md", home / "agents/a/memory/index.md"]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        plant(path)
    plant(home / "agents/a/memory/system")
    _, faults = compose(include_directories=[str(workspace)])
    assert [fault.path for fault in faults] == list(map(str, paths))


def test_a_folder_swapped_for_a_link_after_the_check_is_not_followed(workspace, outside, write):
    real = WritableFolders([workspace]).resolve(write(workspace / "docs/AGENTS.md", "harmless"))
    (workspace / "docs").rename(workspace / "moved")
    link(workspace / "docs", outside)
    with pytest.raises(OSError):
        open_real(real)
