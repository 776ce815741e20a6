"""A puppet that reports its tools, and a way to script it: `work(command("rm a"), approval, edit("b", "text"))`."""

import os
import signal
import time
from typing import Literal
from uuid import uuid4

import trio
from hostler import protocol as p
from hostler import sdk

from tests.support import puppet


class WorkerConfig(puppet.LeftConfig):
    type: Literal["worker"] = "worker"


class Worker(puppet.Left):
    name, title, config_model = "worker", "Worker", WorkerConfig
    capabilities = p.Capabilities(resume=True, tools=True, approvals=True)


def plug_in(folder):
    """The environment in which a server finds it, and the other puppets."""
    env = puppet.plug_in(folder)
    with (folder / "puppet-1.dist-info/entry_points.txt").open("a") as entries:
        entries.write(f"worker = {__name__}:Worker\n")
    return env


def work(*steps):
    return puppet.play(_run_steps, steps)


async def _run_steps(agent, steps):
    for step in steps:
        await step(agent)


async def _start(agent, kind, title):
    item_id = str(uuid4())
    # An exact start, so that no test depends on how long a tool may go unreported.
    agent.emit(p.ToolStarted(item_id=item_id, kind=kind, title=title, started_at=p.timestamp(time.time())))
    await trio.sleep(0.002)
    return item_id


def command(script, then=None):
    """`then` is a step to take while the command still runs."""

    async def run(agent):
        item_id = await _start(agent, "command", script)
        ended = await trio.run_process(["sh", "-c", script], cwd=agent.workspace, check=False, capture_stdout=True)
        if then:
            await then(agent)
        agent.emit(p.ToolCompleted(item_id=item_id, status="completed", exit_code=ended.returncode))

    return run


def unreported_command(script):
    async def run(agent):
        await trio.run_process(["sh", "-c", script], cwd=agent.workspace)

    return run


def edit(name, text):
    async def run(agent):
        item_id = await _start(agent, "edit", name)
        path = agent.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        changes = [p.FileChange(path=str(path), kind="update", diff="")]
        agent.emit(p.ToolCompleted(item_id=item_id, status="completed", changes=changes))

    return run


async def approval(agent):
    await agent.host.ask(sdk.Ask("command", "Run?"))


def pause(gate):
    """Says the name of the file `gate`, and waits for the test to make it."""

    async def run(agent):
        agent.say(gate.name)
        await agent.wait_for_file(gate)

    return run


def kill_server_at_rename(number):
    """The server kills itself in the middle of a later revert."""

    async def run(agent):
        real, renames = os.rename, iter(range(1, 10**9))

        def rename(*args, **options):
            real(*args, **options)
            if "src_dir_fd" in options and next(renames) == number:
                os.kill(os.getpid(), signal.SIGKILL)

        os.rename = rename

    return run
