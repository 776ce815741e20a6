"""Records the frames in frames/ from the real CLI.

Usage: scripts/loopback-only .venv/bin/python -m tests.providers.codex.record
"""

import json
import tempfile
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import trio
from hostler.protocol import StdioMcpServer
from hostler.sdk import Answer, Context, Launch, Prompt, ProviderError, spawn
from hostler.testing import Headers, HttpError, Reasoning, Text, ToolCall, clean_env
from hostler.testing.contract.stage import png
from hostler.testing.mcp_server import mcp_server_config
from hostler_providers.codex import Codex, CodexConfig

from tests.support.rigs.codex import CodexRig, patch, sandboxed

FRAMES = Path(__file__).with_name("frames")
QUOTA = {"x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": "1900000000"}


def scenes(rig, workspace):
    """Name, model, then the model's replies."""
    (workspace / "old.txt").write_text("one\ntwo\n")
    (workspace / "kept.txt").write_text("one\ntwo\n")
    (workspace / "gone.txt").write_text("bye\n")
    (workspace / "horse.png").write_bytes(png(4))
    edits = ["*** Update File: kept.txt", "@@", "-two", "+2", "*** Delete File: gone.txt"]
    edits += ["*** Update File: old.txt", "*** Move to: new.txt", "@@", "-one", "+1"]
    yield (
        "tour",
        "gpt-5.5",
        [
            Headers(QUOTA | {"x-codex-primary-used-percent": "12"}),
            Reasoning("Let me ", "see."),
            rig.update_plan(["Go"]),
        ],
        [rig.run_command("sleep 1; echo late; exit 3")],
        [patch(*edits)],
        [rig.call_mcp_tool("docs", "lookup", {"word": "bay"})],
        [rig.ask_question("Which horse?", ["Bay", "Grey"])],
        [rig.read_image(workspace / "horse.png")],
        [Text("All ", "done.")],
    )
    limit = HttpError(
        429, fields={"type": "usage_limit_reached"}, headers=QUOTA | {"x-codex-primary-used-percent": 100}
    )
    yield "usage_limit", "gpt-5.5", [rig.update_plan(["Go"])], [limit]
    yield "retry", "gpt-5.5", [HttpError(401, "Wrong key.")]
    yield "bad_request", "gpt-5.5", [HttpError(400, "The history is malformed.")]
    yield "background", "gpt-5.5", [sandboxed("sleep 2; echo late", yield_time_ms=250)]

    replies = [[ToolCall("exec", 'text(await tools.exec_command({cmd: "echo sub"}))', "functions")], [Text("Found.")]]
    rig.model.route = lambda request: replies.pop(0) if "x-openai-subagent" in request.headers else None
    yield (
        "subagent",
        "gpt-6.3-astra",
        [ToolCall("spawn_agent", {"task_name": "scout", "message": "Look."}, "collaboration")],
        [ToolCall("wait_agent", {}, "collaboration")],
        [Text("It found it.")],
    )


class AllowingHost:
    def emit(self, *reports):
        pass

    async def ask(self, ask):
        return Answer("allow", answers={question.id: ["Bay"] for question in ask.questions or ()})


async def record(rig, folder, name, model):
    frames = []

    @asynccontextmanager
    async def recording(argv, **options):
        async with spawn(argv, **options) as child:
            receive = child.receive

            async def receive_and_keep():
                frames.append(await receive())
                return frames[-1]

            child.receive = receive_and_keep
            yield child

    launch = Launch(
        config=CodexConfig(),
        agent_id="agent",
        workspace=folder / "work",
        env=clean_env(rig.user_home) | rig.env(),
        context=Context(document="", document_path=folder, skills_dir=folder, memory_dir=folder / "memory"),
        scratch=folder,
        model=model,
        mcp_servers={"docs": StdioMcpServer(**mcp_server_config("a colour"))} if name == "tour" else {},
        spawn=recording,
    )
    async with Codex().open(launch, AllowingHost()) as conversation:
        with suppress(ProviderError):
            await conversation.run(Prompt("Go."))
        await trio.sleep(4 if name == "background" else 0)
    text = "".join(json.dumps(frame, separators=(",", ":")) + "\n" for frame in frames if "method" in frame)
    text = text.replace(str(folder / "work"), "/project").replace(str(folder), "")
    (FRAMES / f"{name}.jsonl").write_text(text)


if __name__ == "__main__":
    FRAMES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for child in ("home", "work", "memory"):
            (folder / child).mkdir()
        with closing(CodexRig(folder / "home")) as rig:
            for name, model, *replies in scenes(rig, folder / "work"):
                rig.script(*replies)
                trio.run(record, rig, folder, name, model)
