"""`hostler key`, and agents that take their key from the keyring."""

import os
import pty
import subprocess
import sys

import pytest
from hostler.testing import clean_env

from tests.isolation.rigs import KEY
from tests.isolation.test_sandbox import post

COMMAND = [sys.executable, "-m", "hostler", "key"]


@pytest.fixture
def env(user_home, plugins, tmp_path):
    backend = {"PYTHON_KEYRING_BACKEND": "file_keyring.Keyring", "KEYRING_FILE": str(tmp_path / "keyring.json")}
    return clean_env(user_home) | plugins | backend


def key(env, *arguments, stdin=""):
    ran = subprocess.run([*COMMAND, *arguments], input=stdin, env=env, capture_output=True, encoding="utf-8")
    assert KEY not in ran.stdout + ran.stderr
    return ran.returncode, ran.stdout + ran.stderr


def test_keys_are_saved_listed_and_deleted(env):
    assert key(env, "set", "work", stdin=KEY)[1].startswith("Saved work")
    assert key(env, "set", "work", stdin=KEY)[1].startswith("Replaced work")
    key(env, "set", "hôme", stdin=KEY)
    assert key(env, "list") == (0, "hôme\nwork\n")
    assert key(env, "delete", "work") == (0, "")
    assert key(env, "list") == (0, "hôme\n")
    assert "no key named work" in key(env, "delete", "work")[1]


@pytest.mark.parametrize(
    ("name", "stdin", "cause"),
    [("a", " \n", "empty"), ("a", f"{KEY}\nmore", "one word"), ("a", "k" * 20_000, "at most"), ("a\nb", KEY, "name")],
    ids=["empty", "two lines", "huge", "name"],
)
def test_a_bad_key_is_not_saved(env, name, stdin, cause):
    code, said = key(env, "set", name, stdin=stdin)
    assert (code, cause in said) == (1, True)
    assert not os.path.exists(env["KEYRING_FILE"])  # noqa: PTH110


def test_a_typed_key_is_not_shown(env):
    terminal, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([*COMMAND, "set", "work"], env=env, start_new_session=True, **streams) as process:
        shown = b""
        while b"Key for work: " not in shown:
            shown += os.read(terminal, 1024)
        os.write(terminal, f"{KEY}\n".encode())
        while b"Saved" not in shown:
            shown += os.read(terminal, 1024)
    os.close(terminal)
    os.close(theirs)
    assert process.returncode == 0
    assert KEY.encode() not in shown


def test_with_no_keyring_the_message_points_to_a_variable(user_home, server, config, model):
    code, said = key(clean_env(user_home), "set", "work", stdin=KEY)
    assert (code, "api_key_env" in said) == (1, True)

    endpoint = {"base_url": model.url, "api_key_name": "work"}
    session = server.spawn(config | {"isolation": {"type": "none"}, "endpoint": endpoint})
    error = session.run("true", status="failed").end["error"]
    assert (error["kind"], "api_key_env" in error["message"]) == ("auth", True)


@pytest.mark.parametrize("isolation", ["none", pytest.param("bubblewrap", marks=pytest.mark.sandbox)])
def test_an_agent_uses_a_key_from_the_keyring(env, start_server, config, model, isolation):
    model.canned["/models"] = {}
    server, endpoint = start_server(env), {"base_url": model.url, "api_key_name": "work"}
    session = server.spawn(config | {"isolation": {"type": isolation}, "endpoint": endpoint})
    assert "hostler key set" in session.run(post(), status="failed").end["error"]["message"]

    key(env, "set", "work", stdin=f"\ufeff{KEY}\r\n")
    session.run(f"{post()}; echo $API_KEY")

    assert model.other_requests[0].headers["x-api-key"] == KEY
    assert not [path for path in server.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.sandbox
def test_a_key_is_kept_in_the_real_secret_service(user_home, tmp_path):
    script = """
        printf password | gnome-keyring-daemon --unlock --foreground --components=secrets >/dev/null &
        until [ "$("$@" set work <key)" ]; do kill -0 $! || exit; done
        "$@" list; "$@" delete work; "$@" list; echo end; kill $!
    """
    (tmp_path / "key").write_text(KEY)
    # A bus that can start no service, so the daemon above is the only one.
    (tmp_path / "bus.conf").write_text(
        f"<busconfig><listen>unix:dir={tmp_path}</listen><policy context='default'>"
        "<allow own='*'/><allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
    )
    env = {name: value for name, value in clean_env(user_home).items() if "KEYRING" not in name}
    command = ["dbus-run-session", "--config-file=bus.conf", "--", "sh", "-c", script, "sh", *COMMAND]

    assert subprocess.check_output(command, env=env, cwd=tmp_path, text=True, timeout=120) == "work\nend\n"
    (saved,) = user_home.glob(".local/share/keyrings/*.keyring")
    assert KEY.encode() not in saved.read_bytes()


def test_the_server_loads_no_http_or_keyring_library_until_it_needs_one():
    probe = "import sys, hostler.cli.serve; "
    probe += "print({'h11', 'httpx', 'keyring'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
