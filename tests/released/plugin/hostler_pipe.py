"""A provider for any program that reads a prompt on stdin and prints its answer."""

import codecs
import dataclasses
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

import trio
from hostler import protocol, sdk
from pydantic import Field


class PipeConfig(sdk.Config):
    type: Literal["pipe"] = "pipe"
    command: list[str] = Field(default=["cat"], min_length=1)
    """The program and its arguments. It runs once for each turn."""
    log: str | None = None
    """A file that gets a line of JSON for each finished exchange."""
    files: list[str] = Field(default=[])
    """Files and folders that the program needs to read when the agent is isolated."""


class PipeConversation(sdk.Conversation):
    def __init__(self, launch: sdk.Launch[PipeConfig], host: sdk.Host) -> None:
        self.launch = launch
        self.host = host
        self.history = [launch.context.document]  # The instructions, skills and memory index.

    async def run(self, prompt: sdk.Prompt) -> None:
        launch, answer = self.launch, []
        argv = [*launch.config.command, *launch.custom_args]
        request = "\n\n".join([*self.history, prompt.joined])
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        # An interrupt cancels this method, and leaving the block ends the program.
        async with launch.spawn(argv, env=launch.env, cwd=launch.workspace) as child, sdk.background() as tasks:
            tasks.start_soon(child.send_last, request.encode())
            async for data in child.stdout:
                answer.append(decoder.decode(data))
                self.host.emit(protocol.MessageDelta(item_id="answer", text=answer[-1]))
            if await child.wait() != 0:
                raise await child.exited()
        self.history += [prompt.joined, "".join(answer)]


class Pipe(sdk.Provider[PipeConfig]):
    name = "pipe"
    title = "Pipe"
    config_model = PipeConfig
    capabilities = protocol.Capabilities(memory="prompt", exchange_hook=True)
    instructions = sdk.InstructionSpec(lists_skills=True)

    @asynccontextmanager
    async def open(self, launch: sdk.Launch[PipeConfig], host: sdk.Host) -> AsyncIterator[sdk.Conversation]:
        yield PipeConversation(launch, host)

    def sandbox(self, config: PipeConfig, model: str | None) -> sdk.Sandbox:
        return sdk.Sandbox(mounts=config.files, passed_env=["PIPE_*"])

    async def exchange_complete(self, config: PipeConfig, exchange: sdk.Exchange) -> None:
        if config.log:
            async with await trio.open_file(config.log, "a", encoding="utf-8") as log:
                await log.write(json.dumps(dataclasses.asdict(exchange)) + "\n")
