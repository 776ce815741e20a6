"""Running git out of reach of the user's configuration."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

import trio

from hostler.workspace.errors import GitFailed, SnapshotUnavailable


def sealed_environment() -> dict[str, str]:
    """Without HOME or any inherited GIT_* variable, the only configuration that git finds is the store's."""
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "DEVELOPER_DIR") if name in os.environ}
    return kept | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "LC_ALL": "C"}


def join_records(records: Iterable[bytes]) -> bytes:
    return b"".join(record + b"\0" for record in records)


def split_records(data: bytes) -> list[bytes]:
    """The NUL-terminated records in `data`; an unfinished last one is dropped."""
    return data.split(b"\0")[:-1]


def _program() -> str:
    """Found from here, or a relative folder on PATH would be looked for in the workspace."""
    if found := shutil.which("git"):
        return str(Path(found).absolute())
    raise SnapshotUnavailable("Diffs and undo need git, which is not on the PATH.")


async def run_git(
    *args: str | bytes,
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes = b"",
    into: IO[bytes] | None = None,
    limit: int | None = None,
    inherit: tuple[int, ...] = (),
    warnings: bytearray | None = None,
) -> bytes:
    """Return git's output, or write it `into` a file. Past `limit` bytes git is stopped and the output is cut."""
    # Files instead of pipes for input and errors: git can then block on nothing but its output.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.write(stdin)
        source.seek(0)
        process = await trio.lowlevel.open_process(
            [_program(), *args],
            cwd=cwd,
            env=env,
            stdin=source,
            stdout=into or subprocess.PIPE,
            stderr=errors,
            pass_fds=inherit,
        )
        output = bytearray()
        try:
            while process.stdout and (chunk := await process.stdout.receive_some()):
                output += chunk
                if limit is not None and len(output) > limit:
                    return bytes(output)
            status = await process.wait()
            errors.seek(0)
            if status != 0:
                reason = errors.read()[-500:].decode(errors="replace").strip()
                raise GitFailed(f"git failed: {reason or f'exit status {status}'}")
            if warnings is not None:
                warnings += errors.read()
            return bytes(output)
        finally:
            with trio.CancelScope(shield=True):
                process.kill()
                await process.wait()
                if process.stdout:
                    await process.stdout.aclose()
