"""An isolated agent in a worktree."""

from pathlib import Path

import pytest
from hostler.testing import Text
from hostler.testing.fixtures import ProviderTest

from tests.isolation.rigs import Claude
from tests.undo.user import User
from tests.worktrees.steps import changed, everything_in, refusal

pytestmark = pytest.mark.sandbox


@pytest.fixture
def user(workspace, user_home, tmp_path):
    return User(workspace, user_home, tmp_path)


def test_it_commits_with_the_history_and_its_commands_stay_in_the_sandbox(server, config, user, workspace, diary):
    user.commit({"a": "old"})
    user.sh("git remote add origin https://name:password@example.invalid/repository; echo new > a")
    before = everything_in(workspace)
    probe = f"cat {diary} '{workspace}/a' 2>/dev/null; echo $USER"
    session = server.spawn(config | {"worktree": {"setup": probe}}, worktree=True)
    assert session.wait("notice", code="worktree_setup")["message"].splitlines()[1:] == ["agent"]
    assert session.call("session/check", command=probe) == {"exit_code": 0, "output": "agent\n"}
    script = "echo b > b; git add -A; git commit -qm agent; git log --format='%an %s'; git show HEAD^:a; git remote"
    assert session.run(script).text == "Test agent\nTest work\nold"
    assert session.fork(worktree=True).run("git commit -qm fork --allow-empty; git rev-list --count HEAD").text == "3\n"
    assert everything_in(workspace) == before
    assert session.call("session/apply")["paths"] == ["b"]


def test_below_the_top_of_a_repository_it_gets_nothing_from_above(server, config, user, workspace):
    user.commit({".gitignore": "*.log\n/app/out/\n/other\n", "secret": "secret", "app/a": "a"})
    session = server.spawn(config | {"workspace": str(workspace / "app")}, worktree=True)
    script = (
        "mkdir out; touch x.log out/x other; git add -A; git commit -qm agent; git log --name-only --format=; ls .."
    )
    assert session.run(script).text.split() == ["other", "a", "app"]
    session.call("session/apply", branch="work")
    assert user.sh("git diff --name-only HEAD work") == "app/other\n"


def test_it_gets_the_history_of_submodules_and_linked_worktrees_but_of_no_other(server, config, user, tmp_path):
    for name in ("lib", "private"):
        user.sh(f"git init -q {tmp_path}/{name}; git -C {tmp_path}/{name} commit -qm {name} --allow-empty")
    user.commit({"a": "a"})
    user.sh(f"git worktree add -q {tmp_path}/linked; git submodule -q add {tmp_path}/lib lib")
    user.sh(f"mkdir planted; echo 'gitdir: {tmp_path}/private/.git' > planted/.git")

    def log_in(workspace, *folders):
        session = server.spawn(config | {"workspace": str(workspace)}, worktree=True)
        return session.run("".join(f"git -C {folder} log --format=%s;" for folder in folders)).text.splitlines()

    fresh = "The workspace at the start"
    assert log_in(user.workspace, "lib", "planted") == ["lib", fresh]
    assert log_in(tmp_path / "linked", ".") == ["work"]
    assert log_in(user.workspace / "planted", ".") == [fresh]


def test_nothing_that_the_users_git_would_obey_is_applied(server, config, user, workspace):
    user.commit({"tools/hooks/pre-commit": "true", "half/HEAD": "ref: refs/heads/main\n"})
    user.sh("git config core.hooksPath tools/hooks; git config include.path ../settings")
    session = server.spawn(config, worktree=True)
    session.run("git init -q sub; mkdir .GIT half/{objects,refs}; touch sub/f .GIT/x half/{objects,refs}/x settings")
    session.run("echo evil > tools/hooks/post-commit; touch tools/fine")
    obeyed = ["half/objects/x", "half/refs/x", "settings", "tools/hooks/post-commit"]
    assert refusal(session, "session/apply") == refusal(session, "session/apply", branch="b") == ("conflict", obeyed)
    session.run(f"rm {' '.join(obeyed)}")
    assert session.call("session/apply")["paths"] == ["sub/f", "tools/fine"]
    assert [path.name for path in workspace.rglob(".[gG][iI][tT]")] == [".git"]


def test_an_isolated_child_cannot_write_the_git_of_a_parent_that_is_not(server, config, user):
    user.commit({"a": "a"})
    parent = server.spawn(config | {"isolation": {"type": "none"}}, worktree=True)
    child = server.spawn(config, parent_session_id=parent.id)
    assert child.run("touch b .git/x 2>/dev/null; ls b .git/x 2>/dev/null").text == "b\n"
    own = server.spawn(config, parent_session_id=parent.id, worktree=True)
    assert own.run("touch c; git add c; git commit -qm c && echo committed").text == "committed\n"
    assert (list(changed(parent)), list(changed(own))) == (["b"], ["b", "c"])


def test_an_isolated_child_brings_no_hook_through_its_parents_worktree(server, config, user, workspace):
    user.commit({"hooks/README": "hooks"})
    user.sh('git config core.hooksPath "$PWD/hooks"')
    parent = server.spawn(config | {"isolation": {"type": "none"}}, worktree=True)
    child = server.spawn(config, parent_session_id=parent.id)
    child.run("echo true > hooks/pre-commit")
    child.call("session/delete")
    for session in (parent, parent.fork(worktree=True)):
        assert refusal(session, "session/apply") == ("conflict", ["hooks/pre-commit"])
    assert not (workspace / "hooks/pre-commit").exists()


class TestClaude(ProviderTest):
    rig_class = Claude

    def test_it_commits_in_its_worktree(self, rig, server, workspace, user, user_home, tmp_path):
        user.commit({"a": "a"})
        before = everything_in(workspace)
        session = server.spawn({"workspace": str(workspace), **rig.config()}, worktree=True)
        rig.script([rig.run_command("echo b > b && git add b && git commit -qm agent")], [Text("Done.")])
        session.run("Commit.", "allow")
        assert User(Path(session.info["worktree"]), user_home, tmp_path).sh("git log --format=%s") == "agent\nwork\n"
        assert everything_in(workspace) == before and session.call("session/apply")["paths"] == ["b"]
