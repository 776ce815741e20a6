"""Starts a process that ends with its block, together with all that it started."""

import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

import trio

from .environment import for_child
from .programs import OUT_OF_REACH, direct_command

if sys.platform == "win32":
    from .windows.pipes import Pipe as Pipe
    from .windows.tree import Tree
else:
    from .posix.pipes import Pipe as Pipe
    from .posix.tree import Tree

_EXIT_SECONDS = 10


def path_for(program: str, env: Mapping[str, str]) -> str:
    """PATH with the program's folder added. An npm launcher needs the node beside it, which an editor's PATH lacks."""
    folders = [str(Path(program).parent)] if os.sep in program else []
    return os.pathsep.join(dict.fromkeys([*env.get("PATH", os.defpath).split(os.pathsep), *folders]))


@asynccontextmanager
async def open_process_tree(
    argv: Sequence[str], *, env: Mapping[str, str], cwd: Path, inherit: Sequence[int] = ()
) -> AsyncIterator[tuple[trio.Process, Pipe]]:
    """Runs `argv` under the reaper, and gives it and its stderr. Raises OSError or ValueError.

    `inherit` are file descriptors, which only a sandbox on Linux needs.
    """
    env = for_child(env)
    env["PATH"] = path_for(argv[0], env)
    argv = direct_command(argv, env)
    with closing(Tree()) as tree, closing(Pipe()) as stderr:
        options: dict[str, Any] = OUT_OF_REACH | {"pass_fds": (*tree.descriptors, *inherit)}
        try:
            with trio.CancelScope(shield=True):
                process = await trio.lowlevel.open_process(
                    [sys.executable, "-I", "-S", *tree.reaper, *argv],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr.writing_end,
                    env=env,
                    cwd=cwd,
                    **options,
                )
        finally:
            for descriptor in (*tree.descriptors, stderr.writing_end):
                os.close(descriptor)
        assert process.stdin and process.stdout
        try:
            yield process, stderr
        finally:
            with trio.CancelScope(shield=True):
                with trio.move_on_after(_EXIT_SECONDS):
                    await tree.end(process)
                await process.stdout.aclose()
