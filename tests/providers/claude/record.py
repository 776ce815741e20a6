"""Records frames/*.jsonl from the real CLI: `scripts/loopback-only python -m tests.providers.claude.record`."""

import json
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from hostler.sdk import Prompt
from hostler.testing import Drop, HttpError, Reasoning, Text, ToolCall, clean_env
from hostler_providers.claude.launch import STREAM_FLAGS, user_message

from tests.support.rigs.claude import ClaudeRig

# Long, and of no use to the translator.
LEFT_OUT = {"tools", "slash_commands", "skills", "agents", "capabilities", "subagent_stats", "plugins", "usage"}


def scenarios(rig, work):
    """Each is the model's replies, the number of results to wait for, and additions to the environment."""
    path = str(work / "a.txt")
    edit = {"file_path": path, "old_string": "two", "new_string": "2"}
    background = ToolCall("Bash", {"command": "sleep 1", "run_in_background": True})
    tools = [
        [Reasoning("Let me ", "see."), Text("First ", "this."), rig.write_file(path, "\tone\ntwo\n")],
        [ToolCall("Edit", edit)],
        [rig.write_file(path, "three\n")],
        [rig.run_command("echo out; exit 3")],
        [rig.run_command("touch denied")],
        [ToolCall("Read", {"file_path": str(work / "missing")})],
        [rig.update_plan(["Saddle up"])],
    ]
    tasks = [
        [ToolCall("TaskCreate", {"subject": "Saddle up", "description": "First."})],
        [ToolCall("TaskUpdate", {"taskId": "1", "status": "in_progress"})],
        [ToolCall("TaskUpdate", {"taskId": "1", "subject": "Ride"})],
        [ToolCall("TaskUpdate", {"taskId": "1", "status": "deleted"})],
    ]
    too_long = HttpError(400, "prompt is too long: 2000000 tokens > 1000000 maximum")
    return {
        "tools": (tools, 1, {"CLAUDE_CODE_ENABLE_TASKS": "0"}),
        "tasks": (tasks, 1, {}),
        "background": ([[background], [Text("Started.")], [Text("It ended.")]], 2, {}),
        "broken_stream": ([[Text("Cut "), Drop()], [Text("whole.")]], 1, {}),
        "plan_limit": ([[rig.rate_limit()]] * 9, 1, {}),
        "overloaded": ([[HttpError(529)]] * 30, 1, {"CLAUDE_CODE_MAX_RETRIES": "1"}),
        "too_long": ([[too_long]] * 30, 1, {}),
        "logged_out": ([], 1, {"CLAUDE_CODE_OAUTH_TOKEN": ""}),
        "local_model": ([], 1, {"ANTHROPIC_MODEL": "qwen3"}),
    }


def converse(rig, work, results, env):
    env = clean_env(rig.user_home) | rig.env() | {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"} | env
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [rig.executable, *STREAM_FLAGS], env=env, cwd=work, stdin=pipe, stdout=pipe, text=True
    ) as cli:

        def send(frame):
            print(json.dumps(frame), file=cli.stdin, flush=True)

        send({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}})
        send(user_message(Prompt("Go."), "00000000-0000-4000-8000-000000000001", joins=False))
        while results:
            frame = json.loads(cli.stdout.readline())
            results -= frame["type"] == "result"
            if frame["type"] == "control_request":
                denied = "denied" in frame["request"]["input"].get("command", "")
                answer = {"behavior": "deny", "message": "No."} if denied else {"behavior": "allow"}
                response = {"subtype": "success", "request_id": frame["request_id"], "response": answer}
                send({"type": "control_response", "response": response})
            elif frame["type"] != "control_response":
                yield {key: value for key, value in frame.items() if key not in LEFT_OUT}
        cli.terminate()


def main():
    with tempfile.TemporaryDirectory() as folder, closing(ClaudeRig(Path(folder))) as rig:
        (work := Path(folder, "project")).mkdir()
        for name, (replies, results, env) in scenarios(rig, work).items():
            rig.script(*replies)
            lines = [json.dumps(frame, separators=(",", ":")) + "\n" for frame in converse(rig, work, results, env)]
            text = "".join(lines).replace(folder, "/home/user")
            Path(__file__).with_name("frames").joinpath(f"{name}.jsonl").write_text(text)


if __name__ == "__main__":
    main()
