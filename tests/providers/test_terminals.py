"""A conversation goes to the real CLI's terminal UI and back. Codex's and Gemini's trips are in their own tests."""

import json
from contextlib import closing

from hostler.testing import Text
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest

from tests.providers.terminal import AgentUi
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.opencode import OpenCodeRig


class RoundTrip(ProviderTest):
    def test_what_is_said_in_its_terminal_is_known_afterwards(self, rig, server, spawn, workspace):
        self.skip_first_run_questions(rig.user_home, workspace)
        session = spawn()
        session.run("The first word is quince.")
        write(server.home / "common/AGENTS.md", "Speak softly.")
        # A prompt that is typed twice, or an Enter too many, gets the same answer.
        rig.script(*[[Text("Noted in the terminal.")]] * 5)
        with closing(AgentUi(session.call("session/launch"), server.env)) as ui:
            ui.sees("quince")
            ui.exchange_and_quit("Then medlar.", "Noted in the terminal.", saved_in=rig.user_home / self.conversations)
        assert all(words in rig.received()[-1] for words in ("quince", "medlar", "Speak softly."))

        rig.script()
        assert session.run("Which words?").text == "ok"
        assert all(words in rig.received()[-1] for words in ("quince", "medlar", "Noted in the terminal."))
        assert not session.of("notice", code="context_lost")

    def skip_first_run_questions(self, home, workspace):
        pass


class TestClaude(RoundTrip):
    rig_class = ClaudeRig
    conversations = ".claude/projects"

    def skip_first_run_questions(self, home, workspace):
        state = {"hasCompletedOnboarding": True, "projects": {str(workspace): {"hasTrustDialogAccepted": True}}}
        write(home / ".claude.json", json.dumps(state))


class TestOpenCode(RoundTrip):
    rig_class = OpenCodeRig
    conversations = ".local/share/opencode"
