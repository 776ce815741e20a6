"""A repository whose large files are managed by the real git-lfs."""

import random

import pytest

from tests.support.worker import command, work
from tests.undo.user import diff_of

pytestmark = pytest.mark.lfs


def test_a_revert_restores_the_content_and_not_the_pointer(session, user):
    content = random.Random(0).randbytes(3 * 2**20)
    user.sh("git init -q; git lfs install; git lfs track '*.bin'")
    for name in ("model.bin", "gone.bin"):
        (user.workspace / name).write_bytes(content)
    user.commit({})
    assert user.sh("git cat-file blob HEAD:model.bin").startswith("version https://git-lfs")
    stored = sorted((user.workspace / ".git/lfs").rglob("*"))

    turn = session.run(work(command("echo more >> model.bin; rm gone.bin")))
    assert diff_of(turn) == (["gone.bin", "model.bin"], [])
    assert sorted((user.workspace / ".git/lfs").rglob("*")) == stored
    user.sh("rm -r .git/lfs/objects")
    session.call("turn/revert")
    assert [(user.workspace / name).read_bytes() for name in ("model.bin", "gone.bin")] == [content] * 2
    assert user.sh("git status --short") == ""
    session.call("turn/reapply")
    assert (user.workspace / "model.bin").read_bytes() == content + b"more\n"
