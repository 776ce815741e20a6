"""`hostler run` starts its server before it has parsed its arguments."""

import subprocess
import sys

import pytest
from hostler.cli.early_server import early_server


def test_a_run_has_one_server_and_both_pipes_carry_more_than_they_hold(user):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"  # Each process then lists its imports on stderr.
    prompt = "x" * 300_000
    done = user.run("run", "-p", "mock", "--json", input=prompt.encode())
    assert prompt in done.stdout
    assert done.stderr.count(" hostler.faces.serve\n") == 1


def test_nothing_slow_is_imported_before_the_server_starts():
    code = "import sys, hostler.cli; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "hostler.cli.early_server" in imported
    assert not {"anyio", "trio", "pydantic", "rich", "prompt_toolkit"} & set(imported)


@pytest.fixture
def private_home(monkeypatch, user_home):
    monkeypatch.setenv("HOME", str(user_home))
    monkeypatch.setenv("HOSTLER_HOME", str(user_home / "data"))
    return user_home / "data"


@pytest.mark.parametrize(
    "line", ["run --home x", "run hi --ho=x", "run --server x", "run --se x", "run -h", "run --help", "serve", ""]
)
def test_none_is_started_for_a_command_that_will_not_use_it(private_home, line):
    with early_server(line.split()) as server:
        assert server is None


def test_a_usage_error_ends_it(private_home):
    with pytest.raises(SystemExit), early_server(["run", "--wrong"]) as server:
        assert server.args[-2:] == ["--home", str(private_home)]
        sys.exit(2)
    assert server.returncode is not None
