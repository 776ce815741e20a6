"""Runs a command so that nothing it starts outlives hostler, even after SIGKILL.

Usage: python -I -S reaper.py [--psutil=FOLDER] LIFELINE_FD COMMAND...
Only hostler holds the other end of the lifeline. When that closes, or the command exits, every descendant is ended.
On Linux orphans are adopted, so a double fork does not escape. macOS cannot adopt them, so there psutil finds them.
"""

import os
import select
import signal
import sys
import time

assert sys.platform != "win32"

_GRACE_SECONDS = 2.0
_LOOK_SECONDS = 2.0
_PR_SET_CHILD_SUBREAPER = 36
# Python ignores the first two, and the server the others. The command gets their defaults.
_IGNORED_BY_PARENTS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_RUNNING = 1 << 16  # No exit code has this value.


class _Adopted:
    """Each orphan becomes a child of this process, so to end its children until none is left ends the tree."""

    look_every: float | None = None

    def __init__(self) -> None:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def look(self) -> None:
        pass

    def remaining(self, command: int, has_children: bool) -> list[int]:
        return (self._children() or [-command]) if has_children else []

    def _children(self) -> list[int]:
        found = []
        for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            try:
                with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123 (pathlib would double the start-up)
                    if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                        found.append(int(pid))
            except (OSError, IndexError):
                continue
        return found


class _Tracked:
    """A descendant is known by its parent, its session, or a variable that it has inherited.

    macOS hides the environment of its own programs, so parents and sessions are also noted while the command runs.
    """

    look_every: float | None = _LOOK_SECONDS

    def __init__(self, psutil_folder: str) -> None:
        sys.path.append(psutil_folder)
        self._variable = f"HOSTLER_TREE_{os.urandom(8).hex().upper()}"
        os.environ[self._variable] = "1"
        self._members: set[tuple[int, float]] = set()
        """With the time of its start, since an id is used again."""
        self._sessions: set[int] = set()

    def look(self, *, by_variable: bool = False) -> None:
        import psutil

        found, others = {}, {}
        for pid in set(psutil.pids()) - {0, os.getpid()}:
            try:
                process = psutil.Process(pid)
                with process.oneshot():
                    if process.status() == psutil.STATUS_ZOMBIE:
                        continue
                    key = pid, process.create_time()
                    others[key] = process.ppid(), os.getsid(pid)
                    if key in self._members or (by_variable and self._variable in process.environ()):
                        found[key] = others[key]
            except (psutil.Error, OSError):
                continue
        # Only a descendant can be in a session that a descendant is in: the first of them is this process's own.
        sessions, count = {os.getpid(), *self._sessions}, -1
        while len(found) > count:
            count, parents = len(found), {os.getpid(), *(pid for pid, _ in found)}
            sessions |= {session for _, session in found.values()}
            found |= {key: each for key, each in others.items() if each[0] in parents or each[1] in sessions}
        self._members, self._sessions = set(found), {session for _, session in found.values()}

    def remaining(self, command: int, has_children: bool) -> list[int]:
        self.look(by_variable=True)
        return [pid for pid, _ in self._members if _signal(pid, 0)] or ([-command] if has_children else [])


def _reap(statuses: dict[int, int]) -> bool:
    """Collects the children that have ended. False if none is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] in statuses:
                statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _signal(pid: int, number: int) -> bool:
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


def main(argv: list[str]) -> int:
    tree = _Tracked(argv.pop(0).partition("=")[2]) if argv[0].startswith("--psutil=") else _Adopted()
    # A copy is not inherited by the command, and has a low number: select() takes none above 1023.
    inherited = int(argv.pop(0))
    lifeline = os.dup(inherited)
    os.close(inherited)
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
        readable, _, _ = select.select([lifeline, signals], [], [], tree.look_every)
        if not readable:
            tree.look()
        elif lifeline in readable or any(number != signal.SIGCHLD for number in os.read(signals, 256)):
            break

    deadline = time.monotonic() + _GRACE_SECONDS
    asked = set()
    while remaining := tree.remaining(command, _reap(statuses)):
        for pid in remaining:
            if time.monotonic() > deadline:
                _signal(pid, signal.SIGKILL)
            elif pid not in asked:
                asked.add(pid)
                _signal(pid, signal.SIGTERM)
        if select.select([signals], [], [], 0.05)[0]:
            os.read(signals, 256)
    return statuses[command] if statuses[command] >= 0 else 128 - statuses[command]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
