import json
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hostler.testing import clean_env
from hostler.testing.waiting import PATIENCE_SECONDS

from tests.cli.terminal import Terminal
from tests.support.detached import end_workers

HOSTLER = str(Path(sys.executable).with_name("hostler"))


class User:
    """Runs the `hostler` command in a workspace, with a private HOME."""

    def __init__(self, user_home, workspace, cleanup):
        # No agent CLI of the developer's is on this PATH.
        self.env = clean_env(user_home) | {"PATH": "/usr/bin:/bin"}
        self.workspace = workspace
        self.cleanup = cleanup
        self.program = HOSTLER

    def run(self, *args, code=0, input=b"", cwd=None):
        done = subprocess.run(
            [HOSTLER, *args],
            input=input,
            capture_output=True,
            env=self.env,
            cwd=cwd or self.workspace,
            timeout=PATIENCE_SECONDS,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def fails(self, *args, **options):
        done = self.run(*args, code=1, **options)
        assert not done.stdout
        return done.stderr

    def start(self, *args):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [HOSTLER, *args], stdin=pipe, stdout=pipe, stderr=pipe, env=self.env, cwd=self.workspace, process_group=0
        )
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def terminal(self, *args, **size):
        return self.cleanup.enter_context(closing(Terminal([HOSTLER, *args], self.env, self.workspace, **size)))

    def rig(self, rig_class):
        rig = self.cleanup.enter_context(closing(rig_class(Path(self.env["HOME"]))))
        self.env |= rig.env()
        return rig


@pytest.fixture
def user(user_home, workspace):
    with ExitStack() as cleanup:
        cleanup.callback(end_workers, user_home / ".hostler")
        yield User(user_home, workspace, cleanup)


@pytest.fixture
def mock_agent(server, mock_config):
    """Makes the workspace's own agent, on the mock with these options."""

    def mock_agent(**options):
        return server.call("agent/create", config=mock_config(**options) | {"name": "work space"})["agent"]

    return mock_agent
