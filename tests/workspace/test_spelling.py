"""A file system that ignores letter case and Unicode form, as that of macOS does. On Linux it is made with FUSE."""

import importlib.util
import os
import subprocess
import sys
import time
import unicodedata
from pathlib import Path
from uuid import uuid4

import pytest
from hostler import protocol as p
from hostler.engine.applies import _merge
from hostler.permissions import Places, decide
from hostler.platform.paths import ignores_case, real_path
from hostler.sdk import Ask
from hostler.testing.waiting import eventually
from hostler.workspace.branch import check_name, make_branch
from hostler.workspace.errors import ApplyRefused, RevertConflict
from hostler.workspace.new_worktree import NewWorktree
from hostler.workspace.ownership import Activity
from hostler.workspace.revert import Plan, Revert
from hostler.workspace.worktree import Worktree

from tests.support.respellings import RESPELLINGS, play, write

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
CASES = RESPELLINGS | {"the Unicode form": ({f"{COMPOSED}/a": b"1"}, [(COMPOSED, DECOMPOSED)])}


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    (folder / "probe").touch()
    if ignores_case(folder):
        yield folder
        return
    if not (importlib.util.find_spec("mfusepy") and os.access("/dev/fuse", os.W_OK)):
        pytest.skip("needs mfusepy, libfuse 3 and /dev/fuse")
    mount = tmp_path_factory.mktemp("mount")
    with subprocess.Popen(
        [sys.executable, Path(__file__).parents[1] / "support/caseless_fs.py", folder, mount]
    ) as fuse:
        try:
            eventually(lambda: fuse.poll() is not None or (mount / "PROBE").exists())
            if fuse.poll() is not None:
                pytest.skip("FUSE cannot mount here")
            yield mount
        finally:
            fuse.terminate()


@pytest.fixture
def ws(disk, make_workspace):
    workspace = make_workspace(disk / f"Work-{uuid4()}")
    workspace.write({".gitignore": "*.log\n"})
    return workspace


async def turn_of(ws, steps):
    async def act():
        play(ws.path, steps)

    return await ws.turn("", act)


@pytest.mark.parametrize("case", CASES)
async def test_a_new_spelling_is_undone_and_redone(ws, case):
    files, steps = CASES[case]
    write(ws.path, files)
    before = ws.state()
    turn = await turn_of(ws, steps)
    after = ws.state()
    await ws.revert(turn)
    assert ws.state() == before != after
    with ws.repo.root() as root:  # As the next server does, if this one dies before it has noted the revert.
        again = Revert(root, ws.repo.blobs, Plan.of([(turn, turn.paths)], reapply=False))
        for step in (again.check_after_crash, again.apply):
            await ws.run(step)
    assert ws.state() == before
    await ws.revert(turn, reapply=True)
    assert ws.state() == after


@pytest.mark.parametrize("case", ["a file", "a file that is also edited", "a folder", "the Unicode form"])
async def test_a_new_spelling_in_a_worktree_is_applied(ws, disk, make_workspace, case):
    files, steps = CASES[case]
    write(ws.path, files)
    copy = make_workspace(disk / str(uuid4()), "other store")
    worktree = Worktree(copy.repo)
    await copy.run(NewWorktree(worktree, [], [], isolated=False).from_workspace, ws.path, ws.path, None)
    play(copy.path, steps)
    await copy.run(worktree.refresh)
    changes = await ws.run(_merge, worktree, worktree.not_applied({}), ws.repo, "")
    await ws.revert(changes, reapply=True)
    assert ws.state() == {path: state for path, state in copy.state().items() if path.split("/")[0] != ".git"}


async def test_a_branch_changes_the_file_that_git_knows_by_another_spelling(ws):
    ws.sh("git init -q; echo 1 > Foo; git add .; git commit -qm first; mv Foo aside; mv aside foo")
    turn = await ws.turn("echo 2 > foo")
    await ws.run(make_branch, ws.path, "work", "HEAD", turn.files, ws.repo.blobs, "Edit")
    assert ws.sh("git diff --name-status HEAD work") == b"M\tFoo\n"
    ws.sh("git pack-refs --all")
    with pytest.raises(ApplyRefused, match="work already exists"):
        await ws.run(check_name, ws.path, "Work")


@pytest.mark.parametrize(
    ("turn", "later"), [([("a", b"2")], [("a", "A")]), ([("a", None)], [("A", b"mine")])], ids=["renamed", "made"]
)
async def test_the_users_own_spelling_is_a_conflict(ws, turn, later):
    ws.write({"a": "1"})
    changes = await turn_of(ws, turn)
    play(ws.path, later)
    state = ws.state()
    with pytest.raises(RevertConflict) as conflict:
        await ws.revert(changes)
    assert (conflict.value.paths, ws.state()) == (["a"], state)


async def test_an_edit_owns_its_files_however_it_names_them(ws, tmp_path):
    ws.write({"Src/README.md": "1", "Gone": "1", DECOMPOSED: "1"})
    (tmp_path / "private").symlink_to(ws.path.parent)  # As /tmp is on macOS.
    named = [f"{tmp_path}/private/{ws.path.name.upper()}/src/readme.md", "GONE", COMPOSED]
    activity = Activity(ws.path, await ws.run(ws.repo.begin_turn, "turn", []), reports_tools=True)
    activity.add(time.time(), p.ToolStarted(item_id="edit", kind="edit", name="edit", title="Edit"))
    play(ws.path, [("Src/README.md", b"2"), ("Gone", None), (DECOMPOSED, b"2")])
    edits = [p.FileChange(path=path, kind="update", diff="") for path in named]
    activity.add(time.time(), p.ToolCompleted(item_id="edit", status="completed", changes=edits))
    activity.lifetime.end = time.time()
    changes = await ws.run(ws.repo.end_turn, "turn", activity, list)
    assert (changes.paths, changes.outside, changes.left) == (["Gone", "Src/README.md", DECOMPOSED], [], {})


async def test_a_file_is_ignored_in_any_spelling_as_git_would_have_it(ws):
    ws.write({".gitignore": f".env\n{COMPOSED}\n"})
    turn = await turn_of(ws, [(".ENV", b"1"), (DECOMPOSED, b"2"), ("plain", b"3")])
    assert turn.withheld == [".ENV", DECOMPOSED]


def test_path_rules_hold_in_any_spelling(ws, tmp_path):
    ws.write({f"{DECOMPOSED}/key": "1", "Docs/a": "1"})
    assert real_path(f"{ws.path.parent}/{ws.path.name.lower()}/{COMPOSED.upper()}/New") == f"{ws / DECOMPOSED}/New"
    places = Places(ws.path, ws.path, tmp_path, tmp_path / "hostler")
    rules = p.Permissions(mode="ask", allow=[p.EditRule(path="docs/*")], deny=[p.EditRule(path=f"*/{COMPOSED}")])
    expected = {
        f"{ws.path.parent}/{ws.path.name.upper()}/DOCS/a": "allow",
        f"docs/{DECOMPOSED}": "deny",
        "other": "ask",
    }
    assert {path: decide(rules, Ask("edit", "?", paths=[path]), places).decision for path in expected} == expected
