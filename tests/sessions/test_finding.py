"""`session/search`, `session/list` by last use and `usage/read`, on real servers."""

import sqlite3
from contextlib import closing

from hostler import protocol as p
from hostler import sdk
from hostler.testing.waiting import eventually

from tests.support.puppet import play

KEY = "sk-test-Hq72kkvvmmxx9041"
CONFIG_KEY = "tok-Wd55ppzzrrnn3318"


def found(server, query, **filters):
    return [
        (match["session_id"], match["seq"])
        for match in server.call("session/search", query=query, **filters)["matches"]
    ]


def is_indexed(server):
    with closing(sqlite3.connect(server.home / "hostler.db")) as database:
        return not database.execute("SELECT 1 FROM search_progress WHERE pending").fetchone()


def test_a_search_in_another_window_has_forks_and_filters_but_no_secret_and_nothing_deleted(
    start_server, mock_config, workspace, tmp_path
):
    server, other = start_server({"SERVICE_TOKEN": KEY}), start_server()
    first = server.spawn(mock_config() | {"env": {"MY_SECRET": CONFIG_KEY}})
    first.run("hello")
    first.run(f"qqzebra {KEY} {CONFIG_KEY}")
    fork = first.fork()
    elsewhere = server.spawn(mock_config() | {"workspace": str(tmp_path)})
    elsewhere.run("hello qqokapi")
    eventually(lambda: is_indexed(server), "the index to catch up with no search")

    def places(session):
        kinds = ("user_message", "message_completed")
        entries = [one for one in session.journal() if one["event"]["type"] in kinds and "qqzebra" in str(one["event"])]
        return [(session.id, entry["seq"]) for entry in reversed(entries)]

    assert found(other, "QQZEBRA") == places(fork) + places(first) and len(places(fork)) == 2
    assert found(other, KEY) == found(other, "hq72") == found(other, CONFIG_KEY) == []
    snippets = {match["snippet"] for match in other.call("session/search", query="qqzebra")["matches"]}
    assert snippets == {"qqzebra [redacted] [redacted]", "echo: qqzebra [redacted] [redacted]"}

    (tmp_path / "link").symlink_to(workspace)
    assert {id for id, _ in found(other, "hello", workspace=str(tmp_path / "link"))} == {first.id, fork.id}
    assert {id for id, _ in found(other, "hello", agent_id=elsewhere.info["agent_id"])} == {elsewhere.id}
    for bad in {"agent_id": "nobody"}, {"cursor": "x"}, {"cursor": "9" * 19}:
        assert other.error("session/search", query="hello", **bad)["data"]["type"] == "not_found"
    assert other.error("session/search", query="x" * 1001)["code"] == -32602
    assert found(other, "\ud800") == []

    first.call("session/delete")
    elsewhere.call("session/delete")
    assert found(other, "qqzebra") == places(fork) and found(other, KEY) == found(other, "qqokapi") == []
    assert not any(b"okapi" in file.read_bytes() for file in server.home.glob("hostler.db*"))


def test_the_order_of_last_use_holds_across_pages_and_a_restart(server, mock_config):
    def listed():
        ids, cursor = [], {}
        while True:
            page = server.call("session/list", by_last_use=True, limit=2, **cursor)
            ids += [session["session_id"] for session in page["sessions"]]
            if "next_cursor" not in page:
                return ids
            cursor = {"cursor": page["next_cursor"]}

    a, b, c = (server.spawn(mock_config()) for _ in range(3))
    b.run("hi")
    a.run("hi")
    c.call("session/rename", title="A rename is no use")
    assert listed() == [a.id, b.id, c.id]
    server.restart()
    c.resume()
    assert listed() == [a.id, b.id, c.id]
    by_creation = server.call("session/list", limit=1)["next_cursor"]
    assert server.error("session/list", by_last_use=True, cursor=by_creation)["data"]["type"] == "not_found"


def spend(agent, tokens, fails_on=()):
    if agent.launch.config.type in fails_on:
        raise sdk.ProviderError("rate_limit", "Out.")
    agent.emit(p.Usage(input_tokens=tokens))


def test_usage_counts_a_forks_turns_once_and_under_the_provider_that_ran_them(server, left):
    def totals():
        totals = server.call("usage/read")["totals"]
        sums = {
            name: [one for one in totals if one["provider"] == name] for name in ("left", "right")
        }  # A day may end meanwhile.
        return {
            name: (sum(t["turns"] for t in ts), sum(t["usage"]["input_tokens"] for t in ts))
            for name, ts in sums.items()
        }

    session = server.spawn(left() | {"fallbacks": [{"provider": "right"}]})
    session.run(play(spend, 1))
    session.start(play(spend, 0, ["left", "right"])).finish(status="failed")
    session.run(play(spend, 10, ["left"]))
    fork = session.fork(override={"provider": "right"})
    fork.run(play(spend, 100))
    assert totals() == {"left": (1, 1), "right": (3, 110)}
    session.call("session/delete")
    assert totals() == {"left": (1, 1), "right": (3, 110)}
    assert server.call("usage/read", since="2999-01-01T00:00:00Z") == {"totals": []}
    assert "a time such as" in str(server.error("usage/read", since="yesterday"))
