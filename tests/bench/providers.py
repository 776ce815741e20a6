"""Scripted turns through hostler, and straight against each CLI."""

from hostler.testing import Text

from tests.bench.drivers import AcpAgent, ClaudeStream, CodexServer, Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.bench.opencode import OpenCodeRuns, OpenCodeServer
from tests.support.rigs.acp import AcpRig
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import MODEL, GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

DIRECT = Goal(1.25, or_more=10)


def turns(bench, rig, start_peer, rounds=100, deltas=20):
    places = [bench.place().rigged(rig) for _ in range(2)]
    for place in places:
        # Gemini takes one word repeated for a loop.
        place.rig.model.default = [Text(*(f"word{number} " for number in range(deltas)))]
    ours, peer = Hostler(places[0]).spawn(), start_peer(places[1])
    return interleave(timed(ours.turn), timed(peer.turn), rounds, warm_up=min(5, rounds // 3), pause=0.1)


def direct_codex(place):
    """With the instructions that hostler would give it, so that both sides run the same turn."""
    server = Hostler(place)
    agent_id = server.call("agent/create", config=place.config)["agent"]["agent_id"]
    instructions = server.call("context/preview", agent_id=agent_id)["document"]
    server.close()
    return CodexServer(place).spawn(instructions)


def codex(bench):
    pairs = turns(bench, CodexRig, direct_codex, rounds=300)
    yield row("A warm turn on Codex", "`codex app-server`", DIRECT, pairs)


def deltas(bench):
    pairs = turns(bench, CodexRig, direct_codex, rounds=21, deltas=20_000)
    yield row("A turn of 20,000 deltas", "`codex app-server`", Goal(1.15), pairs)


def claude(bench):
    yield row(
        "A warm turn on Claude Code", "`claude -p`, in stream-json", DIRECT, turns(bench, ClaudeRig, ClaudeStream)
    )


def gemini(bench):
    pairs = turns(
        bench, GeminiRig, lambda place: AcpAgent(place, place.rig.executable, "--acp", "--model", MODEL), rounds=60
    )
    yield row("A warm turn on Gemini", "`gemini --acp`", DIRECT, pairs)


def acp(bench):
    pairs = turns(bench, AcpRig, lambda place: AcpAgent(place, place.rig.executable, "acp"), rounds=60)
    yield row("A warm turn on an ACP agent", "`opencode acp`", DIRECT, pairs)


def opencode(bench):
    yield row(
        "A warm turn on OpenCode", "`opencode serve`", DIRECT, turns(bench, OpenCodeRig, OpenCodeServer, rounds=60)
    )
    pairs = turns(bench, OpenCodeRig, OpenCodeRuns, rounds=6)
    yield row("A follow-up turn on OpenCode", "one `opencode run` for each", Goal(0.33), pairs)


BENCHMARKS = [codex, deltas, claude, gemini, acp, opencode]
