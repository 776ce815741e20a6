"""Writes the fixture of the store's current format: `python -m tests.store.write_fixture`.

Run it when a migration is added. The fixture of a format that has been released is never written again.
"""

import json
import shutil
import tempfile
from pathlib import Path

from hostler.store.format import MIGRATIONS
from hostler.testing import Server

from tests.store.homes import FORMATS, pack
from tests.support.puppet import ask_in_mid_message, ask_to_run, given, play, plug_in, write

OPTIONS = {
    "claude": {"permission_mode": "plan", "max_turns": 7},
    "codex": {"sandbox_mode": "workspace-write", "approval_policy": "never"},
    "opencode": {"transport": "run", "context_limit": 32_000},
    "gemini": {},
    "acp": {"command": ["some-agent", "--acp"]},
}
EDIT = play(write, {"note.txt": "after\n", "new.txt": "new\n"})


def add_agents(server, root):
    work = str(root / "work")
    for provider, options in OPTIONS.items():
        own = {"provider": provider, "provider_config": {"type": provider, **options}}
        shared = {"name": provider, "workspace": work, "env": {"A": "é"}, "fallbacks": [{"provider": "mock"}]}
        server.call("agent/create", config=shared | own)
    flat = {"provider": "codex", "codex_sandbox_mode": "read-only", "resume_session": "thread-1", "unheard_of": [1]}
    (root / "wardian.json").write_text(json.dumps([{"session_id": "imported", "folder": work, **flat}]))
    assert server.call("config/import", path=str(root / "wardian.json"))["agents"]


def add_governed_session(server, work):
    """It has permissions, limits and a tool of the app's."""
    options = {"type": "mock", "tool_calls": [{"name": "look_up", "input": {}}]}
    tools = [{"name": "look_up", "description": "Looks up.", "input_schema": {"type": "object"}}]
    permissions = {"mode": "full", "deny": [{"type": "command", "prefix": "rm"}]}
    config = {"workspace": str(work), "provider": "mock", "provider_config": options}
    session = server.spawn(config, permissions=permissions, limits={"seconds": 600}, tools=tools)
    turn = session.start("Look it up.")
    session.call("tool/respond", call_id=turn.wait("tool_requested")["call_id"], output="found")
    turn.finish()
    session.turn(session.steer("Look again.")["turn_id"]).wait("tool_requested")
    session.call("turn/interrupt")
    session.wait("turn_completed", status="interrupted")
    session.call("session/switch", override={"provider": "left"})
    session.run(play(ask_to_run, "rm x"))
    return session


def add_sessions(server, work):
    """Returns the ids that the test needs to go on with them."""
    mock = {"workspace": str(work), "provider": "mock", "provider_config": {"type": "mock", "scenario": "tour"}}
    tour = server.spawn(mock)
    image = {"type": "image", "media_type": "image/png", "data": "AAAA"}
    file = {"type": "file", "path": "note.txt", "range": {"start_line": 1, "end_line": 1}}
    tour.run([{"type": "text", "text": "Show me 😀"}, image, file], "allow_session")
    tour.call("session/rename", title="The tour")

    left = {"workspace": str(work), "provider": "left"}
    switched = server.spawn(left)
    keyed = switched.start("to the left", idempotency_key="key").finish()
    edit = switched.run(EDIT)
    switched.call("session/switch", override={"provider": "right", "model": "big"})
    right = switched.run("to the right")
    fork = switched.fork(override={"provider": "left"}, before_turn_id=edit.id)
    governed = add_governed_session(server, work)
    for session in (tour, switched, fork, governed):
        session.call("session/stop")
    return {
        "tour": tour.info,
        "switched": switched.info,
        "fork": fork.info,
        "keyed_turn": keyed.id,
        "edit_turn": edit.id,
        "continuations": {"left": given(keyed)["id"], "right": given(right)["id"]},
    }


def answers(server, facts):
    """What every later release must still say."""
    calls = [("agent/list", {}), ("config/export", {})]
    calls.append(("turn/diff", {"session_id": facts["switched"]["session_id"], "turn_id": facts["edit_turn"]}))
    calls += [("session/search", {"query": query}) for query in ("tour", "😀", "greet.py")]
    for session in server.call("session/list")["sessions"]:
        calls += [(method, {"session_id": session["session_id"]}) for method in ("session/read", "events/read")]
    return [(method, params, server.call(method, **params)) for method, params in calls]


def crash(server, work):
    session = server.spawn({"workspace": str(work), "provider": "left"})
    running, queued = session.start(play(ask_in_mid_message)), session.start("queued")
    running.wait("approval_requested")
    server.kill()
    return {"crashed": session.info, "running_turn": running.id, "queued_turn": queued.id, "seen": session.entries}


def main():
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as plug_ins:
        root = Path(folder).resolve()
        for name in ("home", "work"):
            (root / name).mkdir()
        (root / "work/note.txt").write_text("before\n")
        server = Server(root / "home", plug_in(Path(plug_ins)))
        add_agents(server, root)
        facts = add_sessions(server, root / "work")
        facts |= {"answers": answers(server, facts), **crash(server, root / "work")}
        (root / "facts.json").write_text(json.dumps(facts))
        # These are made again when they are needed.
        for name in ("run", "servers"):
            shutil.rmtree(server.home / name)
        (server.home / "reserve").unlink()
        pack(root, FORMATS / f"{len(MIGRATIONS)}.zip")


if __name__ == "__main__":
    main()
