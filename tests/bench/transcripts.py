"""How listing and importing a CLI's own conversations grow. The files are made from recorded ones."""

import json
import uuid
from pathlib import Path

from hostler.testing.contract.stage import write

from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.providers.recording import as_lines, dashed
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig

RECORDED = Path(__file__).parents[1] / "providers"


def recorded_rows(provider, workspace):
    """Of the headless run, which is one turn with five tools."""
    texts = (path.read_text() for path in sorted(RECORDED.glob(f"{provider}/home/**/*.jsonl")))
    text = next(text for text in texts if "Use the tools." in text and "In the fork." not in text)
    return [json.loads(line) for line in text.replace("/home/user/project", str(workspace)).splitlines()]


def claude_text(workspace, turns):
    turn, rows, parent = recorded_rows("claude", workspace), [], None
    for each in turn * turns:
        if "uuid" in each:
            each = each | {"parentUuid": parent, "uuid": (parent := str(uuid.uuid4()))}
        rows.append(each)
    return as_lines(rows)


def codex_text(workspace, turns):
    meta, *turn = recorded_rows("codex", workspace)
    meta["payload"]["base_instructions"] = {"text": "x" * 20_000}  # As long as before the recorder cut them.
    return as_lines([meta, *turn * turns])


def claude_path(place, id):
    return place.user_home / ".claude/projects" / dashed(place.workspace) / f"{id}.jsonl"


def codex_path(place, id):
    day = f"2026/{id.int % 12 + 1:02}/{id.int // 12 % 28 + 1:02}"
    return place.user_home / ".codex/sessions" / day / f"rollout-{day.replace('/', '-')}T12-00-00-{id}.jsonl"


CLIS = {"Codex": (CodexRig, codex_text, codex_path), "Claude Code": (ClaudeRig, claude_text, claude_path)}


def transcript_lists(bench, count=500):
    def first_page(rig, text_of, path_of, count):
        place = bench.place().rigged(rig)
        text = text_of(place.workspace, 1)
        for _ in range(count):
            write(path_of(place, uuid.uuid4()), text)
        server, params = Hostler(place), {"provider": rig.provider, "workspace": str(place.workspace)}
        assert server.call("provider/sessions", **params)["next_cursor"]
        return timed(server.call, "provider/sessions", **params)

    for name, cli in CLIS.items():
        pairs = interleave(first_page(*cli, 10 * count), first_page(*cli, count), 20)
        yield row(f"First page of {10 * count:,} {name} transcripts", f"{count:,}", Goal(3), pairs)


def transcript_imports(bench, turns=100):
    def adoption(rig, text_of, path_of, turns):
        place = bench.place().rigged(rig)
        server, text = Hostler(place), text_of(place.workspace, turns)

        def sample():
            write(path_of(place, id := uuid.uuid4()), text)
            elapsed = timed(server.call, "session/spawn", config=place.config, provider_session_id=str(id))()
            session = server.call("session/list")["sessions"][0]
            assert session["last_seq"] > 10 * turns, session
            server.call("session/stop", session_id=session["session_id"])
            return elapsed

        return sample

    for name, cli in CLIS.items():
        pairs = interleave(adoption(*cli, 10 * turns), adoption(*cli, turns), 5, warm_up=1)
        yield row(f"Import of {10 * turns:,} {name} turns", f"{turns:,} turns", Goal(12), pairs)


BENCHMARKS = [transcript_lists, transcript_imports]
