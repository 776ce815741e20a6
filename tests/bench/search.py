"""What a search costs in a large home, and what indexing costs a turn."""

import sqlite3
import time
from contextlib import closing

from tests.bench.drivers import Hostler
from tests.bench.fairness import scheduled
from tests.bench.measure import Goal, interleave, row, timed
from tests.bench.scale import fill

RARE = "quokka"


def database_of(place):
    return closing(sqlite3.connect(place.user_home / ".hostler/hostler.db"))


def unindexed_home(bench, sessions):
    """Each session has about 100 events, and each prompt and answer a word of its own. Five have the rare word."""
    ids = fill(place := bench.place(), sessions)
    with database_of(place) as database, database:
        database.execute(
            """UPDATE events SET body = replace(body, '"text":"', '"text":"' || hex(randomblob(4)) || ' ')
            WHERE type IN ('user_message', 'message_completed') AND position >> 32 > 1"""
        )
        database.execute(
            """UPDATE events SET body = replace(body, '"text":"', '"text":"' || ? || ' ') WHERE position IN (
                SELECT min(session << 32 | first_seq) FROM turns WHERE session % ? = 0 GROUP BY session)""",
            [RARE, sessions // 5],
        )
    return place, ids


def rare_word(bench, sessions=10_000):
    def searching(server):
        def search():
            assert len(server.call("session/search", query=RARE)["matches"]) == 5

        return timed(search)

    (large, ids), (small, _) = (unindexed_home(bench, count) for count in (sessions, sessions // 10))
    large, small = Hostler(large), Hostler(small)
    size = f"{sessions:,} sessions of about 100 events"
    first = searching(large)(), searching(small)()
    yield row(f"The first search of {size}, with none indexed", "of a tenth of that", Goal(12), [first] * 2)
    pairs = interleave(searching(large), searching(small), 100)
    yield row(f"A search for a rare word in {size}", "in a tenth of that", Goal(2), pairs)
    common = (timed(server.call, "session/search", query="word") for server in (large, small))
    yield row("A search for a word that is in every prompt and answer", "the same", None, interleave(*common, 20))

    pairs = []
    for session_id in sorted(ids)[1:4]:
        large.call("session/delete", session_id=session_id)
        pairs.append((searching(large)(), searching(large)()))
    yield row("The first search after a deletion", "the next", None, pairs)


def indexing(bench, turns=600):
    def warm(is_indexed):
        server = Hostler(place := bench.place()).spawn()
        if not is_indexed:
            with database_of(place) as database:
                database.executescript("DROP TRIGGER index_event; DROP TRIGGER index_title")
        return server

    def cpu(server):
        """Over many turns, and the indexing that follows them."""

        def sample():
            before = scheduled(server.process.pid)[0]
            for _ in range(turns // 6):
                server.turn(text)
            time.sleep(3.5)
            return scheduled(server.process.pid)[0] - before

        return sample

    ours, peer = warm(True), warm(False)
    text = "Please look at server/api/session_lists.py and explain why the second page of the results is empty."
    pairs = interleave(timed(ours.turn, text), timed(peer.turn, text), turns, warm_up=5, pause=0.02)
    yield row("A warm mock turn", "in a home that indexes nothing", Goal(1.05), pairs)
    pairs = interleave(cpu(ours), cpu(peer), 5, warm_up=1)
    yield row(f"CPU for {turns // 6} warm mock turns", "in a home that indexes nothing", Goal(1.05), pairs)


BENCHMARKS = [rare_word, indexing]
