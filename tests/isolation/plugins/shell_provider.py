"""A provider whose prompt is a shell script, run as an agent's command would be."""

from contextlib import asynccontextmanager
from typing import Literal

from hostler import protocol, sdk

LASTING_SHELL = [
    "python3",
    "-ISuc",
    """import json, subprocess, sys
for line in sys.stdin:
    argv = ["bash", "-c", "exec 2>&1\\n" + json.loads(line)["script"]]
    print(json.dumps({"output": subprocess.run(argv, input="", stdout=subprocess.PIPE, text=True).stdout}))""",
]


class ShellConfig(sdk.Config):
    type: Literal["shell"] = "shell"
    program: str = "bash"
    public_api: bool = False
    lasting: bool = False
    """One sandbox serves every turn, as with most CLIs."""


class LastingConversation(sdk.Conversation):
    def __init__(self, child, host):
        self.child, self.host = child, host

    async def run(self, prompt):
        self.child.send({"script": prompt.text})
        self.host.emit(protocol.MessageDelta(item_id="answer", text=(await self.child.receive())["output"]))


class ShellConversation(sdk.Conversation):
    """A line of output that starts with `file ` announces a file, and one with `read ` has the adapter read it."""

    def __init__(self, launch, host):
        self.launch, self.host = launch, host

    async def run(self, prompt):
        launch = self.launch
        api = {"API_URL": launch.api.base_url, "API_KEY": launch.api.key} if launch.api else {}
        async with launch.spawn([launch.config.program], env={**launch.env, **api}, cwd=launch.workspace) as child:
            await child.send_last(f"exec 2>&1\n{prompt.text}".encode())
            output = b"".join([data async for data in child.stdout]).decode()
            if await child.wait() == 127:
                raise await child.exited()
        for verb, _, path in (line.partition(" ") for line in output.splitlines()):
            if verb == "file":
                self.host.emit(protocol.FileMade(path=path))
            elif verb == "read":
                output += launch.read_text(launch.workspace / path)
        self.host.emit(protocol.MessageDelta(item_id="answer", text=output))


class Shell(sdk.Provider[ShellConfig]):
    name = "shell"
    title = "Shell"
    config_model = ShellConfig
    capabilities = protocol.Capabilities(endpoint=True, memory="instructions")

    def sandbox(self, config, model):
        api = sdk.PublicApi(base_url=None, key_env=["SHELL_KEY"], base_url_env="SHELL_URL")
        return sdk.Sandbox(api=api if config.public_api else None, state={"SHELL_STATE": ".shell"})

    @asynccontextmanager
    async def open(self, launch, host):
        if launch.config.lasting:
            async with launch.spawn(LASTING_SHELL, env=launch.env, cwd=launch.workspace) as child:
                yield LastingConversation(child, host)
        else:
            yield ShellConversation(launch, host)
