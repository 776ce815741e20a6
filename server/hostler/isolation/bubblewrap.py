"""Starts a command under bubblewrap."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

import trio

from hostler import sdk
from hostler.platform.process_tree import path_for

from .access import Access
from .git import Protection
from .network import Network
from .view import View

_INIT = Path(__file__).with_name("init.py")
_INSTALL = "Install it with `apt install bubblewrap`, or your system's equivalent."
_USER_NAMESPACES = (
    "Isolation needs unprivileged user namespaces, which a container, AppArmor or the sysctl user.max_user_namespaces "
    "may forbid."
)
_TRIAL_SECONDS = 30


async def why_unavailable() -> str | None:
    """Why isolation cannot work on this machine, and what to do. None if it can."""
    if sys.platform == "win32":
        commands = '"wsl hostler serve" or "ssh host hostler serve"'
        return f"Isolation needs Linux. Run the server in WSL 2 or on a Linux machine, with a command like {commands}."
    if sys.platform != "linux":
        return 'Isolation needs Linux. Run the server on a Linux machine, with a command like "ssh host hostler serve".'
    if not (bwrap := shutil.which("bwrap")):
        return f"Isolation needs bubblewrap, and `bwrap` is not on PATH. {_INSTALL}"
    root = os.open("/", os.O_PATH)
    trial = [bwrap, *_namespaces(network=False), "--ro-bind-fd", str(root), "/", "--proc", "/proc", "true"]
    try:
        with trio.fail_after(_TRIAL_SECONDS):
            ran = await trio.run_process(
                trial, stdout=subprocess.DEVNULL, capture_stderr=True, check=False, pass_fds=[root]
            )
    except OSError as error:
        return f"{bwrap} does not run: {error}"
    except trio.TooSlowError:
        return f"{bwrap} made no sandbox in {_TRIAL_SECONDS} s."
    finally:
        os.close(root)
    if ran.returncode:
        said = ran.stderr.decode(errors="replace").strip().rstrip(".")
        cure = "Isolation needs bubblewrap 0.10 or later." if "Unknown option" in said else _USER_NAMESPACES
        return f"bubblewrap cannot make a sandbox here ({said:.300}). {cure}"
    return None


def _ids() -> tuple[int, int]:
    """The user and group inside. As root, some CLIs refuse to run unattended or cannot start their own sandbox."""
    if sys.platform != "linux":
        raise NotImplementedError
    return os.getuid() or 1000, os.getgid() or 1000


def _namespaces(*, network: bool) -> list[str]:
    user, group = _ids()
    return [
        *("--unshare-all", "--unshare-user", *(["--share-net"] if network else [])),
        *("--uid", str(user), "--gid", str(group), "--cap-drop", "ALL", "--as-pid-1"),
    ]


def _passwd(home: Path) -> IO[bytes]:
    """Some programs take the home and the shell from here, and not from the environment."""
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    user, group = _ids()
    shell = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
    file.write(os.fsencode(f"agent:x:{user}:{group}::{home}:{shell}\n"))
    file.seek(0)
    return file


@asynccontextmanager
async def spawn_sandboxed(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path,
    view: View,
    state: Path,
    network: bool,
    access: Access | None,
    git: Protection,
) -> AsyncIterator[sdk.Child]:
    python = Path(sys.executable).resolve()
    env = {**env, "PATH": path_for(argv[0], env)}
    view.add_command([str(python), str(_INIT)], "", cwd)
    view.add_command(argv, env["PATH"], cwd)
    ours, theirs = socket.socketpair()
    with (
        trio.socket.from_stdlib_socket(ours) as control,
        theirs,
        _passwd(state) as passwd,
    ):
        command = [
            *(shutil.which("bwrap") or "bwrap", *_namespaces(network=network)),
            *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", *view.mounts()),
            *git.options,
            *("--ro-bind-data", str(passwd.fileno()), "/etc/passwd", *view.read_only_remounts(), "--chdir", str(cwd)),
            *(str(python), "-I", "-S", str(_INIT), str(theirs.fileno())),
        ]
        inherit = [theirs.fileno(), passwd.fileno(), *git.descriptors]
        async with (
            sdk.spawn(command, env={"LC_ALL": "C.UTF-8"}, cwd=cwd, inherit=inherit) as child,
            sdk.background() as tasks,
        ):
            theirs.close()
            inside = Network(control)
            child.name, child.new_socket = Path(argv[0]).name, inside.new_socket
            # With the machine's network, the gateway listens there by itself.
            tasks.start_soon(inside.run, argv, env, None if network else access)
            yield child
