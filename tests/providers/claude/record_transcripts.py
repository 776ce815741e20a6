"""Records home/ from the real CLI: `scripts/loopback-only python -m tests.providers.claude.record_transcripts`."""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from hostler.testing import Hold, HttpError, Reasoning, Text, ToolCall
from hostler.testing.contract.stage import write

from tests.providers.recording import ENTER, ESCAPE, UP, Typist, as_lines, dashed, rows_of, run_headless
from tests.support.rigs.claude import ClaudeRig

HOME = Path(__file__).with_name("home")
HEADLESS, TERMINAL, FORK, REWOUND = (f"0000000a-0000-4000-8000-00000000000{n}" for n in range(1, 5))
# Long, and of no use to the reader.
LEFT_OUT = {"shape", "params", "rendered"}


def use_tools(rig, work):
    first = [rig.write_file(work / "a.txt", "one\n"), rig.run_command("echo out; exit 3")]
    rig.script(
        [Reasoning("Hm."), Text("First this."), *first, rig.read_file(work / "notes.txt")],
        [rig.run_command("touch denied")],
        [ToolCall("Agent", {"description": "Try", "prompt": "Try.", "run_in_background": False})],
        [Text("Tried.")],
        [Text("All done.")],
    )
    run_headless(rig, work, "-p", "--session-id", HEADLESS, "Use the tools.")


def rewind(ui, *choice):
    ui.types("/rewind", sees="Rewind")
    ui.keys(UP, ENTER, *choice, ENTER)


def chat(rig, ui):
    ui.asks("Read @notes.txt please.", "Answer one.")
    ui.asks("A wrong turn.", "Answer lost.")
    rewind(ui)
    ui.asks("/groom Bay", "Answer two.")
    ui.asks("!echo sh$((1+1))", "Seen it.")
    ui.types("/rename Stable work", sees="renamed")
    rig.script([Text("The summary.")])
    ui.types("/compact keep horses", sees="ompacted")
    rig.script([hold := Hold(), rig.run_command("echo hi")], [Text("Answer three.")])
    ui.types("After that.", sees="After that.")
    ui.types("And a steer.", sees="And a steer.")
    hold.release()
    ui.sees("Answer three.")
    rig.script([rig.run_command("sleep 60")])
    ui.types("Take long.", sees="sleep 60")
    ui.keys(ESCAPE)
    background = ToolCall("Bash", {"command": "sleep 1", "run_in_background": True})
    rig.script([background], [Text("Started.")], [Text("It ended.")])
    ui.types("In the background.", sees="It ended.")
    rig.script(*[[HttpError(400, "Malformed.")]] * 6)
    ui.types("Fail now.", sees="Malformed")


def rewind_in_each_way(rig, ui):
    ui.asks("A wrong start.", "Answer lost.")
    rewind(ui)
    ui.asks("First words.", "Answer one.")
    ui.asks("Second words.", "Answer two.")
    rig.script([Text("The summary.")])
    rewind(ui, "\x1b[B")  # "Summarize from here"
    ui.asks("Third words.", "Answer three.")
    ui.asks("A wrong end.", "Answer lost too.")
    rewind(ui)  # Claude Code saves nothing of a rewind that no prompt follows.


def save(home):
    shutil.rmtree(HOME, ignore_errors=True)
    for path in home.glob(".claude/projects/**/*.jsonl"):
        rows = [{key: row[key] for key in row if key not in LEFT_OUT} for row in rows_of(path, home)]
        for row in rows:
            if row["type"] == "attachment" and row["attachment"]["type"] != "queued_command":
                row["attachment"] = {"type": row["attachment"]["type"]}
            elif row["type"] == "api-request-blob":
                del row["message"]
        name = str(path.relative_to(home / ".claude")).replace(dashed(home), "-home-user")
        write(HOME / name, as_lines(rows))


def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home").resolve()
        work, other = home / "project", home / "other"
        for each in (work, other):
            write(each / "notes.txt", "Oats.\n")
        write(home / ".claude/commands/groom.md", "Groom the horse $ARGUMENTS with care.")
        state = {"hasCompletedOnboarding": True, "projects": {str(work): {"hasTrustDialogAccepted": True}}}
        write(home / ".claude.json", json.dumps(state))
        with closing(ClaudeRig(home)) as rig:
            rules = {"defaultMode": "default", "allow": ["Bash", "Write", "Read"], "deny": ["Bash(touch denied)"]}
            rig.configure({"permissions": rules})
            use_tools(rig, work)
            for id, scene in ((TERMINAL, chat), (REWOUND, rewind_in_each_way)):
                with closing(Typist(rig, work, "--session-id", id)) as ui:
                    scene(rig, ui)
                    ui.quit()
            rig.script([Text("Forked.")])
            run_headless(rig, other, "-p", "--resume", HEADLESS, "--fork-session", "--session-id", FORK, "In the fork.")
        save(home)


if __name__ == "__main__":
    main()
