"""A client that stops reading."""

import threading

import trio
from hostler import protocol as p
from hostler.testing import Session, eventually
from hostler.testing.promises import check_promises

from tests.stress.probes import MIB, piped, text
from tests.support.puppet import given, play
from tests.support.sizes import sized

FLOOD_MIB = sized(40, 500)
PIECE = 8192


async def flood(agent, mib):
    """Messages of 16 deltas. With its `message_completed`, each is a quarter of a MiB on the wire."""
    for number in range(mib * 4):
        for part in range(16):
            agent.emit(p.MessageDelta(item_id="m", text=f"{number}.{part}".ljust(PIECE)))
        agent.emit(p.MessageCompleted(item_id="m", text=""))
        await trio.sleep(0.002)


def test_memory_stays_flat_others_go_on_and_nothing_is_missed(user_home, puppets, left, server, record_property):
    with piped(user_home, puppets) as pipe:
        seqs, texts = [], []

        def take(entry):
            seqs.append(entry["seq"])
            if entry["event"]["type"] == "message_completed":
                texts.append((entry["event"]["text"].split()[-1], len(entry["event"]["text"])))

        pipe.on_event = take
        session_id = pipe.spawn(left)
        pipe.run(session_id, play(flood, 10))
        texts.clear()
        before = pipe.peak_memory
        pipe.send("turn/start", session_id=session_id, input=text(play(flood, FLOOD_MIB)))

        window = Session(server, {"session_id": session_id, "agent_id": None})
        eventually(lambda: window.call("session/read")["session"]["last_seq"] > seqs[-1] + 20, "the flood to begin")
        assert given(server.spawn(left).run("elsewhere"))["text"] == "elsewhere"
        eventually(lambda: window.call("session/read")["session"]["status"] == "idle", "the flood's end", 1800)
        pipe.until("turn_completed")
        growth = pipe.peak_memory - before
        (archive,) = server.home.glob(f"sessions/*/conversations/{session_id}.md")
        assert f"[{FLOOD_MIB * 4 - 32} earlier messages are only in the journal.]" in archive.read_text()
        assert texts == [(f"{n}.15", 16 * PIECE) for n in range(FLOOD_MIB * 4)]
        assert seqs == list(range(1, len(seqs) + 1))
        record_property("unread_MiB", FLOOD_MIB)
        record_property("peak_MiB_before", before // MIB)
        record_property("growth_MiB", round(growth / MIB, 1))
        assert growth < 20 * MIB


def test_another_window_can_use_the_session_of_a_stalled_server(user_home, puppets, left, server):
    with piped(user_home, puppets) as pipe:
        session_id = pipe.spawn(left)
        pipe.call("turn/start", session_id=session_id, input=text(play(flood, 2)))
        window = Session(server, {"session_id": session_id, "agent_id": None})
        assert given(window.run("behind the flood"))["text"] == "behind the flood"
        window.call("session/stop")
        check_promises(window.journal())


def test_a_client_that_asks_without_reading_is_made_to_wait(user_home, puppets, left):
    with piped(user_home, puppets) as pipe:
        session_id = pipe.spawn(left)
        pipe.run(session_id, play(flood, 4))
        pipe.call("events/unsubscribe", session_id=session_id)
        pages, before = sized(60, 300), pipe.peak_memory
        asking = threading.Thread(
            target=lambda: [pipe.send("events/read", session_id=session_id) for _ in range(pages)]
        )
        asking.start()
        eventually(lambda: pipe.memory > before + 30 * MIB and pipe.stats.cpu_percent(0.3) == 0, "the server to wait")
        assert pipe.peak_memory < before + 160 * MIB
        assert all(pipe.reply()["result"]["events"] for _ in range(pages))
        asking.join()


def test_a_server_whose_client_never_reads_again_still_exits(user_home, puppets, left):
    with piped(user_home, puppets) as pipe:
        pipe.call("turn/start", session_id=pipe.spawn(left), input=text(play(flood, 10**6)))
        pipe.until("message_completed")
        pipe.process.terminate()
        pipe.process.wait(90)
