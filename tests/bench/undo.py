"""What snapshots cost in a repository of 30,000 files, and what a run costs without them."""

import itertools
import subprocess
import time

from hostler.testing import Text

from tests.bench.drivers import HOSTLER, CodexServer, Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.support.rigs.codex import CodexRig, patch
from tests.undo.user import size_of

FILES = 30_000


def run(place, *argv):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "check": True}
    return subprocess.run(argv, cwd=place.workspace, env=place.env, **options).stdout


def large_repository(bench):
    place = bench.place().rigged(CodexRig)
    place.rig.configure('sandbox_mode = "danger-full-access"')
    for number in range(FILES):
        (folder := place.workspace / f"folder{number // 100}").mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number}\n")
    time.sleep(1)  # git reads a file again for as long as its timestamp is as new as the index's.
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Add the files"]):
        run(place, *git, *command)
    return place


def editing(place, server):
    """A sampler of a turn that changes one line of one file."""
    numbers = itertools.count()

    def sample():
        old = next(numbers)
        edit = patch("*** Update File: folder0/0.txt", "@@", f"-{old}", f"+{old + 1}")
        place.rig.script([edit], [Text("Done.")])
        elapsed = timed(server.turn)()
        assert (place.workspace / "folder0/0.txt").read_text() == f"{old + 1}\n"
        return elapsed

    return sample


def edit(bench):
    """With Codex's sandbox off, which would add the same time to both sides and hide hostler's share."""
    ours, theirs = large_repository(bench), large_repository(bench)
    hostler = Hostler(ours).spawn(provider_config={"type": "codex", "sandbox_mode": "danger-full-access"})
    agent_id = hostler.call("agent/list")["agents"][0]["agent_id"]
    instructions = hostler.call("context/preview", agent_id=agent_id)["document"]
    codex = CodexServer(theirs).spawn(instructions, sandbox="danger-full-access")
    # The pause outlasts the walk that hostler makes after the turn, which would otherwise slow the peer.
    pairs = interleave(editing(ours, hostler), editing(theirs, codex), 21, warm_up=3, pause=0.3)
    yield row("A warm turn that edits one file, of 30,000", "`codex app-server`", Goal(2), pairs)


def one_prompt_each(place, *exec_options):
    ours = timed(run, place, *HOSTLER, "run", "--provider", "codex", "hi")
    # With no network, Codex would wait 5 s at its exit to send analytics, which would flatter hostler.
    peer = timed(run, place, place.rig.executable, "-c", "analytics.enabled=false", "exec", *exec_options, "hi")
    return interleave(ours, peer, 11)


def empty_folder(bench):
    place = bench.place().rigged(CodexRig)
    place.rig.configure('sandbox_mode = "danger-full-access"')
    for file in place.workspace.iterdir():
        file.unlink()
    pairs = one_prompt_each(place, "--skip-git-repo-check")
    yield row('`hostler run "hi"` in an empty folder, after an earlier session', "`codex exec`", Goal(3), pairs)


def one_shot(bench):
    pairs = one_prompt_each(large_repository(bench))
    yield row('`hostler run "hi"` in 30,000 files, after an earlier session', "`codex exec`", Goal(6), pairs)


def sessions(bench):
    place = large_repository(bench)

    def size_after(count):
        for _ in range(count):
            run(place, *HOSTLER, "run", "--provider", "codex", "hi")
        return size_of(place.user_home / ".hostler") / 2**20

    one, ten = size_after(1), size_after(9)
    yield row("The home after ten sessions on 30,000 unchanged files", "after one", Goal(1.2), [(ten, one)] * 2, "MiB")


BENCHMARKS = [edit, empty_folder, one_shot, sessions]
