"""`--server`, through a real sshd on loopback."""

import getpass
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from hostler import protocol as p
from hostler.testing import Server, clean_env, eventually
from hostler.testing.processes import kill_all

from tests.support.detached import end_workers
from tests.support.puppet import play, plug_in

pytestmark = pytest.mark.remote


class Host:
    """An sshd with keys of its own, whose sessions get a private HOME."""

    def __init__(self, folder, program):
        self.home, self.workspace = folder / "home", folder / "their app"
        for path in self.home, self.workspace:
            path.mkdir(parents=True)
        for name in "host_key", "user_key":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        env = " ".join(f"{name}={value}" for name, value in clean_env(self.home).items() if name != "SHELL")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\n"
            f"AuthenticationMethods publickey\nStrictModes no\nPidFile none\nPermitUserRC no\nSetEnv {env}\n"
        )
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
        self._folder = folder
        ssh = f"ssh -F none -p {port} -i {folder}/user_key -o UserKnownHostsFile={folder}/known_hosts -o BatchMode=yes"
        self._login = f"{ssh} -o IdentitiesOnly=yes {getpass.getuser()}@127.0.0.1"
        self._serve = f"{shlex.quote(program)} serve"
        self.command = f"{self._login} {self._serve}"

    def command_with(self, variables):
        return f"{self._login} env {shlex.join(variables)} {self._serve}"

    def start(self):
        sshd = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/usr/bin")
        assert sshd, "sshd is missing: apt install openssh-server"
        log = self._folder / "log"
        log.write_text("")
        self.sshd = subprocess.Popen([sshd, "-D", "-f", self._folder / "sshd_config", "-E", log])
        eventually(lambda: "listening" in log.read_text() or self.sshd.poll() is not None)
        assert self.sshd.poll() is None, log.read_text()

    def stop(self):
        """Drops every connection too."""
        carriers = [one for one in psutil.Process(self.sshd.pid).children(recursive=True) if "sshd" in one.name()]
        self.sshd.terminate()
        self.sshd.wait()
        kill_all(carriers)


@pytest.fixture
def host(user, tmp_path):
    host = Host(tmp_path / "host", user.program)
    host.start()
    yield host
    host.stop()
    end_workers(host.home / ".hostler")


def test_paths_and_data_are_the_servers(user, host, user_home, tmp_path):
    server = ["--server", host.command]
    user.env["TMPDIR"] = str(tmp_path)
    assert "must be absolute" in user.fails("run", *server, "-C", "their app", "hi")
    assert "The server has no folder /nowhere" in user.fails("run", *server, "-p", "mock", "-C", "/nowhere", "hi")
    tour = ["provider=mock", "provider_config.scenario=tour", f"workspace={host.workspace}"]
    assert user.json("agent", "create", "far", *tour, *server)["folder"].startswith(str(host.home))

    done = user.run("run", *server, "--agent", "far", "go", code=3)

    copy = Path(re.search(r"File (.*)", done.stderr)[1])
    (original,) = host.home.rglob("tour.png")
    assert copy != original and copy.read_bytes() == original.read_bytes()
    assert not (user_home / ".hostler").exists()


def far_agent(beside, host, **options):
    config = {"name": "far", "workspace": str(host.workspace), "provider": "mock"}
    beside.call("agent/create", config=config | {"provider_config": {"type": "mock", **options}})
    return "run", "--server", host.command, "--agent", "far"


def ends(beside):
    (session,) = beside.call("session/list")["sessions"]
    events = (entry["event"] for entry in beside.journal(session["session_id"]))
    return [event["status"] for event in events if event["type"] == "turn_completed"]


async def streams_around(agent, gate):
    agent.emit(p.MessageDelta(item_id="m", text="before\n"))
    await agent.wait_for_file(gate)
    agent.emit(p.MessageDelta(item_id="m", text="after\n"), p.MessageCompleted(item_id="m", text="before\nafter\n"))


def test_a_turn_goes_on_through_a_dropped_connection_with_nothing_lost(user, host, tmp_path):
    puppets = [f"{name}={value}" for name, value in plug_in(tmp_path / "plug-ins").items()]
    server = ["--server", host.command_with(puppets), "-C", str(host.workspace)]
    with Server(host.home) as beside:
        run = user.start("run", *server, "--no-stdin", "-p", "left", play(streams_around, gate := tmp_path / "gate"))
        assert run.stdout.readline() == b"before\n"
        host.stop()
        gate.touch()
        eventually(lambda: ends(beside))
        host.start()
        assert run.stdout.read() == b"after\n" and run.wait() == 0
        assert b"Connected again." in run.stderr.read()
        assert ends(beside) == ["completed"]
        assert beside.call("session/list")["sessions"][0]["status"] == "stopped"


@pytest.mark.slow
def test_an_approval_outlasts_a_drop_and_a_closed_terminal(user, host):
    with Server(host.home) as beside:
        chat = user.terminal(*far_agent(beside, host, scenario="approval"))
        chat.enter("go")
        chat.awaits("[n]o:")
        host.stop()
        host.start()
        chat.sees("Connected again.")
        chat.awaits("[n]o:")
        chat.hang_up()

        again = user.terminal(
            "attach", "--server", host.command, beside.call("session/list")["sessions"][0]["session_id"]
        )
        again.enter("y", at="[n]o:")
        again.sees("Allowed.\n\nallowed")
        again.leave()
        assert ends(beside) == ["completed"]


@pytest.mark.slow
def test_sigterm_ends_the_turn_even_though_it_ends_ssh_too(user, host):
    with Server(host.home) as beside:
        process = user.start(*far_agent(beside, host, delay_ms=100), "--no-stdin", "w " * 10_000)
        assert process.stdout.read(6) == b"echo: "
        os.killpg(process.pid, signal.SIGTERM)
        assert process.wait() == 143
        assert ends(beside) == ["interrupted"]
