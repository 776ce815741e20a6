"""The person at the keyboard, who works in the same folder as the agent."""

import itertools
import subprocess
import time
from contextlib import contextmanager, suppress

from hostler.testing import clean_env
from hostler.testing.waiting import eventually

# File timestamps tick as seldom as every 10 ms. Nobody saves within a tick of a tool's start or end.
MOMENT = 0.04


class User:
    def __init__(self, workspace, user_home, scratch):
        self.workspace = workspace
        self._env = clean_env(user_home)
        self._gates = (scratch / f"gate-{number}" for number in itertools.count())
        (user_home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n'
        )

    def sh(self, script):
        ran = subprocess.run(["sh", "-ec", script], cwd=self.workspace, env=self._env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def write(self, files):
        for name, text in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.sh("git init -q; git add -A; git commit -qm work --allow-empty")

    def files(self):
        """The text of every file but git's own."""
        paths = (path for path in self.workspace.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {str(path.relative_to(self.workspace)): path.read_text(errors="replace") for path in paths}

    def gate(self):
        """For a `pause` in a turn."""
        return next(self._gates)

    @contextmanager
    def during(self, turn, gate):
        turn.wait("message_completed", text=gate.name)
        with self.in_a_moment():
            yield
        gate.touch()

    @contextmanager
    def during_approval(self, turn):
        turn.session.server.wait(lambda: turn.unanswered, "an approval")
        with self.in_a_moment():
            yield
        turn.session.respond(turn.unanswered[0], "allow")

    @contextmanager
    def in_a_moment(self):
        time.sleep(MOMENT)
        yield
        time.sleep(MOMENT)


def diff_of(turn):
    """The paths of the turn's own changes, and those of others."""
    diff = turn.session.call("turn/diff", turn_id=turn.id)
    return [change["path"] for change in diff["changes"]], diff["outside_paths"]


def size_of(folder, pattern="*"):
    size = 0
    for path in folder.rglob(pattern):
        with suppress(FileNotFoundError):  # Packing may be under way.
            size += path.stat().st_size if path.is_file() else 0
    return size


def kill_during(turn):
    """Kills the server once the turn pauses, and the process that notes the time of its death has started."""
    turn.wait("message_completed")
    server = turn.session.server
    eventually(lambda: any("heartbeat" in " ".join(child.cmdline()) for child in server.descendants()))
    server.kill()
