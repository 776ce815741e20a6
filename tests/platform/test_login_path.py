"""A server that the Dock has started, with the system's PATH alone."""

import os
import sys

import psutil
import pytest
from hostler.platform.environment import complete_path
from hostler.testing.processes import expect_gone

if sys.platform == "win32":
    pytest.skip("Windows has no login shell", allow_module_level=True)

from hostler.platform.posix.login_path import adopt_login_path

DOCK = "/usr/bin:/bin:/usr/sbin:/sbin"


@pytest.fixture
def profile(user_home, monkeypatch):
    for name, value in {"HOME": str(user_home), "SHELL": "/bin/bash", "PATH": DOCK}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("TERM", raising=False)
    return user_home / ".bash_profile"


def test_the_login_shells_folders_come_after_the_parents_own_whatever_it_prints(profile, monkeypatch):
    profile.write_text(
        "printf 'Welcome\\nPATH=/wrong \\377\\033[1m'; echo warning >&2; read answer\n"
        "[[ $- == *i* ]] && export PATH='/my tools/bin:.:/usr/bin'\ntrap 'echo goodbye' EXIT\n"
    )
    monkeypatch.setenv("PATH", f"{DOCK}:/editor")
    monkeypatch.setattr(sys, "platform", "darwin")
    complete_path()
    assert os.environ["PATH"] == "/editor:/my tools/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def test_a_daemon_of_the_profiles_is_not_waited_for(profile):
    profile.write_text("sleep 600 & echo $! > ~/daemon; export PATH=/mine\n")
    adopt_login_path(seconds=120)
    psutil.Process(int(profile.with_name("daemon").read_text())).kill()
    assert os.environ["PATH"] == f"/mine:{DOCK}"


def test_a_shell_that_hangs_is_ended(profile, caplog):
    profile.write_text("export PATH=/mine; while :; do :; done\n")
    before = psutil.Process().children()
    adopt_login_path(seconds=0.2)
    assert os.environ["PATH"] == DOCK and "no answer in 0.2 s" in caplog.text
    expect_gone([child for child in psutil.Process().children() if child not in before])


@pytest.mark.parametrize("shell", ["/no/such/shell", "/usr/bin/false"])
def test_a_shell_that_fails_changes_nothing(profile, monkeypatch, caplog, shell):
    monkeypatch.setenv("SHELL", shell)
    adopt_login_path()
    assert os.environ["PATH"] == DOCK and shell in caplog.text


def test_a_server_from_a_terminal_runs_no_shell(profile, monkeypatch):
    profile.write_text("export PATH=/mine\n")
    monkeypatch.setenv("TERM", "xterm")
    adopt_login_path()
    assert os.environ["PATH"] == DOCK
