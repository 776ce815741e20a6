"""Runs a command so that nothing it starts outlives hostler, even after SIGKILL.

Usage: python -I -S reaper.py LIFELINE_FD COMMAND...
Only hostler holds the other end of the lifeline. When that closes, or the command exits, every descendant is ended.
On Linux orphans are adopted, so a double fork does not escape. Elsewhere only the command's process group is reached.
"""

import os
import select
import signal
import sys
import time

_GRACE_SECONDS = 2.0
_PR_SET_CHILD_SUBREAPER = 36
# Python ignores the first two, and the server the others. The command gets their defaults.
_IGNORED_BY_PARENTS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_RUNNING = 1 << 16  # No exit code has this value.


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123 (pathlib would double the start-up)
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(pid))
        except (OSError, IndexError):
            continue
    return found


def _reap(statuses: dict[int, int]) -> bool:
    """Collects the children that have ended. False if none is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] in statuses:
                statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _signal(pid: int, number: int) -> None:
    try:  # noqa: SIM105
        os.kill(pid, number)
    except OSError:
        pass


def main(lifeline: int, argv: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    _adopt_orphans()
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        command = os.posix_spawnp(argv[0], argv, os.environ, setpgroup=0, setsigdef=_IGNORED_BY_PARENTS)
    except OSError as error:
        print(f"Cannot run {argv[0]}: {error.strerror}", file=sys.stderr)
        return 127
    # With these closed, hostler sees the end of the command's output when the command closes it.
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)

    statuses = {command: _RUNNING}
    while _reap(statuses) and statuses[command] == _RUNNING:
        readable, _, _ = select.select([lifeline, signals], [], [])
        if lifeline in readable:
            break
        if any(number != signal.SIGCHLD for number in os.read(signals, 256)):
            break

    deadline = time.monotonic() + _GRACE_SECONDS
    asked = set()
    while _reap(statuses):
        for pid in _children() or [-command]:
            if time.monotonic() > deadline:
                _signal(pid, signal.SIGKILL)
            elif pid not in asked:
                asked.add(pid)
                _signal(pid, signal.SIGTERM)
        if select.select([signals], [], [], 0.05)[0]:
            os.read(signals, 256)
    if sys.platform != "linux":
        _signal(-command, signal.SIGKILL)
    return statuses[command] if statuses[command] >= 0 else 128 - statuses[command]


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
