"""Running git from a worker thread, out of reach of the user's configuration unless that is asked for."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import trio

from hostler.platform.environment import system_variables
from hostler.platform.paths import decode_names
from hostler.platform.programs import OUT_OF_REACH, direct_command, which

from .errors import GitFailed, SnapshotUnavailable

MAX_SECONDS = 120
_QUIET_SETTINGS = {
    "core.hooksPath": "/dev/null",  # Git for Windows takes this name too.
    "core.fsmonitor": "",
    "core.logAllRefUpdates": "false",
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.safecrlf": "false",
}


def sealed_environment(git_dir: Path) -> dict[str, str]:
    """Without HOME or any inherited GIT_* variable, the only configuration that git finds is that of `git_dir`."""
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "DEVELOPER_DIR") if name in os.environ}
    kept |= system_variables()
    return kept | {"GIT_DIR": str(git_dir), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "LC_ALL": "C"}


def user_environment() -> dict[str, str]:
    """git finds the user's configuration and identity, but no variable leads it to another repository."""
    kept = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_AUTHOR_", "GIT_COMMITTER_")
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name.startswith(kept)}


def settings_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """The variables that give git these settings, over any in a file."""
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


@contextmanager
def scratch_folder(inside: Path | None = None) -> Iterator[Path]:
    """On Windows a folder can stay in use for a moment after git has left it. That must not fail the work."""
    with tempfile.TemporaryDirectory(dir=inside, ignore_cleanup_errors=True) as name:
        yield Path(name)


def create_git_dir(path: Path, config: str) -> None:
    for folder in ("objects/pack", "refs", "info"):
        (path / folder).mkdir(parents=True, exist_ok=True)
    (path / "config").write_bytes(os.fsencode(config))
    (path / "HEAD").write_bytes(b"ref: refs/heads/unused\n")


def config_text(settings: Iterable[tuple[str, str]]) -> str:
    """A config file with these keys and values."""
    lines, last_heading = [], None
    for key, value in settings:
        section, _, rest = key.partition(".")
        subsection, dot, name = rest.rpartition(".")
        heading = f"[{section} {_quoted(subsection)}]" if dot else f"[{section}]"
        if heading != last_heading:
            lines.append(heading)
        lines.append(f"\t{name} = {_quoted(value)}")
        last_heading = heading
    return "".join(f"{line}\n" for line in lines)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def join_records(records: Iterable[str], end: str = "\0") -> bytes:
    return os.fsencode("".join(record + end for record in records))


def split_records(data: bytes, end: str = "\0") -> list[str]:
    return decode_names(data).split(end)[:-1]


@contextmanager
def start_git(
    *args: str, cwd: Path, env: Mapping[str, str], stdin: IO[bytes] | int, stdout: IO[bytes] | int, ok: int = 0
) -> Iterator[subprocess.Popen[bytes]]:
    """Waits for git when the block ends. `ok` is the highest exit status that is no failure."""
    if not (program := which("git", os.environ)):
        raise SnapshotUnavailable("Diffs and undo need git, which is not on the PATH.")
    with tempfile.TemporaryFile() as errors:
        # The path is made absolute, or a relative folder on PATH would be looked for in the workspace.
        argv = direct_command([str(Path(program).absolute()), *args], env)
        process = subprocess.Popen(argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=errors, **OUT_OF_REACH)
        try:
            with suppress(BrokenPipeError):  # git has failed, and says why below.
                yield process
            _close_stdin(process)
            status = _wait(process, args[0])
        finally:
            process.kill()
            process.wait()
            _close_stdin(process)
        if not 0 <= status <= ok:
            errors.seek(0)
            reason = errors.read()[-500:].decode(errors="replace").strip()
            raise GitFailed(f"git {args[0]} failed: {reason or f'exit status {status}'}")


def run_git(*args: str, cwd: Path, env: Mapping[str, str], stdin: bytes = b"", ok: int = 0) -> bytes:
    with git_output(*args, cwd=cwd, env=env, stdin=stdin, ok=ok) as output:
        return output.read()


def run_user_git(*args: str, top: Path, env: Mapping[str, str] = {}, stdin: bytes = b"", ok: int = 0) -> bytes:
    """In the user's repository at `top`, never an agent's. It runs no hook, fetches nothing and writes no log."""
    limits = {"GIT_CEILING_DIRECTORIES": str(top.parent), "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
    whole = {**user_environment(), **settings_environment(_QUIET_SETTINGS), **limits, **env}
    return run_git(*args, cwd=top, env=whole, stdin=stdin, ok=ok)


@contextmanager
def git_output(
    *args: str, cwd: Path, env: Mapping[str, str], stdin: bytes = b"", ok: int = 0, spool: Path | None = None
) -> Iterator[IO[bytes]]:
    """Runs git to its end, and gives its output as a temporary file in the folder `spool`."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile(dir=spool) as output:
        source.write(stdin)
        source.seek(0)
        with start_git(*args, cwd=cwd, env=env, stdin=source, stdout=output, ok=ok):
            pass
        output.seek(0)
        yield output


def _close_stdin(process: subprocess.Popen[bytes]) -> None:
    if process.stdin:
        with suppress(OSError):  # git has failed. On Windows a broken pipe is EINVAL.
            process.stdin.close()


def _wait(process: subprocess.Popen[bytes], command: str) -> int:
    began = time.monotonic()
    while (status := process.poll()) is None:
        trio.from_thread.check_cancelled()
        waited = time.monotonic() - began
        if waited > MAX_SECONDS and command != "pack-objects":  # Packing is slow, and no turn waits for it.
            raise SnapshotUnavailable(f"git {command} did not finish within {MAX_SECONDS} seconds.")
        time.sleep(min(0.0005 + waited / 10, 0.05))
    return status
