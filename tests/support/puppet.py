"""Two plug-in providers, `left` and `right`, that do what a test tells them to.

A prompt that starts with `!` is Python to run, and may await. Any other prompt runs `provider_config.script`, or is
answered with JSON of what the provider was given.
"""

import ast
import inspect
import json
import os
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal
from uuid import uuid4

import trio
from hostler import protocol as p
from hostler import sdk


def plug_in(folder):
    """The environment in which a server finds both."""
    (dist := folder / "puppet-1.dist-info").mkdir(parents=True)
    (dist / "METADATA").write_text("Metadata-Version: 2.1\nName: puppet\nVersion: 1\n")
    entries = "".join(f"{name.lower()} = {__name__}:{name}\n" for name in ("Left", "Right"))
    (dist / "entry_points.txt").write_text(f"[hostler.providers]\n{entries}")
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[2])])}


def given(turn):
    """What the provider was given for the turn's last answer."""
    return json.loads(turn.of("message_completed")[-1]["text"])


class LeftConfig(sdk.Config):
    type: Literal["left"] = "left"
    script: str | None = None
    opening: str | None = None
    interrupting: str | None = None


class RightConfig(LeftConfig):
    type: Literal["right"] = "right"


class Puppet(sdk.Conversation):
    def __init__(self, launch, host, tasks):
        self.id = launch.resume or str(uuid4())
        self.life = str(uuid4())
        self.launch, self.host = launch, host
        self.names = {"p": p, "sdk": sdk, "trio": trio, "os": os, "Path": Path, "tasks": tasks, "self": self}
        self.names |= {"launch": launch, "host": host, "emit": host.emit, "say": self.say}

    def say(self, text):
        self.host.emit(p.MessageCompleted(item_id="said", text=text))

    async def execute(self, source):
        outcome = eval(compile(source or "", "script", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), self.names)
        if inspect.isawaitable(outcome):
            await outcome

    async def run(self, prompt):
        self.names["prompt"] = prompt
        if prompt.text.startswith("!"):
            return await self.execute(prompt.text[1:])
        await self.execute(self.launch.config.script)
        launch = self.launch
        facts = {"id": self.id, "life": self.life, "resume": launch.resume, "fork": launch.fork and vars(launch.fork)}
        self.host.emit(sdk.Checkpoint(prompt.text))
        return self.say(json.dumps(facts | {"model": launch.model, "text": prompt.text, "preamble": prompt.preamble}))

    async def interrupt(self):
        await self.execute(self.launch.config.interrupting)


class Left(sdk.Provider):
    name, title, config_model = "left", "Left", LeftConfig
    capabilities = p.Capabilities(resume=True, native_fork=True, terminal=True)
    max_prompt_chars = 200_000

    @asynccontextmanager
    async def open(self, launch, host):
        async with sdk.background() as tasks:
            puppet = Puppet(launch, host, tasks)
            await puppet.execute(launch.config.opening)
            host.emit(sdk.Continuation(puppet.id))
            yield puppet

    def terminal(self, launch):
        return sdk.Terminal(["puppet", launch.resume])


class Right(Left):
    name, title, config_model = "right", "Right", RightConfig
    capabilities = p.Capabilities(resume=True)
