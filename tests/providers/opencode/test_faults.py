"""An OpenCode that misbehaves costs one turn at most."""

import shlex
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.parametrize("transport", ["serve", "run"])


@pytest.fixture
def options(tmp_path, transport):
    launcher, fake = tmp_path / "opencode", Path(__file__).with_name("fake_opencode.py")
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", str(fake)])} "$@"\n')
    launcher.chmod(0o755)
    return {"type": "opencode", "transport": transport, "executable": str(launcher)}


def test_each_fault_fails_one_turn_and_no_other_session_notices(server, workspace, options):
    config = {"workspace": str(workspace), "provider": "opencode", "provider_config": options}
    session, other = server.spawn(config), server.spawn(config | {"env": {"OTHER": "runtime"}})
    for fault, kind, exit_code in [
        ("cuts a line short", "protocol", None),
        ("closes stdout", "provider_exited", None),
        ("exits", "provider_exited", 7),
    ]:
        error = session.run(fault, status="failed").end["error"]
        assert (error["kind"], error.get("exit_code")) == (kind, exit_code)
        assert "noise" in error["stderr_tail"]
    for each in (session, other):
        turn = each.run("Hello.")
        assert turn.one("provider_event")["payload"]["type"] == "novelty"
        assert turn.text in ("Hello", "Done")
    assert len(other.of("provider_started")) == 1
    assert not other.of("notice")


def test_one_that_loads_no_plug_in_takes_no_permissions(server, workspace, options, transport):
    config = {"workspace": str(workspace), "provider": "opencode", "provider_config": options}
    error = server.spawn(config, permissions={"mode": "read_only"}).run("Hello.", status="failed").end["error"]
    assert {"serve": "did not load hostler's plug-in", "run": "serve transport"}[transport] in error["message"]


def test_one_that_never_answers_fails_at_the_deadline(start_server, workspace, options, transport):
    server = start_server({"HOSTLER_HANDSHAKE_SECONDS": "5"})
    config = {"workspace": str(workspace), "provider": "opencode", "provider_config": options}
    turns = [server.spawn(config | {"env": {"FAULT": "never answers"}}).start("Hello.")]
    if transport == "serve":
        turns.append(server.spawn(config).start("never answers"))
    for turn in turns:
        error = turn.finish(status="failed").end["error"]
        assert error["kind"] == "protocol"
        assert error["stderr_tail"].endswith("last words")


def test_a_start_that_loses_the_race_for_the_database_is_made_again_but_not_for_ever(server, workspace, options):
    config = {"workspace": str(workspace), "provider": "opencode", "provider_config": options}
    (workspace / "races").write_text("2")
    session = server.spawn(config)
    assert session.run("Hello.").text in ("Hello", "Done")
    session.call("session/stop")
    (workspace / "races").write_text("100")
    assert "Failed query" in session.run("Hello.", status="failed").end["error"]["stderr_tail"]
