"""Records sessions.sql from the real CLI: scripts/loopback-only python -m tests.providers.opencode.record_sessions"""

import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from hostler.testing import Reasoning, Text, ToolCall, clean_env

from tests.cli.terminal import CTRL_C
from tests.providers.terminal import CLEAR_LINE, AgentUi
from tests.support.rigs.opencode import OpenCodeRig

DUMP = Path(__file__).with_name("sessions.sql")
TABLES = ("session", "message", "part")


def headless(rig, launch, env):
    work = launch["cwd"]
    edit = ToolCall("edit", {"filePath": str(work / "a.txt"), "oldString": "one", "newString": "two"})
    rig.script(
        [Reasoning("hm"), Text("Looking."), rig.run_command("echo out; exit 3")],
        *([call] for call in (rig.write_file(work / "a.txt", "one\n"), edit, rig.read_file(work / "missing.txt"))),
        [rig.delegate("Look")],
        [Text("inner words")],
        [Text("Done.")],
    )
    subprocess.run([*launch["argv"], "run"], input=b"Use the tools.", env=env, cwd=work, check=True)


def terminal(rig, launch, env):
    def enter(line, done):
        ui.press_until(CLEAR_LINE + line, lambda: line in ui.text)
        ui.press_until("\r", done)
        ui.wait(lambda: "interrupt" not in ui.text, "end of the turn")

    def say(prompt, answer):
        rig.script([Text(answer)])
        enter(prompt, lambda: answer in ui.text)

    (launch["cwd"] / "notes.txt").write_text("The file's own words.\n")
    with closing(AgentUi(launch, env)) as ui:
        ui.sees("Ask anything")
        say("The word is quince.", "Quince it is.")
        ui.press("!")
        enter("echo by$((1+1))hand", lambda: "by2hand" in ui.text)
        enter("/compact", lambda: "Compaction" in ui.text)
        say("The word is medlar.", "Medlar it is.")
        say("A wrong turn.", "A wrong answer.")
        enter("/undo", lambda: "reverted" in ui.text)
        ui.press_until(CTRL_C * 2, lambda: ui.process.poll() is not None)


def record(rig, root):
    launch = {"argv": [rig.executable], "env": {}, "cwd": root / "work"}
    for scenario in (headless, terminal):
        scenario(rig, launch, clean_env(root) | rig.env() | {"PWD": str(root / "work")})
    with closing(sqlite3.connect(root / ".local/share/opencode/opencode.db")) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in (*TABLES, "sqlite_sequence"):
                database.execute(f'DROP TABLE "{table}"')
        DUMP.write_text("\n".join(database.iterdump()).replace(str(root)[1:], "home/user") + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(OpenCodeRig(Path(folder))) as rig:
        Path(folder, "work").mkdir()
        record(rig, Path(folder))
