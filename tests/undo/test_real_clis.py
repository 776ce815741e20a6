"""The cases that depend on how a CLI reports its tools, and when."""

import time

import pytest
from hostler.testing import Hold, Text
from hostler.testing.fixtures import ProviderTest
from hostler.testing.waiting import eventually
from hostler.workspace.ownership import LATE_SECONDS

from tests.support.rigs.acp import AcpRig
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig, sandboxed
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig, OpenCodeRunRig
from tests.undo.user import diff_of


class Cases(ProviderTest):
    def config(self, rig):
        return rig.unattended_config()

    def command(self, rig, script):
        return rig.run_command(script)

    def test_a_turn_is_undone_and_redone_whole_and_the_users_work_stays(self, rig, spawn, user, workspace):
        user.commit({".gitignore": ".env\nconfig/local.yml\n", "config/app.yml": "app", "README.md": "old"})
        user.sh("echo KEY=hunter2 > .env; echo local > config/local.yml; mkdir -m 700 private; touch private/a")
        user.sh("git init -q lib; touch lib/a; chmod 600 .env")
        before, thinking = user.files(), Hold()
        # The command outlasts the time that a tool may go unreported, and writes at both its ends.
        script = f"mv config settings; rm -r .env private; sleep {2 * LATE_SECONDS}; mv lib vendor"
        rig.script(
            [thinking, self.command(rig, script)], [rig.write_file(workspace / "new.txt", "new")], [Text("Done.")]
        )
        session = spawn(**self.config(rig))
        turn = session.start("Tidy up.")
        thinking.wait_until_reached()
        user.write({"README.md": "mine"})
        time.sleep(2 * LATE_SECONDS)
        thinking.release()
        turn.finish("allow")
        moved = ["config/app.yml", "config/local.yml", "lib/a", "settings/app.yml", "settings/local.yml", "vendor/a"]
        assert diff_of(turn) == (sorted([".env", "new.txt", "private/a", *moved]), ["README.md"])
        assert "hunter2" not in str(session.call("turn/diff"))
        after = user.files()
        assert session.call("turn/revert")["not_reverted"] == []
        assert user.files() == before | {"README.md": "mine"}
        assert user.sh("stat -c %a .env private; ls -d lib/.git").split() == ["600", "700", "lib/.git"]
        session.call("turn/reapply")
        assert user.files() == after

    def test_what_others_save_while_an_approval_waits_stays(self, rig, spawn, user, workspace):
        user.commit({"README.md": "old"})
        rig.script([rig.run_command("echo made > made")], [rig.write_file(workspace / "b.txt", "b")])
        turn = spawn().start("Make it.")
        with user.during_approval(turn):
            user.write({"README.md": "mine", "notes.md": "notes"})
            other = spawn().run("Write b.", "allow")
        assert diff_of(turn.finish()) == (["made"], ["README.md", "b.txt", "notes.md"])
        assert diff_of(other) == (["b.txt"], [])
        assert [each.session.call("turn/revert")["paths"] for each in (other, turn)] == [["b.txt"], ["made"]]
        assert user.files() == {"README.md": "mine", "notes.md": "notes"}

    def test_a_turn_that_crashed_in_a_command_is_undone(self, rig, server, spawn, user):
        user.commit({"README.md": "fine"})
        rig.script([self.command(rig, "echo broken > README.md; sleep 600")])
        session = spawn(**self.config(rig))
        turn = session.start("Break it.")
        eventually(lambda: turn.unanswered or user.files() == {"README.md": "broken\n"})
        for request in turn.unanswered:
            session.respond(request, "allow")
        turn.wait("tool_started")
        eventually(
            lambda: user.files() == {"README.md": "broken\n"} and list(server.home.glob("snapshots/*/heartbeat*"))
        )
        server.kill()
        with user.in_a_moment():
            user.write({"mine": "mine"})
        server.restart()
        assert session.call("turn/revert")["paths"] == ["README.md"]
        assert user.files() == {"README.md": "fine", "mine": "mine"}


class TestClaude(Cases):
    rig_class = ClaudeRig


class TestGemini(Cases):
    rig_class = GeminiRig


class TestOpenCode(Cases):
    rig_class = OpenCodeRig


@pytest.mark.slow
class TestAcp(Cases):
    rig_class = AcpRig


class TestOpenCodeRun(Cases):
    rig_class = OpenCodeRunRig

    # This transport has no approvals, and reports a command only when it has ended.
    test_what_others_save_while_an_approval_waits_stays = None
    test_a_turn_that_crashed_in_a_command_is_undone = None


class TestCodex(Cases):
    rig_class = CodexRig

    def config(self, rig):
        """Unasked, Codex reports a command only after it has begun."""
        return {"provider_config": {"sandbox_mode": "danger-full-access"}}

    def command(self, rig, script):
        return sandboxed(script)

    @pytest.mark.parametrize("state", [".codex", "state"])
    def test_a_revert_leaves_the_clis_own_state_alone(self, rig, server, spawn, user_home, state):
        codex_home = rig.codex_home.rename(user_home / state)
        session = spawn(workspace=str(user_home), env={"CODEX_HOME": str(codex_home)})
        rig.script([rig.run_command("echo 1 > notes")])
        assert diff_of(session.run("Take notes.", "allow")) == (["notes"], [])
        session.call("turn/revert")
        session.run("The code word is marmalade.")
        session.call("session/stop")
        session.run("What is the code word?")
        assert session.of("provider_started")[-1]["resumed"] and rig.received()[-1].count("marmalade") == 1
