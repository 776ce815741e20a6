"""Records chats/*.jsonl from the real CLI: scripts/loopback-only python -m tests.providers.gemini.record"""

import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from hostler.testing import Reasoning, Text, ToolCall, clean_env
from hostler.testing.model.gemini import USAGE

from tests.cli.terminal import CTRL_C
from tests.providers.terminal import CLEAR_LINE, AgentUi
from tests.support.rigs.gemini import MODEL, GeminiRig

CHATS = Path(__file__).with_name("chats")
UP = "\x1b[A"


def tool_calls(rig, work):
    edit = {"file_path": str(work / "a.txt"), "old_string": "one", "new_string": "two", "instruction": "Count."}
    return [
        rig.run_command("echo out; exit 3"),
        rig.write_file(work / "a.txt", "one\n"),
        ToolCall("replace", edit),
        rig.read_file(work / "a.txt"),
        ToolCall("grep_search", {"pattern": "two"}),
        rig.read_file(work / "missing.txt"),
    ]


def headless(rig, launch, env):
    first, *others = tool_calls(rig, Path(launch["cwd"]))
    rig.script([Reasoning("hm"), Text("Looking."), first], *([call] for call in others), [Text("Done.")])
    argv = [*launch["argv"], "--prompt", "Use the tools."]
    subprocess.run(argv, env=env | launch["env"], cwd=launch["cwd"], stdin=subprocess.DEVNULL, check=True)


def terminal(rig, launch, env):
    def enter(line, done):
        ui.press_until(CLEAR_LINE + line, lambda: line.strip() in ui.text)
        ui.press_until("\r", done)

    def say(prompt, answer, *calls):
        rig.script(*([call] for call in calls), [Text(answer)])
        enter(prompt, lambda: answer in ui.text)
        ui.wait(lambda: "esc to cancel" not in ui.text, "end of the turn")

    # Gemini drops a summary that is longer than what the API has counted.
    USAGE["promptTokenCount"] = 50_000
    Path(launch["cwd"], "notes.txt").write_text("The file's own words.\n")
    with closing(AgentUi(launch, env)) as ui:
        ui.sees("Type your message")
        say("Read @notes.txt first.", "It has words. " * 9 + "End.", rig.run_command("echo early"))
        say("The word is quince.", "Quince it is.")
        say("The word is medlar.", "Medlar it is.")
        enter("/compress", lambda: "compressed from" in ui.text)
        say("A wrong turn.", "A wrong answer.")
        enter("/rewind", lambda: "Stay at current position" in ui.text)
        ui.press(UP)
        ui.press_until("\r", lambda: "Stay at current position" not in ui.text)
        ui.sees("Rewind conversation")
        ui.press("\r")
        ui.wait(lambda: "A wrong answer." not in ui.text and "* A wrong turn." in ui.text, "the prompt, put back")
        say("Which words?", "Both of them.")
        ui.press("!")
        ui.sees("shell mode")
        enter("echo by$((1+1))hand", lambda: "by2hand" in ui.text)
        ui.press_until(CTRL_C * 2, lambda: ui.process.poll() is not None)


def record(rig, root):
    env = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    launch = {"argv": [rig.executable, f"--model={MODEL}", "--yolo"], "env": env, "cwd": root / "work"}
    rig.write_settings(security={"auth": {"selectedType": "gemini-api-key"}}, general={"enableAutoUpdate": False})
    for scenario in (headless, terminal):
        scenario(rig, launch, clean_env(root) | rig.env())
        newest = max(rig.folder.glob("tmp/*/chats/session-*.jsonl"), key=lambda path: path.stat().st_mtime)
        (CHATS / f"{scenario.__name__}.jsonl").write_text(newest.read_text().replace(str(root), "/home/user"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(GeminiRig(Path(folder))) as rig:
        Path(folder, "work").mkdir()
        CHATS.mkdir(exist_ok=True)
        record(rig, Path(folder))
