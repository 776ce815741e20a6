"""Records frames/*.jsonl from the real CLI: scripts/loopback-only python -m tests.providers.opencode.record"""

import json
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import trio
from hostler.sdk import Answer, Prompt, ProviderError
from hostler.testing import HttpError, Reasoning, Text, ToolCall, clean_env
from hostler_providers.opencode import OpenCode
from hostler_providers.opencode.translate import ServeTranslator
from hostler_providers.opencode.translate_run import RunTranslator

from tests.providers.opencode.launches import make_launch
from tests.support.rigs.opencode import OpenCodeRig

FRAMES = Path(__file__).with_name("frames")


class AllowingHost:
    def emit(self, *reports):
        pass

    async def ask(self, ask):
        return Answer("allow", answers={"1": ["Red"]})

    def share(self, key, start):
        return start()


def scripts(rig, work):
    edit = ToolCall("edit", {"filePath": str(work / "a.txt"), "oldString": "one", "newString": "two"})
    tools = [rig.run_command("echo out; exit 3"), rig.write_file(work / "a.txt", "one\n"), edit, rig.update_plan(["A"])]
    overflow = HttpError(400, "maximum context length is 8 tokens", fields={"code": "context_length_exceeded"})
    busy = HttpError(503, "Try later", headers={"retry-after-ms": "1"})
    return {
        "serve": {
            "text": [[Reasoning("h", "m"), Text("Hel", "lo")]],
            "tools": [[call] for call in tools],
            "question": [[rig.ask_question("Colour?", ["Red", "Blue"])]],
            "subagent": [[rig.delegate("Look")], [rig.run_command("echo inner")], [Text("inner words")]],
            "auth": [[HttpError(401, "Bad key")]],
            "retry": [[busy]],
            "overflow": [[overflow]],
        },
        "run": {"run": [[busy], [Reasoning("hm"), rig.run_command("touch 'a\nb'")], [Text("Done")]]},
    }


def tap(cls, method, frames):
    original = getattr(cls, method)
    setattr(cls, method, lambda self, frame: frames.append(frame) or original(self, frame))


def is_worth_keeping(frame):
    if isinstance(frame, str):
        return "level=INFO" not in frame or "message=stream " in frame
    return frame["type"] not in ("sync", "plugin.added", "session.updated")


async def record(rig, root):
    frames = []
    for cls, method in ((ServeTranslator, "feed"), (RunTranslator, "feed"), (RunTranslator, "log")):
        tap(cls, method, frames)
    for transport, scenarios in scripts(rig, root / "work").items():
        launch = make_launch(root, {"transport": transport}, env=clean_env(root) | rig.env())
        async with OpenCode().open(launch, AllowingHost()) as conversation:
            for name, replies in scenarios.items():
                rig.script(*replies)
                with suppress(ProviderError):
                    await conversation.run(Prompt(name))
                await trio.sleep(0.5)
                lines = "".join(json.dumps(frame) + "\n" for frame in frames if is_worth_keeping(frame))
                (FRAMES / f"{name}.jsonl").write_text(lines.replace(str(root)[1:], "home/user"))
                frames.clear()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(OpenCodeRig(Path(folder))) as rig:
        Path(folder, "work").mkdir()
        FRAMES.mkdir(exist_ok=True)
        trio.run(record, rig, Path(folder))
