"""A real CLI in a worktree."""

from pathlib import Path

import pytest
from hostler.testing import Text
from hostler.testing.fixtures import ProviderTest

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig
from tests.undo.user import User
from tests.worktrees.steps import changed, everything_in


class Cases(ProviderTest):
    def test_it_commits_there_and_its_work_is_applied(self, rig, server, workspace, user_home, tmp_path):
        user = User(workspace, user_home, tmp_path)
        user.commit({"README.md": "old"})
        user.write({"notes": "uncommitted"})
        before = everything_in(workspace)
        session = server.spawn(
            {"workspace": str(workspace), **rig.config()}, worktree=True, permissions={"mode": "edit"}
        )
        worktree = Path(session.info["worktree"])
        commit = rig.run_command("cp notes copy && git add -A && git commit -qm agent")
        rig.script([rig.write_file(worktree / "new.txt", "new")], [commit], [Text("Done.")])
        turn = session.run("Work.", "allow")
        assert [request["kind"] for request in turn.of("approval_requested")] == ["command"]
        assert User(worktree, user_home, tmp_path).sh("git log -1 --format='%an %s'") == "Test agent\n"
        assert everything_in(workspace) == before and changed(session) == {"copy": "add", "new.txt": "add"}
        session.call("session/apply")
        assert user.files()["copy"] == "uncommitted"
        session.call("turn/revert")
        session.call("session/stop")
        session.run("Go on.")
        assert session.of("provider_started")[-1]["resumed"] and "The user has undone" not in rig.received()[-1]
        assert session.call("session/launch")["cwd"] == str(worktree)


class TestClaude(Cases):
    rig_class = ClaudeRig


@pytest.mark.slow
class TestCodex(Cases):
    rig_class = CodexRig


@pytest.mark.slow
class TestGemini(Cases):
    rig_class = GeminiRig


@pytest.mark.slow
class TestOpenCode(Cases):
    rig_class = OpenCodeRig
