"""Sessions that run in workers, under real signals."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
import trio
from acp import schema
from hostler.client import connect
from hostler.testing import Session, Text, clean_env, eventually
from hostler.testing.processes import command_line, expect_gone, is_alive
from hostler.testing.session import as_input

from tests.client.support import kill_server
from tests.faces.acp_client import AcpClient
from tests.sessions.test_app_tools import CALL, TOOLS
from tests.support.detached import end_workers, worker_of, workers
from tests.support.puppet import ask_to_run, given, play, plug_in, write
from tests.support.rigs.claude import ClaudeRig

SECRET = "only-in-the-environment-5f1c9a"
NEWER_RELEASE = "from hostler.store.format import MIGRATIONS; MIGRATIONS.append('CREATE TABLE newer (a)')"


@pytest.fixture
def user_home(user_home):
    yield user_home
    end_workers(user_home / ".hostler")


async def wait_for(agent, name):
    agent.say("waiting")
    await agent.wait_for_file(name)
    (agent.workspace / f"after-{name}").touch()


def say_process(agent):
    agent.say(str(os.getpid()))


def process_of(turn):
    return int(turn.finish().text)


def window(server, session):
    """Follows the session from its start, and asks for no runner."""
    other = Session(server, session.info)
    other.call("events/subscribe", after_seq=0)
    return other


def status(session):
    return session.call("session/read")["session"]["status"]


def customised(tmp_path, code):
    """The environment in which servers and their workers run `code` first."""
    env = plug_in(tmp_path / "customised")
    (tmp_path / "customised/sitecustomize.py").write_text(code)
    return env


def test_a_turn_outlives_a_killed_server_and_any_other_answers_it(start_server, left, workspace, user_home):
    def check_environment(agent):
        agent.say(str(agent.launch.env.get("MARK", "").endswith("5f1c9a")))

    server = start_server({"MARK": SECRET, "HOSTLER_LOG": "debug"})
    session = server.spawn(left(), detached=True)
    assert session.info["detached"] and session.info["status"] != "stopped"
    turns = [session.start(prompt) for prompt in (play(wait_for, "go"), play(ask_to_run), play(check_environment))]
    server.kill()
    (workspace / "go").touch()
    eventually((workspace / "after-go").exists, "the turn to go on with no server")

    other = window(start_server(), session)
    assert other.turn(turns[0].id).finish().text == "waiting"
    other.wait("approval_requested")
    assert status(other) == "waiting"
    assert other.turn(turns[1].id).finish("allow").text == "allow"
    assert other.turn(turns[2].id).finish().text == "True"
    assert [event["status"] for event in other.of("status_changed")].count("stopped") == 0

    worker = worker_of(session)
    assert os.getsid(worker.pid) != os.getsid(0) and worker.cwd() == "/"
    log = str(server.home / "sessions" / session.id / "worker.log")
    assert [os.path.realpath(f"/proc/{worker.pid}/fd/{number}") for number in range(3)] == [os.devnull, log, log]
    assert SECRET not in command_line(worker)
    assert [file for file in user_home.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()] == []
    other.call("session/stop")
    expect_gone([worker])


@pytest.mark.parametrize("end", ["hang-up", "end of input"])
def test_a_client_that_leaves_at_once_loses_no_prompt(start_server, left, workspace, tmp_path, end):
    """The client's whole process group ends, and its pipes close while the worker lives, as ssh needs."""
    server = start_server()
    session = server.spawn(left(), detached=True)
    session.call("session/stop")
    (tmp_path / "trio.py").write_text("raise SystemExit('imported from the current folder')")
    prompt = {"session_id": session.id, "input": as_input(play(wait_for, "go"))}
    requests = [("initialize", {}), ("turn/start", prompt)]
    lines = "".join(json.dumps({"jsonrpc": "2.0", "id": m, "method": m, "params": p}) + "\n" for m, p in requests)
    command, pipe = [sys.executable, "-m", "hostler", "serve", "--home", "home/.hostler"], subprocess.PIPE
    options = {"stdin": pipe, "stdout": pipe, "stderr": pipe, "text": True, "start_new_session": True}
    with subprocess.Popen(command, env=server.env, cwd=tmp_path, **options) as client:
        if end == "hang-up":
            print(lines, end="", file=client.stdin, flush=True)
            next(line for line in client.stdout if json.loads(line).get("id") == "turn/start")
            os.killpg(client.pid, signal.SIGHUP)
            worker_of(session).send_signal(signal.SIGHUP)
        assert client.communicate(None if end == "hang-up" else lines)[1] == ""
    (workspace / "go").touch()
    assert session.wait("turn_completed")["status"] == "completed"


def test_a_killed_worker_leaves_no_provider_and_the_next_runs_what_was_queued(server, left):
    async def start_a_daemon(agent):
        async with agent.spawn("sh", "-c", "(setsid sleep 300 &); echo up; sleep 300") as child:
            await child.receive_line()
            await ask_to_run(agent)

    session = server.spawn(left(), detached=True)
    before = given(session.run("first"))
    running, queued = session.start(play(start_a_daemon)), session.start("queued")
    running.wait("approval_requested")
    worker = worker_of(session)
    family = worker.children(recursive=True)
    assert len(family) >= 3
    worker.kill()
    expect_gone(family)
    assert running.end["status"] == "interrupted" and running.one("approval_resolved")["decision"] == "cancelled"
    assert given(queued.finish())["resume"] == before["id"]

    running = session.start(play(ask_to_run))
    running.wait("approval_requested")
    (worker := worker_of(session)).terminate()
    expect_gone([worker])
    assert running.end["status"] == "interrupted"
    assert status(session) == "stopped" and not workers(server.home)


def test_an_idle_worker_exits_for_good_but_not_while_it_waits_for_an_answer(start_server, left):
    server = start_server({"HOSTLER_IDLE_SECONDS": "0.01"})
    waiting, idle = (server.spawn(left(), detached=True) for _ in range(2))
    asking = waiting.start(play(ask_to_run))
    asking.wait("approval_requested")
    idle.run("hi")
    eventually(lambda: not workers(server.home, idle.id), "the idle worker to exit")
    last_seq = idle.call("session/read")["session"]["last_seq"]
    assert asking.finish("allow").text == "allow"
    eventually(lambda: not workers(server.home), "the other worker to exit")
    read = idle.call("session/read")["session"]
    assert (read["status"], read["last_seq"]) == ("stopped", last_seq)


def test_a_prompt_that_comes_as_the_worker_exits_runs_with_no_server(start_server, left, workspace):
    async def close_slowly(agent):
        try:
            await trio.sleep_forever()
        finally:
            (agent.workspace / "closing").touch()
            with trio.CancelScope(shield=True):
                await agent.wait_for_file("close")

    server = start_server({"HOSTLER_IDLE_SECONDS": "0.01"})
    opening = play(lambda agent: agent.tasks.start_soon(close_slowly, agent))
    session = server.spawn(left(opening=opening), detached=True)
    eventually((workspace / "closing").exists, "the idle worker to close its provider")
    session.start(play(write, {"ran": ""}))
    server.kill()
    (workspace / "close").touch()
    eventually((workspace / "ran").exists, "the prompt to run")


def test_update_moves_a_session_both_ways_after_its_running_turn(start_server, left, workspace):
    server = start_server()
    session = server.spawn(left())
    conversation = given(session.run("attached"))["id"]
    running = session.start(play(wait_for, "go"))
    running.wait("message_completed")
    assert session.call("session/update", patch={"detached": True})["session"]["detached"]
    queued = session.start(play(say_process))
    (workspace / "go").touch()
    running.finish()
    worker = worker_of(session)
    assert process_of(queued) == worker.pid

    assert "detached" not in session.call("session/update", patch={"detached": None})["session"]
    assert process_of(session.start(play(say_process))) == server.process.pid
    expect_gone([worker])

    session.call("session/update", patch={"detached": True})
    turn = session.start("the server is killed before the session has moved")
    worker_of(session)
    server.kill()
    server.start()
    turn = window(server, session).turn(turn.id)
    assert given(turn.finish())["resume"] == conversation


def test_servers_that_ask_at_once_get_one_worker_and_stop_or_delete_ends_one_that_starts(start_server, left):
    first, second = start_server(), start_server()
    session = first.spawn(left(), detached=True)
    worker = worker_of(session)
    session.call("session/stop")
    expect_gone([worker])
    assert status(session) == "stopped"

    prompt = {"session_id": session.id, "input": as_input(play(say_process))}
    requests = [(server, server.send("turn/start", **prompt)) for server in (first, second)]
    turns = [session.turn(server.result(request)["turn_id"]) for server, request in requests]
    assert [process_of(turn) for turn in turns] == [worker_of(session).pid] * 2

    fork = session.fork()
    worker = worker_of(fork)
    Session(second, fork.info).call("session/delete")
    expect_gone([worker])
    assert not (first.home / "sessions" / fork.id).exists()


def test_a_worker_that_cannot_start_fails_the_turn_with_the_reason(start_server, left, tmp_path):
    broken, starts = tmp_path / "broken", tmp_path / "starts"
    code = f"""
import os, sys
if "hostler.worker" in sys.orig_argv and os.path.exists({str(broken)!r}):
    print(file=open({str(starts)!r}, "a"), flush=True)
    print("No module named trio", file=sys.stderr, flush=True)
    os._exit(1)
"""
    broken.touch()
    server = start_server(customised(tmp_path, code))
    session = server.spawn(left(), detached=True)
    session.wait("status_changed", status="stopped")
    assert len(starts.read_text()) == 1
    message = session.run("hi", status="failed").end["error"]["message"]
    assert message.endswith(f"{server.home}/sessions/{session.id}/worker.log. No module named trio")
    assert status(session) == "stopped" and len(starts.read_text()) <= 5
    broken.unlink()
    session.run("mended")


@pytest.mark.slow
def test_the_apps_tools_and_saves_reach_a_worker(start_server, left, workspace):
    async def write_and_wait(agent):
        (agent.workspace / "made").touch()
        await ask_to_run(agent)

    server = start_server()
    session = server.spawn(left(), detached=True, tools=TOOLS)
    turn = session.start(play(write_and_wait))
    turn.wait("approval_requested")
    (workspace / "mine").touch()
    server.call("workspace/saved", paths=[str(workspace / "mine")])
    assert turn.finish("allow").end["changed_paths"] == ["made"]

    turn = session.start(CALL)
    session.call("tool/respond", call_id=turn.wait("tool_requested")["call_id"], output="late")
    assert "late" in turn.finish().text
    turn = session.start(CALL)
    turn.wait("tool_requested")
    server.restart()
    assert "no longer connected" in window(server, session).turn(turn.id).finish().text


def test_a_migration_waits_for_an_older_workers_turn_and_lets_no_other_begin(start_server, left, workspace, tmp_path):
    old = start_server()
    session = old.spawn(left(), detached=True)
    running, queued = session.start(play(wait_for, "go")), session.start(play(say_process))
    running.wait("message_completed")
    worker = worker_of(session)
    session.call("session/rename", title="Fix it")
    old.stop()

    new = start_server(newer := customised(tmp_path, NEWER_RELEASE))
    old.env |= newer  # For the checks at its close.
    message = new.error("session/list")["message"]
    assert "waits for the detached turns" in message and f"“Fix it” is working in process {worker.pid}" in message
    eventually(lambda: message in new.log, "the log to say so")

    (workspace / "go").touch()
    expect_gone([worker])  # No request is needed for the migration, and the worker leaves once it is done.
    session = window(new, session)
    assert session.turn(running.id).finish().text == "waiting" and not session.turn(queued.id).of("turn_started")
    session.resume()
    assert process_of(session.turn(queued.id)) == worker_of(session).pid


@pytest.mark.slow
def test_older_workers_go_on_when_the_newer_server_gives_up(start_server, left, workspace, tmp_path):
    old = start_server()
    asking, working = (old.spawn(left(), detached=True) for _ in range(2))
    asking.start(play(ask_to_run)).wait("approval_requested")
    running, queued = working.start(play(wait_for, "go")), working.start("queued")
    running.wait("message_completed")
    new = start_server(customised(tmp_path, NEWER_RELEASE))
    assert f"” waits for an answer in process {worker_of(asking).pid}" in new.error("agent/list")["message"]
    (workspace / "go").touch()
    running.finish()
    assert "is working" not in new.error("agent/list")["message"] and not queued.of("turn_started")
    new.stop()
    queued.finish()


def test_a_real_cli_finishes_its_turn_after_the_server_is_killed(start_server, user_home, workspace):
    with closing(ClaudeRig(user_home)) as rig:
        server = start_server(rig.env())
        rig.script([rig.run_command("touch made")], [Text("done")])
        session = server.spawn({"workspace": str(workspace), **rig.config()}, detached=True)
        turn = session.start("go")
        server.kill()
        session = window(start_server(), session)  # It could not even find the CLI.
        assert session.turn(turn.id).finish("allow").text == "done" and (workspace / "made").exists()
        worker = worker_of(session)
        family = [process for process in worker.children(recursive=True) if is_alive(process)]
        assert any("claude" in command_line(process) for process in family)
        worker.kill()
        expect_gone(family)


@pytest.mark.slow
def test_an_acp_editor_is_told_of_its_unused_mcp_servers_and_its_exit_leaves_the_turn(server, left, workspace):
    session = server.spawn(left(), detached=True)
    session.run("hi")
    docs = schema.HttpMcpServer(name="docs", url="http://127.0.0.1/mcp", headers=[])
    with closing(AcpClient(server.user_home, env=server.env)) as editor:
        editor.run(editor.agent.initialize(protocol_version=1))
        editor.run(editor.agent.load_session(cwd=str(workspace), session_id=session.id, mcp_servers=[docs]))
        assert "editor's MCP servers" in session.wait("notice", code="setting_ignored")["message"]
        editor.start(editor.prompting(session.id, play(wait_for, "go")))
        editor.wait(lambda: session.of("message_completed", text="waiting"))
    last_seq = session.last_seq
    (workspace / "go").touch()
    assert session.wait("turn_completed", after_seq=last_seq)["status"] == "completed"


@pytest.mark.slow
async def test_the_python_client_rides_out_a_killed_server_and_leaves_the_session_running(
    user_home, workspace, tmp_path
):
    async def wait_and_ask(agent):
        await wait_for(agent, "go")
        await ask_to_run(agent)

    home, said = user_home / ".hostler", []
    async with connect(env=clean_env(user_home) | plug_in(tmp_path / "plug-in"), restart_delays=[0]) as client:
        async with await client.spawn(provider="left", workspace=workspace, detached=True) as session:
            async for event in session.stream(play(wait_and_ask)):
                if event.type == "message_completed":
                    said.append(event.text)
                    if event.text == "waiting":
                        kill_server()
                        (workspace / "go").touch()
        assert said == ["waiting", "deny"]
        assert (await client.session_read(session_id=session.id)).session.status == "idle"
    assert len(workers(home, session.id)) == 1
