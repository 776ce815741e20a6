"""What listing and adopting cost as OpenCode's database and Gemini's chats grow. Rows are copies of recorded ones."""

import json
from contextlib import closing

from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.providers.gemini import test_transcripts as gemini
from tests.providers.opencode import test_transcripts as opencode


def fill_gemini(place, ids, turns):
    header, *rows = gemini.recorded("headless")
    copies = [each | {"id": f"{turn}-{each['id']}"} for turn in range(turns) for each in rows if "id" in each]
    home = gemini.Home(place.user_home)
    for id in ids:
        home.add([header, *copies], id, workspace=str(place.workspace))


def fill_opencode(place, ids, turns):
    with closing(opencode.Home(place.user_home)) as home:
        execute = home.database.execute
        messages = execute("SELECT id, data FROM message WHERE session_id = ? ORDER BY id", (home.headless,)).fetchall()
        execute("BEGIN")
        for number, id in enumerate(ids):
            home.add_session(id, 1000 + number, str(place.workspace))
            for time, (original, data) in enumerate(messages * turns, 2):
                copy, message = f"{id}-{time}", json.loads(data) | {"time": {"created": time, "completed": time}}
                execute("INSERT INTO message VALUES (?, ?, ?, 0, ?)", (copy, id, time, json.dumps(message)))
                parts = "INSERT INTO part SELECT ?1 || id, ?1, '', 0, 0, data FROM part WHERE message_id = ?2"
                execute(parts, (copy, original))
        execute("COMMIT")


FILLS = {"gemini": fill_gemini, "opencode": fill_opencode}


def filled(bench, provider, count, turns):
    ids = [f"ses{number:05}" for number in range(count)]
    FILLS[provider](place := bench.place(), ids, turns)
    return Hostler(place), ids


def listing_chats(bench, count=5000):
    def listing(provider, count):
        server, _ = filled(bench, provider, count, 1)

        def first_page():
            assert len(server.call("provider/sessions", provider=provider)["sessions"]) == 50

        return timed(first_page)

    for provider in FILLS:
        pairs = interleave(listing(provider, count), listing(provider, count // 10), 20)
        yield row(f"The first page of {count:,} {provider} conversations", "of a tenth of that", Goal(3), pairs)


def adopting_chats(bench, turns=500, rounds=3):
    def adopting(provider, turns):
        server, ids = filled(bench, provider, rounds + 1, turns)
        # The CLI's start would compete with the next adoption.
        no_cli = {"type": provider, "executable": "true"}
        config = {"workspace": str(server.place.workspace), "provider": provider, "provider_config": no_cli}
        return timed(lambda: server.call("session/spawn", config=config, provider_session_id=ids.pop()))

    for provider in FILLS:
        pairs = interleave(adopting(provider, turns), adopting(provider, turns // 10), rounds, warm_up=1)
        yield row(f"Adopting {turns:,} {provider} turns of five or six tools", "a tenth of that", Goal(12), pairs)


BENCHMARKS = [listing_chats, adopting_chats]
