"""Repositories that keep their files or their history in an unusual way."""

import pytest

from tests.worktrees.steps import changed, everything_in, run

KINDS = {
    "shallow": "git clone -q --depth 1 $UP .",
    "partial": "git clone -q --filter=blob:none $UP .",
    "sparse": "git clone -q --sparse $UP .",
    "sparse-index": "git clone -q --sparse $UP .; git sparse-checkout set --sparse-index nothing",
    "split-index": "git clone -q -c core.splitIndex=true $UP .",
}
LFS = (
    "git clone -q $UP .; git lfs install --local; git lfs track '*.bin'; seq 99 > a.bin; git add .; git commit -qm lfs"
)


@pytest.mark.parametrize(
    "script",
    [
        *(pytest.param(script, id=name, marks=pytest.mark.slow) for name, script in KINDS.items()),
        pytest.param(LFS, id="lfs", marks=pytest.mark.lfs),
    ],
)
def test_git_works_in_the_worktree_and_a_branch_has_the_work(spawn, user, workspace, inside, tmp_path, script):
    user.sh(
        f"git init -q {tmp_path}/up; cd {tmp_path}/up; git config uploadpack.allowFilter true;"
        "mkdir d; echo 1 | tee a d/x; git add .; git commit -qm 1; echo 2 > a; git commit -qam 2"
    )
    user.sh(f"UP=file://{tmp_path}/up; {script}")
    status, before = user.sh("git status -sb; git log --oneline"), everything_in(workspace)
    session = spawn()
    assert inside(session).sh("git status -sb; git log --oneline") == status and inside(session).files() == user.files()
    run(session, "echo 3 > a; seq 5 > b.bin; git add -A; git commit -qm agent")
    assert changed(session) == {"a": "update", "b.bin": "add"} and everything_in(workspace) == before
    session.call("session/apply", branch="work")
    assert user.sh("git diff --name-only HEAD work").split() == ["a", "b.bin"]
    assert user.sh("git cat-file blob work:b.bin").startswith("version https" if script == LFS else "1\n")
