"""`hostler run --resume` with the CLIs' own conversations, and `/compact`."""

import json
import re
import subprocess
import time

import pytest
from hostler.testing import Text

from tests.support.puppet import play, plug_in, say, transcripts
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig


@pytest.fixture
def hold_in_cli(user, workspace, tmp_path):
    user.env |= plug_in(tmp_path / "plug-ins")

    def hold(id, prompt, folder=workspace):
        rows = [{"text": prompt, "time": time.time()}, {"type": "message_completed", "item_id": "m", "text": "Done."}]
        transcripts(user.env).mkdir(exist_ok=True)
        saved = {"title": prompt, "workspace": str(folder), "rows": rows}
        (transcripts(user.env) / f"{id}.json").write_text(json.dumps(saved))

    return hold


def test_the_picker_offers_both_kinds_and_enter_takes_the_last_session(user, hold_in_cli):
    user.run("run", "-p", "left", play(say, "ours"))
    hold_in_cli("ses_1", "Feed the \x1b[2J mare, " + "and then " * 20)
    chat = user.terminal("run", "--resume", columns=60)
    chat.enter("3", at="[1]:")
    assert re.search(r"  2\. [\d :-]+ left +its own +Feed the \\x1b.*…\n", chat.text)
    chat.enter("2", at="[1]:")
    chat.sees("\nDone.")
    assert "! Keep the oats." in chat.say("/compact Keep the oats.")
    assert "/compact [WHAT TO KEEP]" in chat.say("/help")
    chat.leave()

    again = user.terminal("run", "--resume")
    again.enter("", at="[1]:")
    again.sees("> /compact Keep the oats.")
    assert "its own" not in again.text
    again.leave()


@pytest.mark.slow
def test_a_clis_id_is_adopted_once_in_its_own_folder_and_can_go_on_elsewhere(user, hold_in_cli, tmp_path):
    (other := tmp_path / "other").mkdir()
    hold_in_cli("ses_Ab1", "Feed the mare.", other)
    hold_in_cli("ses_Ab2", "Shoe the mare.", other)
    assert "fits 2 conversations" in user.fails("run", "--resume", "ses_Ab", "go")
    assert "no session 'ses_Ab3'" in user.fails("run", "--resume", "ses_Ab3", "go")

    assert json.loads(user.run("run", "--resume", "ses_Ab1", "go").stdout)["resume"] == "ses_Ab1"
    handed = json.loads(user.run("run", "--resume", "SES_AB1", "-p", "right", "go").stdout)
    assert "User: Feed the mare." in handed["preamble"]
    assert [(session["workspace"], session["provider"]) for session in user.json("sessions")] == [(str(other), "right")]


@pytest.mark.slow
def test_a_conversation_of_the_real_claude_goes_on_in_codex(user, workspace):
    claude, codex = user.rig(ClaudeRig), user.rig(CodexRig)
    claude.script([Text("The mare is called Marzipan.")])
    bare = ["claude", "-p", "Name the mare.", "--output-format", "json"]
    held = subprocess.run(bare, env=user.env, cwd=workspace, input=b"", capture_output=True, check=True)

    codex.script([Text("Codex knows.")])
    done = user.run("run", "--resume", json.loads(held.stdout)["session_id"], "-p", "codex", "What is she called?")
    assert done.stdout == "Codex knows.\n" and "Marzipan" in codex.received()[-1]
