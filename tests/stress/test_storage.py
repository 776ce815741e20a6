"""A store that fails, before a turn and in the middle of one. Service must return in the same process."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.testing import RpcError, Server, eventually
from hostler.testing.promises import open_turns

from tests.stress.probes import MIB, check_integrity, piped, sql, text
from tests.support.puppet import ask_to_run, given, play
from tests.support.sizes import SEED, sized


async def stream(agent):
    agent.emit(p.ToolStarted(item_id="t", kind="command", title="make"))
    while True:
        agent.emit(p.ToolOutput(item_id="t", text="." * 100), p.Notice(code="tick", message="." * 20_000))
        await trio.sleep(0.02)


async def ask_and_write(agent):
    await agent.host.ask(sdk.Ask("command", "Run?"))
    (agent.workspace / "new").write_text("x")


async def wait_for_go(agent):
    agent.say("waiting")
    await agent.wait_for_file("go")


def says(error, advice):
    assert error["data"] == {"type": "storage"} and advice in error["message"], error


def refused(server, method, **params):
    """The error of a call, or None."""
    try:
        server.call(method, **params)
    except RpcError as refusal:
        return refusal.error
    return None


def in_a_turn(session):
    """A turn that writes without end, and one queued behind it."""
    turn = session.start(play(stream))
    turn.wait("notice", code="tick")
    return turn, session.start("queued")


def both_fail(turns, advice):
    for turn in turns:
        assert advice in turn.finish(status="failed").end["error"]["message"]
    assert turns[0].one("tool_completed")["status"] == "interrupted" and not turns[1].of("turn_started")


def serves_again(session):
    assert given(session.run("again"))["text"] == "again"
    assert not open_turns(session.journal()) and "Traceback" not in session.server.log


def launched_by(*launcher):
    return type("Launched", (Server,), {"launcher": launcher})


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        yield
    finally:
        process.send_signal(signal.SIGCONT)


class Disk:
    """A small tmpfs for the home, which only processes in its mount namespace see."""

    def __init__(self, pid, home, flags):
        self.root = Path(f"/proc/{pid}/root{home}")
        self.server_class = launched_by("nsenter", f"--target={pid}", "--preserve-credentials", "--mount", *flags)

    @contextmanager
    def full(self, server):
        """The server is paused meanwhile, or the filler could also take the reserve that a full disk makes it free."""
        with paused(server.process):
            with suppress(OSError), (self.root / "filler").open("wb", buffering=0) as filler:
                while True:
                    filler.write(bytes(MIB))
            assert shutil.disk_usage(self.root).free < MIB
        try:
            yield
        finally:
            (self.root / "filler").unlink()


@pytest.fixture
def disk(user_home):
    (home := user_home / ".hostler").mkdir()
    script = 'mount -t tmpfs -o size=16m,mode=700 small "$0" && echo mounted && exec cat'
    for as_root in ([], ["--map-root-user"]) if shutil.which("unshare") else ():
        command, pipe = ["unshare", *as_root, "--mount", "sh", "-c", script, home], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as holder:
            if holder.stdout.readline():
                yield Disk(holder.pid, home, ["--user"] if as_root else [])
                return
    pytest.skip("This system gives no mount namespace. The tests with a limit on file size stand in.")


@pytest.fixture
def on_disk(disk, user_home, puppets):
    with disk.server_class(user_home, puppets) as server:
        yield server


def test_a_disk_that_is_full_from_the_start(disk, on_disk, left):
    with disk.full(on_disk):
        for method in ("session/spawn", "agent/create"):
            says(on_disk.error(method, config=left), "space")
    assert on_disk.call("agent/list")["agents"] == on_disk.call("session/list")["sessions"] == []
    serves_again(on_disk.spawn(left))


def test_on_a_full_disk_each_prompt_is_refused_or_ends(disk, on_disk, left):
    session = on_disk.spawn(left)
    before = given(session.run("before"))
    with disk.full(on_disk):
        while not (error := refused(on_disk, "turn/start", session_id=session.id, input=text("x" * 5000))):
            eventually(lambda: len(session.of("user_message")) > 1 and not open_turns(session.entries), "its end")
        says(error, "space")
    serves_again(session)
    assert given(session.run("the same conversation"))["id"] == before["id"]


def test_a_disk_that_fills_in_a_turn_ends_it_at_once_and_says_why(disk, on_disk, left):
    session = on_disk.spawn(left)
    for _ in range(2):
        turns = in_a_turn(session)
        with disk.full(on_disk):
            both_fail(turns, "Free some disk space")
            assert session.call("session/read")["session"]["status"] == "stopped"
            says(session.error("turn/start", input=text("refused")), "Free some disk space")
        serves_again(session)


def test_a_session_can_be_deleted_from_a_full_disk(disk, on_disk, left):
    session = on_disk.spawn(left)
    turns = in_a_turn(session)
    with disk.full(on_disk):
        both_fail(turns, "space")
        session.call("session/delete")
        assert on_disk.call("session/list")["sessions"] == []


@contextmanager
def no_file_can_grow(server):
    """Worse than a full disk, since deleting a file does not help."""
    if sys.platform != "linux":
        pytest.skip("Only Linux can limit a process that is running.")
    _, most = limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, most))
    try:
        yield "space"
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)


@contextmanager
def newer_release(server):
    ((version,),) = sql(server.home, "PRAGMA user_version")
    sql(server.home, f"PRAGMA user_version = {version + 1}")
    try:
        before = dump(server.home)
        yield "Upgrade hostler"
        assert dump(server.home) == before
    finally:
        sql(server.home, f"PRAGMA user_version = {version}")


def dump(home):
    with closing(sqlite3.connect(home / "hostler.db", timeout=60)) as database:
        return list(database.iterdump())


@pytest.mark.parametrize("fault", [no_file_can_grow, newer_release])
def test_a_store_that_cannot_be_written_refuses_prompts_and_ends_the_turn_when_it_can(server, left, fault):
    session = server.spawn(left)
    session.run("before")
    with fault(server) as advice:
        says(session.error("turn/start", input=text("refused")), advice)
        says(server.error("session/spawn", config=left), advice)
    session.call("session/stop")  # The idle runner may have met the fault too, and be about to fail.
    turns = in_a_turn(session)
    failures = server.log.count("The runner of")
    with fault(server) as advice:
        eventually(lambda: server.log.count("The runner of") > failures, "the runner to fail")
        says(session.error("turn/start", input=text("refused")), advice)
    # A prompt that comes before the failure has been written down does not share in it.
    after = session.start("after")
    both_fail(turns, advice)
    after.finish()
    assert text("refused") not in [event["input"] for event in session.of("user_message")]
    serves_again(session)
    check_integrity(server.home)


@pytest.fixture
def unprivileged(user_home, puppets):
    """A server that permissions bind, even where the tests run as root."""
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    with launched_by(*drop)(user_home, puppets) as server:
        yield server


@contextmanager
def read_only(*paths):
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            with suppress(FileNotFoundError):
                path.chmod(mode)


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.name != "hostler.db-shm"}


def test_a_home_that_cannot_be_made(unprivileged, user_home, left):
    with read_only(user_home):
        says(unprivileged.error("session/spawn", config=left), "writable")
        says(unprivileged.error("agent/create", config=left), "writable")
    serves_again(unprivileged.spawn(left))


@pytest.mark.parametrize("pattern", ["**/*", "hostler.db", "runners.lock"])
def test_a_read_only_home(unprivileged, left, pattern):
    server = unprivileged
    session = server.spawn(left)
    session.run("before")
    server.restart()
    before = (server.home / "hostler.db").read_bytes()
    with read_only(*server.home.glob(pattern), *[server.home] * (pattern == "**/*")):
        says(session.error("turn/start", input=text("refused")), "writable")
        says(session.error("session/resume"), "writable")
        assert (server.home / "hostler.db").read_bytes() == before
    serves_again(session)
    assert [event["input"] for event in session.of("user_message")] == [text("before"), text("again")]


def test_a_home_that_becomes_read_only_in_a_turn(unprivileged, left, workspace):
    """Files that are open stay writable, so the turn ends well. What needs a new file says what to do."""
    server = unprivileged
    session = server.spawn(left)
    turn = session.start(play(ask_and_write))
    turn.wait("approval_requested")
    with read_only(server.home, *server.home.rglob("*")):
        assert turn.finish("allow").of("notice", code="snapshot_skipped")
        says(server.error("agent/create", config=left), "writable")
        says(server.error("agent/clone", agent_id=session.agent_id), "writable")
        says(server.error("session/spawn", config=left | {"name": "another"}), "writable")
        session.call("session/switch", override={"provider": "right"})
        assert "writable" in session.run("needs a folder", status="failed").end["error"]["message"]
    serves_again(session)


def damage(home, start, data):
    """In place, as a failing disk would, and under any server that has the file open."""
    with (home / "hostler.db").open("r+b") as file:
        file.seek(start)
        file.write(data)


@pytest.mark.parametrize("how", ["header", "tables", "cut short", "newer"])
def test_a_store_that_cannot_be_read_is_left_as_it_is(server, left, how):
    session = server.spawn(left)
    session.run("before")
    server.restart()
    file = server.home / "hostler.db"
    backup = file.read_bytes()
    {
        "header": lambda: damage(server.home, 0, b"not a database " * 10),
        "tables": lambda: damage(server.home, 4096, b"\xff" * (len(backup) - 4096)),
        "cut short": lambda: os.truncate(file, len(backup) // 2 + 100),
        "newer": lambda: sql(server.home, "PRAGMA user_version = 1000"),
    }[how]()
    before, advice = contents(server.home), "Upgrade hostler" if how == "newer" else "Restore it from a backup"
    says(server.error("session/list"), advice)
    says(server.error("session/spawn", config=left), advice)
    says(session.error("turn/start", input=text("refused")), advice)
    assert contents(server.home) == before
    file.write_bytes(backup)
    serves_again(session)


def test_a_store_that_is_damaged_in_a_turn_and_restored(server, left, workspace):
    session = server.spawn(left)
    turn = session.start(play(wait_for_go))
    turn.wait("message_completed")
    with damaged_in_use(server) as backup:
        says(session.error("turn/interrupt"), "Restore")
        (workspace / "go").touch()
        eventually(lambda: "The runner of" in server.log, "the runner to fail")
        damage(server.home, 0, backup)
    assert "damaged" in turn.wait("turn_completed", status="failed")["error"]["message"]
    serves_again(session)


@contextmanager
def damaged_in_use(server):
    """Yields a backup. The log is emptied first, which also makes the server forget the pages that it has read."""
    eventually(lambda: sql(server.home, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)])
    backup = (server.home / "hostler.db").read_bytes()
    damage(server.home, 0, b"\xff" * len(backup))
    eventually(lambda: refused(server, "agent/list"), "the damage to show")
    yield backup


def test_a_damaged_store_that_is_moved_aside_leaves_nothing_in_the_new_one(start_server, left):
    server = start_server(watch=True)
    old = server.spawn(left)
    for _ in range(3):
        old.run("in the old store")
    old.wait("status_changed", after_seq=old.last_seq - 1, status="idle")
    seen = old.entries
    with damaged_in_use(server):
        (server.home / "hostler.db").rename(server.home / "damaged.db")
    new = server.spawn(left)
    server.wait(lambda: [n for n in server.notifications if n["params"].get("session", {}).get("session_id") == new.id])
    for _ in range(5):
        serves_again(new)
    assert old.entries == seen and old.error("session/read")["data"]["type"] == "not_found"


def test_damage_to_any_page_is_a_storage_error_and_never_a_crash(user_home, mock_config, record_property):
    with Server(user_home) as server:
        session = server.spawn(mock_config(scenario="tour"))
        turn = session.run("a long prompt " * 1000, "allow_session")
        session.start("left queued")
        server.kill()
        sql(server.home, "PRAGMA wal_checkpoint(TRUNCATE)")
        sound = (server.home / "hostler.db").read_bytes()
    snapshots = shutil.copytree(server.home / "snapshots", user_home / "snapshots")
    rng, pages, errors = random.Random(SEED), range(0, len(sound), 4096), 0
    calls = [(name, {}) for name in ("session/list", "agent/list", "config/export")]
    calls += [(name, {"session_id": session.id}) for name in ("session/read", "events/read", "session/fork")]
    calls += [("turn/diff", {"session_id": session.id, "turn_id": turn.id})]
    calls += [(name, {"session_id": session.id}) for name in ("session/resume", "session/rename", "session/delete")]
    cases = [(page, junk) for page in pages for junk in (bytes(4096), rng.randbytes(4096), bytes(300))]
    for page, junk in rng.sample(cases, sized(3, len(cases))):
        for file in server.home.glob("hostler.db*"):
            file.unlink()
        (server.home / "hostler.db").write_bytes(sound)
        shutil.copytree(snapshots, server.home / "snapshots", dirs_exist_ok=True)  # The last case deleted the session.
        damage(server.home, page + 4096 - len(junk), junk)
        with piped(user_home, watch=True) as pipe:
            for method, params in calls:
                if error := pipe.ask(method, **params).get("error"):
                    assert error.get("data", {}).get("type") in ("storage", "not_found"), (page, method, error)
                    errors += 1
    record_property("damaged_stores", sized(3, len(cases)))
    record_property("errors", errors)


@pytest.mark.parametrize("table, column", [("events", "body"), ("agents", "config")])
def test_a_value_that_sqlite_cannot_tell_is_damaged(server, left, table, column):
    session = server.spawn(left)
    session.start(play(ask_to_run)).wait("approval_requested")
    server.kill()
    sql(server.home, "PRAGMA wal_checkpoint(TRUNCATE)")
    backup = (server.home / "hostler.db").read_bytes()
    sql(server.home, f"UPDATE {table} SET {column} = substr({column}, 1, 5)")
    server.start()
    says(session.error("session/fork"), "Restore it from a backup")
    server.restart()
    (server.home / "hostler.db").write_bytes(backup)
    serves_again(session)
