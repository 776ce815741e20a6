"""`hostler sessions` and its commands, `hostler usage`, and the disk use in `hostler doctor`."""

import argparse
import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hostler import protocol as p
from hostler.cli import parse
from hostler.cli.ages import past_time
from hostler.cli.disk_use import disk_use, format_size

from tests.support.puppet import emit, play, plug_in, transcripts, write

HOSTILE = "````\n# Heading <script>alert(1)</script> ![](http://example.invalid/a.png)\r\x1b[2J\u2028end"


def make_old(server, *sessions):
    with closing(sqlite3.connect(server.home / "hostler.db")) as database, database:
        rows = [[session.id] for session in sessions]
        database.executemany("UPDATE sessions SET used_at = '2020-01-01T00:00:00.000Z' WHERE session_id = ?", rows)


async def say_many(agent, times):
    for number in range(times):
        agent.emit(p.MessageCompleted(item_id=f"m{number}", text="needle"))


def test_a_session_is_found_read_and_exported(user, server, mock_config):
    session = server.spawn(mock_config(scenario="tour"))
    session.run("first line\nsecond line 数据库", "allow")
    session.call("session/switch", override={"provider_config": {"type": "mock", "scenario": "echo"}})
    session.run(HOSTILE)
    short = session.id[:8]
    user.run("sessions", "rename", short, "<b>`Bold`</b>", "\x1b[31m")

    found = user.run("sessions", "search", "数据").stdout.splitlines()
    assert found[0].startswith(short) and found[0].endswith("<b>`Bold`</b> \\x1b[31m")
    seq, snippet = found[1].split(maxsplit=1)
    assert snippet == "first line second line 数据库"
    assert "No session has" in user.fails("sessions", "search", "--", "--nothing")

    shown = user.run("sessions", "show", short, "--from", seq)
    assert "> first line\n> second line 数据库\n" in shown.stdout and "$ pytest -q\n" in shown.stdout
    assert not shown.stderr and "\x1b" not in shown.stdout

    markdown = user.run("sessions", "export", short).stdout
    assert markdown.startswith("# `` <b>`Bold`</b> \\x1b[31m ``\n")
    spelled = HOSTILE.replace("\r", "\\r").replace("\x1b", "\\x1b")
    assert f"\n`````\n{spelled}\n`````\n" in markdown and f"\n`````\necho: {spelled}\n`````\n" in markdown
    assert markdown.count("<script>") == 2 and "### Command\n\n```\npytest -q\n```" in markdown

    head, *events = map(json.loads, user.run("sessions", "export", short, "--format", "jsonl").stdout.splitlines())
    assert head["session"]["session_id"] == session.id
    assert events == session.journal()[: head["session"]["last_seq"]]


def test_the_list_is_by_last_use_and_deleting_spares_what_runs(user, server, mock_config):
    waiting = server.spawn(mock_config(scenario="approval"))
    old, idle, recent = (server.spawn(mock_config()) for _ in range(3))
    for session in old, recent:
        session.run("hi")
        session.call("session/stop")
    waiting.start("ask").wait("approval_requested")
    listed = user.run("sessions")
    assert [line[:8] for line in listed.stdout.splitlines()[1:]] == [one.id[:8] for one in (waiting, recent, old, idle)]
    assert " waiting " in listed.stdout and f"{waiting.id[:8]} waits for an answer" in listed.stderr

    make_old(server, waiting, old, idle)
    dry = user.run("sessions", "prune", "--older-than", "30d", "--dry-run")
    assert [line[:8] for line in dry.stdout.splitlines()] == [old.id[:8]] and dry.stderr.count("It is running") == 2
    assert "is in a turn" in user.fails("sessions", "rm", recent.id, waiting.id)
    assert len(server.call("session/list")["sessions"]) == 4
    assert [one["session_id"] for one in user.json("sessions", "prune", "--older-than", "30d")] == [old.id]
    user.run("sessions", "rm", recent.id[:4].upper(), recent.id, idle.id)
    assert [one["session_id"] for one in server.call("session/list")["sessions"]] == [waiting.id]


def test_what_is_used_while_the_question_waits_is_not_deleted(user, server, mock_config):
    used, unused = server.spawn(mock_config()), server.spawn(mock_config())
    asking = server.spawn(mock_config(scenario="approval"))
    for session in used, unused:
        session.call("session/stop")
    make_old(server, used, unused)
    prune = user.terminal("sessions", "prune", "--older-than", "30d")
    remove = user.terminal("sessions", "rm", "--discard", asking.id)
    prune.sees("Delete 2 sessions for good? [y/N]")
    remove.sees("Delete 1 session for good, with any work that is not applied? [y/N]")
    used.run("still needed")
    used.call("session/stop")
    asking.start("ask").wait("approval_requested")

    prune.enter("y", at="[y/N]")
    assert prune.exit_code() == 0 and f"Kept {used.id[:8]}" in prune.text and "Deleted 1 session." in prune.text
    remove.enter("y", at="[y/N]")
    assert remove.exit_code() == 1 and "is in a turn" in remove.text
    left = {one["session_id"]: one["status"] for one in server.call("session/list")["sessions"]}
    assert left == {used.id: "stopped", asking.id: "waiting"}


@pytest.mark.slow
def test_a_search_stops_at_its_limit_unless_told_to_go_on(user, start_server, workspace, tmp_path):
    server = start_server(plug_in(tmp_path / "plug-ins"))
    server.spawn({"workspace": str(workspace), "provider": "left"}).run(play(say_many, 1030))
    cut = user.run("sessions", "search", "needle", "--json")
    assert len(json.loads(cut.stdout)) == 1000 and "--no-limit" in cut.stderr
    whole = user.run("sessions", "search", "needle", "--no-limit")
    assert whole.stdout.endswith("and 1,027 more\n") and not whole.stderr


def test_all_lists_what_no_session_has_and_an_adopted_past_is_found(user, start_server, workspace, tmp_path):
    user.env |= (env := plug_in(tmp_path / "plug-ins"))
    transcripts(user.env).mkdir()
    for name in "oats", "hay":
        rows = [
            {"text": "Feed the mare.", "time": 1e9},
            {"type": "message_completed", "item_id": "m", "text": f"Fresh {name}."},
        ]
        saved = {"title": "Feeding", "workspace": str(workspace), "rows": rows}
        (transcripts(user.env) / f"ses_{name}.json").write_text(json.dumps(saved))
    server = start_server(env)
    adopted = server.spawn({"workspace": str(workspace), "provider": "left"}, provider_session_id="ses_oats")
    own, others = user.run("sessions", "--all").stdout.split("\n\n")
    assert [line.split()[0] for line in own.splitlines()[1:]] == [adopted.id[:8]]
    assert [line.split()[0] for line in others.splitlines()[1:]] == ["ses_hay"]
    matches = server.call("session/search", query="fresh")["matches"]
    assert [(match["session_id"], match["snippet"]) for match in matches] == [(adopted.id, "Fresh oats.")]


@pytest.mark.slow
def test_work_that_is_not_applied_goes_only_with_discard(user, start_server, workspace, tmp_path):
    user.env |= (env := plug_in(tmp_path / "plug-ins"))
    server = start_server(env)
    busy, clean = (server.spawn({"workspace": str(workspace), "provider": "left"}, worktree=True) for _ in range(2))
    busy.run(play(write, {"work.txt": "hours of it\n"}))
    for session in busy, clean:
        session.call("session/stop")
    make_old(server, busy, clean)
    pruned = user.run("sessions", "prune", "--older-than", "1w")
    assert pruned.stdout.startswith(clean.id[:8]) and f"Kept {busy.id[:8]}" in pruned.stderr
    assert "--discard" in user.fails("sessions", "rm", busy.id)
    assert [change["path"] for change in busy.call("session/diff")["changes"]] == ["work.txt"]
    user.run("sessions", "rm", "--discard", busy.id)
    assert server.call("session/list") == {"sessions": []}


def test_usage_is_summed_as_asked_and_doctor_shows_the_disk(user, start_server, workspace, tmp_path):
    server = start_server(plug_in(tmp_path / "plug-ins"))
    for provider, cost in ("left", 0.25), ("left", 0.5), ("right", None):
        usage = p.Usage(input_tokens=1000, cached_input_tokens=10, output_tokens=1, cost_usd=cost)
        server.spawn({"workspace": str(workspace), "provider": provider}).run(play(emit, usage))
    done = user.run("usage", "--by", "provider", "--since", "1d")
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["PROVIDER", "TURNS", "INPUT", "CACHED", "OUTPUT", "COST"],
        ["left", "2", "2,000", "20", "2", "$0.750"],
        ["right", "1", "1,000", "10", "1", "-"],
        ["Total", "3", "3,000", "30", "3", "$0.750"],
    ]
    assert "no cost was reported, on right" in done.stderr
    disk = user.run("doctor").stdout.partition("\nDisk: ")[2]
    assert "hostler.db\n" in disk and "1.0 MB  reserve\n" in disk


def test_disk_use_counts_a_file_once_and_follows_no_symlink(tmp_path):
    home = tmp_path / "home"
    (home / "state/deep").mkdir(parents=True)
    for name in "home/state/deep/file", "home/hostler.db", "home/hostler.db-wal", "outside":
        (tmp_path / name).write_bytes(os.urandom(1_000_000))
    os.link(home / "state/deep/file", home / "state/link")
    (home / "state/up").symlink_to(tmp_path)
    assert {name: round(size / 1e6) for name, size in disk_use(home).items()} == {"hostler.db": 2, "state": 1}
    assert disk_use(tmp_path / "missing") == {}
    assert list(map(format_size, (0, 999_999, 1_500_000_000))) == ["0.0 kB", "1.0 MB", "1.5 GB"]


def test_an_age_needs_its_unit():
    assert abs(datetime.now(UTC) - datetime.fromisoformat(past_time(" 2W")) - timedelta(weeks=2)) < timedelta(hours=1)
    assert datetime.fromisoformat(past_time("2026-01-31")) == datetime(2026, 1, 31).astimezone()
    for bad in "30", "-1d", "1m", "", "2026-13-01", "20260131":
        with pytest.raises(argparse.ArgumentTypeError):
            past_time(bad)


def test_options_count_on_either_side_of_the_commands_name():
    before = parse(["sessions", "--home", "/h", "-a", "one", "--json", "prune", "--older-than", "1d"])
    after = parse(["sessions", "prune", "--older-than", "1d", "--home", "/h", "-a", "one", "--json"])
    assert (before.home, before.agent, before.json) == (after.home, after.agent, after.json) == ("/h", "one", True)
    assert parse(["sessions", "search", "a", "--json", "b"]).words == ["a", "b"]
