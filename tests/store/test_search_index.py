"""The index keeps up with the journals, and forgets what is deleted or masked."""

import sqlite3
from contextlib import closing

import pytest
import trio
from hostler import protocol as p
from hostler.history.indexer import Indexer
from hostler.launch.secrets import Secrets
from hostler.sdk import background
from hostler.store.format import SEARCH_SHARDS

from tests.store.searching import Home, answer, prompt


@pytest.fixture
def home(tmp_path):
    with closing(Home(tmp_path)) as home:
        yield home


async def places(home, query):
    return [(match.session_id, match.seq) for match in await home.search(query)]


async def test_titles_prompts_answers_commands_and_paths_are_found_and_nothing_else(home):
    attached = p.FileInput(path="word/attached.py", text="buffer")
    session = await home.add(
        prompt("a word"),
        p.UserMessage(input=[attached, p.ImageInput(media_type="image/png", data="word")]),
        answer("WORD"),
        p.ToolStarted(item_id="a", kind="command", title="grep word"),
        p.ToolStarted(item_id="b", kind="command", title="Look", input={"command": "grep word"}),
        p.ToolStarted(item_id="c", kind="edit", title="Edit", paths=["src/word.py"]),
        p.FileMade(path="/out/word.png"),
        p.MessageDelta(item_id="m", text="word"),
        p.ReasoningCompleted(item_id="r", text="word"),
        p.ToolCompleted(item_id="a", status="completed", output="word"),
        p.TurnCompleted(status="completed", changed_paths=["word.txt"]),
        title="The word",
    )
    assert await places(home, "word") == [(session.session_id, seq) for seq in (0, 11, 7, 6, 5, 4, 3, 2, 1)]
    assert await places(home, "buffer") == await places(home, "text") == []


async def test_a_search_follows_new_events_and_titles(home):
    session = await home.add(prompt("first"), title="old name")
    assert await places(home, "old") == [(session.session_id, 0)]
    await home.turn(session, answer("second"))
    async with home.store.transaction():
        home.store.sessions.update(session, title="new name")
    assert await places(home, "second") == [(session.session_id, 2)]
    assert await places(home, "old") == []
    assert await places(home, "new") == await places(home, "name") == [(session.session_id, 0)]


async def test_pages_hold_each_match_once_whatever_the_index_lets_through(home):
    events = [answer("a/b" if number % 20 == 0 else "b/a") for number in range(1100)]
    sessions = [await home.add(*events), await home.add(*events)]
    expected = [(session.session_id, seq) for session in sessions for seq in range(1, 1101, 20)]
    assert await places(home, "a/b") == expected[::-1]


async def test_a_backlog_is_indexed_in_steps_between_which_others_write(home):
    deltas = [p.MessageDelta(item_id="m", text="x")] * 4500
    long = await home.add(*deltas, *[answer("filler " * 3000)] * 10, answer("needle"))
    short = [await home.add(answer("needle")) for _ in range(40)]
    seen = set()

    async def write():
        while True:
            async with home.store.transaction():
                seen.add(home.store.database.read("SELECT sum(through) FROM search_progress")[0][0])
            await trio.lowlevel.checkpoint()

    async with background() as tasks:
        tasks.start_soon(write)
        found = await places(home, "needle")
    assert found == [*((session.session_id, 1) for session in reversed(short)), (long.session_id, 4511)]
    assert len(seen) >= 6


async def test_a_search_ends_while_many_sessions_stream(home):
    streaming = [await home.add(prompt("go")) for _ in range(40)]
    last = await home.add(prompt("needle"))

    async def stream():
        while True:
            async with home.store.transaction():
                for session in streaming:
                    home.store.record(session, None, p.MessageDelta(item_id="m", text="x"))
            await trio.lowlevel.checkpoint()

    async with background() as tasks:
        tasks.start_soon(stream)
        assert await places(home, "needle") == [(last.session_id, 1)]


async def test_two_servers_index_and_search_while_one_deletes(home, tmp_path):
    sessions = [await home.add(answer("needle"), answer("filler " * 3000)) for _ in range(3 * SEARCH_SHARDS)]
    doomed, kept = sessions[:SEARCH_SHARDS], {session.session_id for session in sessions[SEARCH_SHARDS:]}

    async def keep_searching(server):
        for _ in range(4):
            found = [session_id for session_id, _ in await places(server, "needle")]
            assert kept <= set(found) and len(found) == len(set(found))

    with closing(Home(tmp_path)) as other:
        async with trio.open_nursery() as tasks:
            tasks.start_soon(keep_searching, home)
            tasks.start_soon(keep_searching, other)
            for session in doomed:
                await other.delete(session)
                await Indexer(other.store, other.agents).catch_up()
    assert {session_id for session_id, _ in await places(home, "needle")} == kept


async def test_a_deleted_sessions_words_leave_the_file_and_its_neighbours_are_still_found(home):
    doomed = await home.add(prompt("qqxylophone 麒麟"), title="zzmarimba")
    others = [await home.add(prompt("neighbour")) for _ in range(SEARCH_SHARDS)]
    assert await places(home, "qqxylophone")
    await home.delete(doomed)
    await home.store.database.compact()
    stored = b"".join(file.read_bytes() for file in home.store.home.glob("hostler.db*"))
    assert [word for word in ("xylophone", "marimba", "麒麟") if word.encode() in stored] == []
    assert await places(home, "qqxylophone") == []
    assert len(await places(home, "neighbour")) == len(others)


async def test_a_key_that_only_another_server_knows_is_not_found(home, tmp_path, monkeypatch):
    monkeypatch.setattr("hostler.launch.secrets.OF_ALL_SESSIONS", Secrets())  # What `secrets` learns stays its own.
    key, secrets = 'sk-Zq81mmvvkk"aa77bbccdd', Secrets()
    with closing(Home(tmp_path, find_secrets=secrets.find_in_json)) as knowing:
        late = await knowing.add(prompt(f"late {key}"))
        assert await places(home, "zq81")
        secrets.learn({}, key)  # As when its provider starts with a key from the keyring.
        async with knowing.store.transaction():
            (turn,) = knowing.store.turns.unfinished(late)
            knowing.store.record(late, turn.turn_id, p.TurnCompleted(status="completed"))
        early = await knowing.add(prompt(f"early {key} and {key}"))
    assert await places(home, key) == await places(home, "zq81") == await places(home, "aa77") == []
    assert [match.snippet for match in await home.search("early")] == ["early [redacted] and [redacted]"]
    assert [match.snippet for match in await home.search("late")] == ["late [redacted]"]
    for session in late, early:
        await home.delete(session)
    assert not home.store.database.read("SELECT * FROM prompt_masks")


@pytest.mark.parametrize("learnt_at", ["provider_started", "turn_completed"])
async def test_a_key_that_is_learnt_late_leaves_titles_and_steers(home, tmp_path, monkeypatch, learnt_at):
    monkeypatch.setattr("hostler.launch.secrets.OF_ALL_SESSIONS", Secrets())
    key, secrets = 'sk-Zq81mmvvkk"aa77bbccdd', Secrets()
    with closing(Home(tmp_path, find_secrets=secrets.find_in_json)) as knowing:
        whole = await knowing.add(prompt(f"use {key}"), prompt(f"steer {key}"), title=f"use {key}")
        cut = await knowing.add(prompt(f"use {key}"), title=f"use {key[:16]}…")
        assert len(await places(home, "zq81")) == 5
        secrets.learn({}, key)
        for session in whole, cut:
            async with knowing.store.transaction():
                (turn,) = knowing.store.turns.unfinished(session)
                if learnt_at == "provider_started":
                    knowing.store.record(session, None, p.ProviderStarted(provider="mock", resumed=False))
                else:
                    knowing.store.record(session, turn.turn_id, p.TurnCompleted(status="completed"))
    assert await places(home, "zq81") == []
    assert [session.title for session in home.store.sessions.newest()] == ["use [redacted]…", "use [redacted]"]


async def test_a_large_event_is_found_by_its_start_and_its_end(home):
    marks = "\u0301\u0316" * 150_000  # Normalized in one piece, these would take minutes.
    session = await home.add(prompt(f"alpha {marks} {'x ' * 400_000} omega"))
    assert await places(home, "omega alpha") == [(session.session_id, 1)]


async def test_an_event_that_cannot_be_read_costs_only_itself(home):
    session = await home.add(answer("needle"), answer("needle"))
    with closing(sqlite3.connect(home.store.database.path)) as database, database:
        database.execute("UPDATE events SET body = 'needle' WHERE position & 7 = 1")
    assert await places(home, "needle") == [(session.session_id, 2)]


async def test_the_background_catches_up_after_a_change_and_then_sets_no_timer(home, autojump_clock):
    session = await home.add(prompt("old"))
    home.store.database.close()
    async with background() as tasks:
        tasks.start_soon(Indexer(home.store, home.agents).run)
        await trio.sleep(60)
        assert home.store.search.pending(0, 1)  # This opens the store, as a server's first request does.
        await trio.sleep(60)
        assert not home.store.search.pending(0, 1)
        await home.turn(session, prompt("new"))
        assert home.store.search.pending(0, 1)
        await trio.sleep(60)
        assert not home.store.search.pending(0, 1)
        assert trio.lowlevel.current_statistics().seconds_to_next_deadline == float("inf")
