"""An OpenCode that is slow where it is usually quick. Recorded turns, on a clock that the test owns."""

import json
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest
import trio
from hostler import protocol as p
from hostler.sdk import Prompt, ProviderError, background
from hostler_providers.opencode.calls import Calls
from hostler_providers.opencode.launch import prepare
from hostler_providers.opencode.parts import Parts
from hostler_providers.opencode.run import HeadlessConversation
from hostler_providers.opencode.serve import ServedConversation
from hostler_providers.opencode.translate import ServeTranslator
from hostler_providers.opencode.user_config import UserConfig

from tests.providers.opencode.launches import make_launch
from tests.providers.opencode.test_translate import frames_of, prompt_of


class SlowRuntime:
    """Stores a prompt at once, and begins its loop `delay` seconds later. Only a loop that has begun can be aborted."""

    def __init__(self, tasks, delay):
        launch, self.frames = make_launch(), frames_of("text")
        self.tasks, self.delay, self.host = tasks, delay, Mock()
        self.loop, self.gate = None, Mock(claim=lambda is_mine: [])
        self.translator = ServeTranslator(prompt_of(self.frames)["sessionID"], Parts(Calls(Path("/work"), []), None))
        setup = prepare(launch, "opencode", UserConfig())
        self.conversation = ServedConversation(launch, setup, self.host, self, tasks, self.translator, {}, "build")

    async def post(self, path, body=None):
        if path.endswith("/abort"):
            if self.loop:
                self.loop.cancel()
        elif body["parts"]:
            self.tasks.start_soon(self.play, body["messageID"])

    async def play(self, message_id):
        frames = json.loads(json.dumps(self.frames).replace(prompt_of(self.frames)["id"], message_id))
        busy, *_, idle = (frame for frame in frames if frame["type"] == "session.status")
        self.send(frames[: frames.index(busy)])
        await trio.sleep(self.delay)
        with trio.CancelScope() as self.loop:
            self.send([busy])
            await trio.sleep(1)
            self.send(frames[frames.index(busy) :])
        self.send([idle])

    def send(self, frames):
        for frame in frames:
            self.conversation.receive(frame)


def answers(host):
    reports = (report for call in host.emit.call_args_list for report in call.args)
    return [report.text for report in reports if isinstance(report, p.MessageCompleted)]


async def test_a_loop_that_is_slow_to_begin_is_waited_for(autojump_clock, nursery):
    runtime = SlowRuntime(nursery, delay=20)
    await runtime.conversation.run(Prompt("Go."))
    assert answers(runtime.host) == ["Hello"]


async def test_a_loop_that_never_begins_fails_the_turn(autojump_clock, nursery):
    with pytest.raises(ProviderError, match="without finishing"):
        await SlowRuntime(nursery, delay=3600).conversation.run(Prompt("Go."))


async def test_an_interrupt_stops_a_loop_that_is_slow_to_begin(autojump_clock):
    async with background() as tasks:
        runtime = SlowRuntime(tasks, delay=8)
        with trio.move_on_after(1):
            await runtime.conversation.run(Prompt("Go."))
        await runtime.conversation.interrupt()
        await trio.sleep(60)
    assert answers(runtime.host) == []


async def test_a_headless_turn_that_has_its_answer_need_not_wait_for_the_exit_code(tmp_path):
    async def run(frames):
        @asynccontextmanager
        async def spawn(argv, **options):
            yield AsyncMock(receive=AsyncMock(side_effect=[*frames, ProviderError("provider_exited", "No exit code.")]))

        launch, host = make_launch(tmp_path, spawn=spawn), Mock()
        await HeadlessConversation(launch, prepare(launch, "opencode", UserConfig()), host, None).run(Prompt("Go."))
        return answers(host)

    output = [frame for frame in frames_of("run") if isinstance(frame, dict)]
    assert await run(output) == ["Done"]
    for cut in range(len(output)):
        with pytest.raises(ProviderError, match="No exit code"):
            await run(output[:cut])
