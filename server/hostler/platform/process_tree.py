"""Starts a process that ends with its block, together with all that it started."""

import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import trio

_REAPER = str(Path(__file__).with_name("reaper.py"))
_EXIT_SECONDS = 10


def path_for(program: str, env: Mapping[str, str]) -> str:
    """PATH with the program's folder added. An npm launcher needs the node beside it, which an editor's PATH lacks."""
    folders = [str(Path(program).parent)] if os.sep in program else []
    return os.pathsep.join(dict.fromkeys([*env.get("PATH", os.defpath).split(os.pathsep), *folders]))


@asynccontextmanager
async def open_process_tree(
    argv: Sequence[str], *, env: Mapping[str, str], cwd: Path, inherit: Sequence[int] = ()
) -> AsyncIterator[trio.Process]:
    """Runs `argv` under the reaper, with three pipes. `inherit` are file descriptors. Raises OSError or ValueError."""
    reapers_end, lifeline = os.pipe()
    try:
        with trio.CancelScope(shield=True):
            process = await trio.lowlevel.open_process(
                [sys.executable, "-I", "-S", _REAPER, str(reapers_end), *argv],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**env, "PATH": path_for(argv[0], env)},
                cwd=cwd,
                pass_fds=(reapers_end, *inherit),
                start_new_session=True,
            )
    except BaseException:
        os.close(lifeline)
        raise
    finally:
        os.close(reapers_end)
    assert process.stdin and process.stdout and process.stderr
    try:
        yield process
    finally:
        os.close(lifeline)  # This tells the reaper to end the tree.
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            with trio.move_on_after(_EXIT_SECONDS):
                await process.wait()
            await process.stdout.aclose()
            await process.stderr.aclose()
