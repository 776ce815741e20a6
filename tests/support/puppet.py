"""Two plug-in providers, `left` and `right`, that do what a test tells them to.

`play(scenario)` makes a prompt that runs a function in the server, with the `Puppet` as its argument. Any other prompt
runs `provider_config.script`, and is then answered with JSON of what the provider was given.
"""

import base64
import inspect
import json
import os
import pickle
import sys
import zlib
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal
from uuid import uuid4

import cloudpickle
import trio
from hostler import protocol as p
from hostler import sdk
from pydantic import TypeAdapter


def plug_in(folder):
    """The environment in which a server finds both."""
    (dist := folder / "puppet-1.dist-info").mkdir(parents=True)
    (dist / "METADATA").write_text("Metadata-Version: 2.1\nName: puppet\nVersion: 1\n")
    entries = "".join(f"{name.lower()} = {__name__}:{name}\n" for name in ("Left", "Right"))
    (dist / "entry_points.txt").write_text(f"[hostler.providers]\n{entries}")
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[2])])}


def play(scenario, *args):
    """A prompt, or an option of the config, that calls `scenario(agent, *args)`. It may be async, or a closure."""
    if not scenario.__module__.startswith("tests.support."):
        # The function travels whole, so that the server need not import the test's module, and pytest with it.
        cloudpickle.register_pickle_by_value(sys.modules[scenario.__module__])
    packed = base64.b64encode(zlib.compress(cloudpickle.dumps((scenario, args)))).decode()
    return f"!{scenario.__name__} {packed}"


def say(agent, text):
    agent.say(text)


def emit(agent, *reports):
    agent.emit(*reports)


def write(agent, files):
    for name, text in files.items():
        (agent.workspace / name).write_text(text)


def fail(agent, kind, message="Out."):
    raise sdk.ProviderError(kind, message)


async def stall(agent):
    agent.say("stalled")
    await trio.sleep_forever()


async def ask_to_run(agent, command=None):
    """Asks for an approval, and says the decision."""
    answer = await agent.host.ask(sdk.Ask("command", "Run?", command=command))
    agent.say(answer.decision)


async def ask_to_send_mail(agent):
    """Asks as Claude Code and OpenCode do about an MCP call: the title only names the tool."""
    await agent.host.ask(sdk.Ask("mcp", "mail: send", server="mail", tool="send", input={"to": "Zoë"}))


async def ask_in_mid_message(agent):
    agent.emit(p.MessageDelta(item_id="m", text="half"))
    await agent.host.ask(sdk.Ask("command", "Run?"))
    agent.say("answered")


def given(turn):
    """What the provider was given for the turn's last answer."""
    return json.loads(turn.of("message_completed")[-1]["text"])


def transcripts(env):
    """The folder of `left`'s conversations. Only tests write there."""
    return Path(env["HOME"]) / "left-transcripts"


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
        self.launch, self.host, self.tasks = launch, host, tasks
        self.workspace, self.emit = launch.workspace, host.emit
        self.prompt = None

    def spawn(self, *argv):
        return self.launch.spawn(list(argv), env=self.launch.env, cwd=self.workspace)

    async def wait_for_file(self, name):
        """The test makes the file when the scenario is to go on."""
        while not (self.workspace / name).exists():
            await trio.sleep(0.01)

    def say(self, text):
        self.host.emit(p.MessageCompleted(item_id="said", text=text))

    async def execute(self, played):
        if played is None:
            return
        scenario, args = pickle.loads(zlib.decompress(base64.b64decode(played.split()[1])))
        outcome = scenario(self, *args)
        if inspect.isawaitable(outcome):
            await outcome

    async def run(self, prompt):
        self.prompt = prompt
        if prompt.text.startswith("!"):
            return await self.execute(prompt.text)
        await self.execute(self.launch.config.script)
        launch = self.launch
        facts = {"id": self.id, "life": self.life, "resume": launch.resume, "fork": launch.fork and vars(launch.fork)}
        self.host.emit(sdk.Checkpoint(prompt.text))
        return self.say(json.dumps(facts | {"model": launch.model, "text": prompt.text, "preamble": prompt.preamble}))

    async def compact(self, instructions):
        self.emit(p.Notice(code="context_compacted", message=instructions))

    async def interrupt(self):
        await self.execute(self.launch.config.interrupting)


class Left(sdk.Provider):
    name, title, config_model = "left", "Left", LeftConfig
    capabilities = p.Capabilities(
        resume=True,
        transcripts=True,
        native_compact=True,
        native_fork=True,
        terminal=True,
        mcp=True,
        permissions=True,
        token_limit=True,
        cost_limit=True,
    )
    max_prompt_chars = 200_000

    @asynccontextmanager
    async def open(self, launch, host):
        async with sdk.background() as tasks:
            puppet = Puppet(launch, host, tasks)
            await puppet.execute(launch.config.opening)
            host.emit(sdk.Continuation(puppet.id))
            yield puppet

    async def list_transcripts(self, query, cursor):
        found = [await self.find_transcript(query, path.stem) for path in transcripts(query.env).glob("*.json")]
        return sdk.TranscriptPage([one for one in found if query.workspace in (None, one.workspace)])

    async def find_transcript(self, query, id):
        if id not in (path.stem for path in transcripts(query.env).glob("*.json")):
            return None
        saved = json.loads((transcripts(query.env) / f"{id}.json").read_text())
        return sdk.Transcript(id=id, title=saved["title"], workspace=Path(saved["workspace"]), updated_at=0)

    async def read_transcript(self, query, id, after, take):
        if await self.find_transcript(query, id):
            for row in json.loads((transcripts(query.env) / f"{id}.json").read_text())["rows"]:
                await take(sdk.PastPrompt(**row) if "time" in row else TypeAdapter(p.Event).validate_python(row))

    def terminal(self, launch):
        return sdk.Terminal(["puppet", launch.resume])


class Right(Left):
    name, title, config_model = "right", "Right", RightConfig
    capabilities = p.Capabilities(resume=True, mcp=True)
