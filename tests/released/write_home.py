"""Writes `home.tar.gz` with a release's server: `python -m tests.released.write_home CHECKOUT_OF_THE_RELEASE`.

tests/store has a fixture of each format's tables. This is for what lies beside them: snapshots, memory and archives.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from hostler.testing import Server

from tests.store.homes import PACKED_ROOT, relocate
from tests.support.puppet import play, plug_in, say

ARCHIVE = Path(__file__).with_name("home.tar.gz")


def files_in(folder):
    """Each file's content, or link's target, and its permissions."""
    return {
        str(path.relative_to(folder)): f"-> {path.readlink()}"
        if path.is_symlink()
        else f"{path.stat().st_mode & 0o777:o} {path.read_bytes()!r}"
        for path in folder.rglob("*")
        if ".git" not in path.parts and (path.is_symlink() or path.is_file())
    }


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def add_turns(server, session, work):
    """Returns each turn's id, what the server says of it, and the files as they were before it."""
    edits = [
        "echo second >> tracked.txt; mkdir src; echo 'print(1)' > 'src/café au lait.py'; echo log > build.log",
        "printf '\\0\\1\\2' > picture.bin; chmod +x run.sh; ln -s tracked.txt link",
        "rm untracked.txt; mv src lib; printf 'crlf\\r\\n' >> tracked.txt",
        "echo regretted > regretted.txt",
    ]
    turns = []
    for edit in edits:
        before = files_in(work)
        turn = session.start("Edit.")
        turn.wait("approval_requested")
        subprocess.run(["sh", "-c", edit], cwd=work, check=True)
        turn.finish("allow")
        turns.append({"id": turn.id, "before": before, "diff": session.call("turn/diff", turn_id=turn.id)})
    session.call("turn/revert", turn_id=turns.pop()["id"])
    return turns


def fill(server, root):
    work, home = root / "work", server.home
    for name in ("tracked.txt", "run.sh"):
        put(work / name, "first\n")
    put(work / ".gitignore", "*.log\n")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "--template="], ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=work, env=server.env, check=True, capture_output=True)
    put(work / "untracked.txt", "not in git\n")

    asking = {"type": "mock", "scenario": "approval"}
    editor = server.spawn({"name": "editor", "workspace": str(work), "provider": "mock", "provider_config": asking})
    turns = add_turns(server, editor, work)

    named = server.spawn({"name": "named", "agent_class": "Coder", "workspace": str(work), "provider": "left"})
    unnamed = server.spawn({"workspace": str(work), "provider": "left"})
    for session in (named, unnamed):
        session.run(play(say, "An old answer."))
    run = [sys.executable, "-m", "hostler", "run", "--provider", "mock", "An old question."]
    subprocess.run(run, cwd=work, env=server.env, stdin=subprocess.DEVNULL, check=True, capture_output=True)

    agents = {
        agent["config"].get("name", "unnamed"): agent["agent_id"] for agent in server.call("agent/list")["agents"]
    }
    for name, agent_id in agents.items():
        put(home / "agents" / agent_id / "memory/index.md", f"- [Notes](notes/é.md): what {name} learnt\n")
        put(home / "agents" / agent_id / "memory/notes/é.md", f"The notes of {name}.\n")
    folder = home / "agents" / named.agent_id
    put(folder / "instructions.prepend.md", "The persona.")
    put(folder / ".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: The skill.\n---\nTidy up.\n")
    put(home / "classes/Coder/AGENTS.md", "The class's rule.")
    put(home / "common/AGENTS.md", "The common rule.")
    put(home / "default-provider", "mock")
    sessions = {"editor": editor.info, "named": named.info, "unnamed": unnamed.info}
    return {"agents": agents, "sessions": sessions, "turns": turns}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(checkout):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as plug_ins:
        root = Path(folder).resolve()
        (root / "home").mkdir()
        path = [str(checkout / "server"), str(checkout / "providers"), plug_in(Path(plug_ins))["PYTHONPATH"]]
        server = Server(root / "home", {"PYTHONPATH": os.pathsep.join(path)})
        facts = fill(server, root)
        server.stop()
        (root / "facts.json").write_text(json.dumps(facts))
        # These are made again when they are needed.
        shutil.rmtree(server.home / "run")
        (server.home / "reserve").unlink()
        relocate(root, str(root), PACKED_ROOT)
        for file in root.rglob("*"):
            assert not file.is_file() or root.name.encode() not in file.read_bytes(), f"{file} names this machine"
        with tarfile.open(ARCHIVE, "w:gz") as archive:
            archive.add(root, ".", filter=anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
