"""Records what the real agents say into frames/, for the translation tests.

Usage: scripts/loopback-only .venv/bin/python -m tests.providers.acp.record gemini|opencode
"""

import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from hostler.testing import HttpError, Reasoning, Text, ToolCall, clean_env
from hostler.testing.mcp_server import mcp_server_config

from tests.support.rigs.acp import AcpRig
from tests.support.rigs.gemini import MODEL, GeminiRig

AGENTS = {"gemini": (GeminiRig, ["--acp", "--model", MODEL]), "opencode": (AcpRig, ["acp"])}


def scenes(rig, root):
    """The model's replies in each turn."""
    common = {
        "text": [[Reasoning("**Hm** think"), Text("Hel", "lo")]],
        "command": [[Text("First."), rig.run_command("touch x; echo one; sleep 0.5; echo two")], [Text("Done.")]],
        "failure": [[rig.run_command("touch x; exit 3")]],
        "edit": [[rig.write_file(root / "work" / "new.txt", "hi\n")]],
        "outside": [[rig.write_file(root / "memory" / "note.md", "hi\n")]],
        "mcp": [[rig.call_mcp_tool("docs", "lookup", {"word": "hay"})]],
        "unauthorized": [[HttpError(401, "Bad key")]],
    }
    if isinstance(rig, AcpRig):
        return common | {"plan": [[rig.update_plan(["Read", "Write"])]]}
    return common | {
        "background": [[ToolCall("run_shell_command", {"command": "sleep 1", "is_background": True})]],
        "plan mode": [[ToolCall("enter_plan_mode", {"reason": "why"})]],
        "retry": [[HttpError(503, "Busy")]],
        "quota": [[rig.rate_limit()]],
        "unknown model": [[HttpError(404, "models/x is not found")]],
        "empty": [[Text("")]] * 9,
    }


def record(rig, root, arguments):
    env = (
        clean_env(rig.user_home) | rig.env() | {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    )
    pipe, cwd = subprocess.PIPE, str(root / "work")
    with subprocess.Popen([rig.executable, *arguments], stdin=pipe, stdout=pipe, env=env, cwd=cwd, text=True) as agent:

        def send(**frame):
            print(json.dumps({"jsonrpc": "2.0", **frame}), file=agent.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            frames = []
            while not frames or "method" in frames[-1]:
                frames.append(frame := json.loads(agent.stdout.readline()))
                if frame.get("method") == "session/request_permission":
                    once = next(each for each in frame["params"]["options"] if each["kind"] == "allow_once")
                    send(id=frame["id"], result={"outcome": {"outcome": "selected", "optionId": once["optionId"]}})
            return frames

        try:
            docs = mcp_server_config("grass") | {"name": "docs", "env": [{"name": "MCP_SECRET", "value": "grass"}]}
            del docs["type"]
            said = {"initialize": ask("initialize", protocolVersion=1, clientCapabilities={})}
            said["lost"] = ask("session/load", sessionId="ses_0123456789", cwd=cwd, mcpServers=[])
            said["new"] = ask("session/new", cwd=cwd, mcpServers=[docs])
            session = said["new"][-1]["result"]["sessionId"]
            for name, replies in scenes(rig, root).items():
                rig.script(*replies)
                said[name] = ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Go"}])
            return said
        finally:
            agent.terminate()


if __name__ == "__main__":
    rig_class, arguments = AGENTS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("home", "work", "memory"):
            (root / name).mkdir()
        with closing(rig_class(root / "home")) as rig:
            said = record(rig, root, arguments)
    lines = [json.dumps([scene, frame]).replace(folder, "") + "\n" for scene in said for frame in said[scene]]
    (Path(__file__).parent / "frames" / f"{sys.argv[1]}.jsonl").write_text("".join(lines))
