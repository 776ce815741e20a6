"""The PATH of the user's login shell. macOS gives a program that is started from the Dock only the system's folders."""

import logging
import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

assert sys.platform != "win32"

log = logging.getLogger(__name__)

_SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
_MAX_OUTPUT_BYTES = 1 << 20


def adopt_login_path(seconds: float = 5) -> None:
    """Folders that the parent has added stay first. A process that comes from a terminal has the PATH already."""
    if "TERM" in os.environ:
        return
    shell = os.environ.get("SHELL") or "/bin/zsh"
    try:
        login = _ask(shell, seconds)
    except (OSError, ValueError) as error:
        log.warning("Cannot read the PATH of the login shell %s: %s", shell, error)
        return
    own = os.environ.get("PATH", "").split(os.pathsep)
    folders = [*(each for each in own if each not in _SYSTEM_FOLDERS), *filter(os.path.isabs, login), *own]
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))


def _ask(shell: str, seconds: float) -> list[str]:
    """Start-up files print what they like, and may leave a daemon that would keep a pipe open."""
    mark, quiet = secrets.token_hex(8), subprocess.DEVNULL
    argv = [shell, "-l", "-i", "-c", f"/usr/bin/printf '%s\\n' {mark}; /usr/bin/printenv PATH"]
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(argv, stdin=quiet, stdout=output, stderr=quiet, cwd="/", start_new_session=True) as child:
            try:
                child.wait(seconds)
            except subprocess.TimeoutExpired:
                with suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
                raise ValueError(f"it gave no answer in {seconds:g} s") from None
        output.seek(max(0, os.fstat(output.fileno()).st_size - _MAX_OUTPUT_BYTES))
        if not (found := re.search(f"{mark}\n(.+)", os.fsdecode(output.read()))):
            raise ValueError("it did not print one")
    return found[1].split(os.pathsep)
