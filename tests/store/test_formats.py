"""A home that any release has written opens whole, and goes on working."""

import json
import sqlite3
from contextlib import closing

import pytest
from hostler.schema import json_schema
from hostler.store import Store
from hostler.store.format import MIGRATIONS
from hostler.testing import Server, Session

from tests.store.homes import DATABASE, FORMATS, unpack
from tests.support.puppet import given, plug_in

ADVICE = "Add a migration, and run `python -m tests.store.write_fixture`."


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def root(request, tmp_path):
    archive = FORMATS / f"{request.param}.zip"
    assert archive.exists(), ADVICE
    unpack(archive, tmp_path / "root")
    return tmp_path / "root"


@pytest.fixture
def facts(root):
    return json.loads((root / "facts.json").read_text())


@pytest.fixture
def server(root, tmp_path):
    with Server(root / "home", plug_in(tmp_path / "plug-ins")) as server:
        yield server


def as_much_as(old, new):
    """`new` without the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_much_as(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_much_as, old, new))
    return new


def test_it_opens_whole(server, facts):
    for method, params, old in facts["answers"]:
        new = server.call(method, **params)
        assert as_much_as(old, new) == old, method
    journal = server.journal(facts["crashed"]["session_id"])
    assert as_much_as(facts["seen"], journal[: len(facts["seen"])]) == facts["seen"]


def test_it_goes_on_working(server, facts, root):
    tour, switched, fork, crashed = (Session(server, facts[name]) for name in ("tour", "switched", "fork", "crashed"))
    crashed.resume()
    assert crashed.turn(facts["running_turn"]).finish(status="interrupted").text == "half"
    assert given(crashed.turn(facts["queued_turn"]).finish())["text"] == "queued"

    assert sorted(switched.call("turn/revert", turn_id=facts["edit_turn"])["paths"]) == ["new.txt", "note.txt"]
    assert {file.name: file.read_text() for file in (root / "work").iterdir()} == {"note.txt": "before\n"}

    assert switched.start("to the left", idempotency_key="key").id == facts["keyed_turn"]
    right = given(switched.run("more"))
    assert (right["resume"], right["model"]) == (facts["continuations"]["right"], "big")
    switched.call("session/switch")
    left = given(switched.run("back"))
    assert left["resume"] == facts["continuations"]["left"]
    missed = [line for line in left["preamble"].splitlines() if line.startswith("User: ")]
    assert missed == ["User: to the right", "User: more"]
    assert list(given(fork.run("forked"))["fork"].values()) == [facts["continuations"]["left"], "to the left"]

    made = next(entry["event"] for entry in tour.journal() if entry["event"]["type"] == "file")
    assert tour.call("file/read", path=made["path"])["media_type"] == "image/png"
    assert not tour.run("allowed for the session").of("approval_requested")
    assert server.call("config/import", path=str(root / "wardian.json"))["agents"] == []


def test_it_can_be_searched_and_summed(server, facts):
    matches = server.call("session/search", query="SHOW 😀")["matches"]
    assert [(match["session_id"], match["snippet"]) for match in matches] == [
        (facts["tour"]["session_id"], "Show me 😀 note.txt")
    ]
    assert {"mock", "left", "right"} == {total["provider"] for total in server.call("usage/read")["totals"]}


def test_it_ends_up_like_a_new_store(root, tmp_path):
    def layout(home):
        with closing(Store(home).database) as database:
            return sorted(tuple(row) for row in database.read("SELECT name, sql FROM sqlite_schema"))

    assert layout(root / "home/.hostler") == layout(tmp_path / "new"), ADVICE


def test_the_newest_holds_every_type_of_event(tmp_path):
    unpack(FORMATS / f"{len(MIGRATIONS)}.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        stored = {type for (type,) in database.execute("SELECT type FROM events")}
    definitions = json_schema()["$defs"]
    events = [definitions[event["$ref"].rpartition("/")[2]] for event in definitions["Event"]["oneOf"]]
    assert stored == {event["properties"]["type"]["const"] for event in events}
