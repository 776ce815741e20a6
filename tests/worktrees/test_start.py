"""What a new worktree holds, whatever the workspace is."""

import os
from pathlib import Path

import pytest
from hostler.testing.waiting import eventually

from tests.undo.user import size_of
from tests.worktrees.steps import changed, everything_in, refusal, run


def test_it_starts_from_the_workspace_as_it_stands_and_the_agent_commits(server, spawn, user, workspace, inside):
    user.commit(
        {".gitignore": "*.log\nbuild/\n", "a": "a", "gone": "gone", "src/b": "b", "history": os.urandom(99_999).hex()}
    )
    user.sh("git rm -q history; touch kept.log; git add -f kept.log; git commit -qm more; git tag v1")
    user.sh('git remote add origin \'/some "where"\'; git config core.worktree "$PWD"')
    user.write({"a": "edited", "staged": "staged", "new\nline": "new", "x.log": "log", "build/out": "out"})
    user.sh("git add staged; rm gone; mkdir empty; ln -s src/b link; chmod 750 src/b; mkfifo pipe; git status")
    status, before = (
        user.sh("git status --short --branch; git log --oneline --decorate; git remote -v"),
        everything_in(workspace),
    )
    session = spawn()
    worktree, copy = Path(session.info["worktree"]), inside(session)
    assert session.info["workspace"] == str(workspace) and worktree.is_relative_to(server.home)
    assert copy.sh("git status --short --branch; git log --oneline --decorate; git remote -v") == status
    left_out = (".git/", "x.log", "build", "pipe")
    assert {path: facts for path, facts in everything_in(worktree).items() if not path.startswith(".git/")} == {
        path: facts for path, facts in before.items() if not path.startswith(left_out)
    }
    assert size_of(worktree / ".git/objects") < 1000 and changed(session) == {}
    turn = run(session, "echo more >> src/b; git add -A; git commit -qm agent; git branch other; git gc -q")
    assert turn.of("turn_completed")[0]["changed_paths"] == ["src/b"]
    assert changed(session) == {"src/b": "update"}
    assert everything_in(workspace) == before
    (listed,) = server.call("session/list", workspace=str(workspace))["sessions"]
    assert (listed["workspace"], listed["worktree"]) == (str(workspace), str(worktree))


@pytest.mark.parametrize("script", ["true", "git init -q; git add a", "git init -q --object-format=sha256; git add a"])
def test_a_folder_with_no_repository_or_no_commit(spawn, user, workspace, inside, script):
    user.write({"a": "a", ".gitignore": ".env\n", ".env": "secret"})
    user.sh(script)
    before = everything_in(workspace)
    session = spawn(worktree={"copy_ignored": [".env"]})
    run(session, "echo b > b; git add -A; git commit -qm agent")
    assert inside(session).sh("git ls-files; git status --short").split() == [".gitignore", "a", "b"]
    assert everything_in(workspace) == before
    if script == "true":
        assert refusal(session, "session/apply", branch="work") == ("unsupported", None)
    else:
        session.call("session/apply", branch="work")
        assert user.sh("git ls-tree --name-only work") == "b\n"
    assert session.call("session/apply")["paths"] == ["b"]
    assert user.files()["b"] == "b\n"


def test_submodules_and_nested_repositories(spawn, user, workspace, inside, tmp_path):
    user.sh(f"git init -q {tmp_path}/lib; cd {tmp_path}/lib; echo lib > lib.c; git add .; git commit -qm lib")
    user.commit({"a": "a"})
    user.sh(f"for name in lib unused; do git submodule -q add {tmp_path}/lib $name; done; git commit -qm modules")
    user.sh("git submodule -q deinit unused; echo dirty >> lib/lib.c; git init -q nested; echo n > nested/n")
    status, before = user.sh("git status --short; git submodule status"), everything_in(workspace)
    session = spawn()
    assert inside(session).sh("git status --short; git submodule status") == status
    run(session, "echo agent >> lib/lib.c; git -C lib commit -qam agent; git commit -qam agent; echo m > nested/m")
    assert refusal(session, "session/apply", branch="work") == ("unsupported", ["lib/lib.c", "nested/m"])
    assert everything_in(workspace) == before
    assert session.call("session/apply")["paths"] == ["lib/lib.c", "nested/m"]
    assert user.files()["lib/lib.c"] == "lib\ndirty\nagent\n"


def test_a_linked_worktree_on_a_detached_head(spawn, user, inside, tmp_path):
    user.commit({"a": "a"})
    user.sh(f"git worktree add -q --detach {tmp_path}/linked")
    session = spawn(tmp_path / "linked")
    assert inside(session).sh("git status --short; git rev-parse HEAD") == user.sh("git rev-parse HEAD")


def test_a_workspace_below_the_top_of_its_repository(spawn, user, workspace, inside):
    user.commit({".gitignore": "*.log\n", "lib/shared": "shared\n", "app/main": "main\n"})
    session = spawn(workspace / "app")
    run(session, "cat ../lib/shared >> main; touch x.log; git commit -qam agent")
    assert session.call("session/apply")["paths"] == ["main"]
    run(session, "echo more >> ../lib/shared; echo more >> main")
    assert changed(session) == {"main": "update", "../lib/shared": "update"}
    assert session.call("session/file", path="../lib/shared")["before"] == "c2hhcmVkCg=="
    session.call("session/apply", branch="work")
    assert user.sh("git diff --name-only HEAD work").split() == ["app/main", "lib/shared"]
    assert session.call("session/apply")["paths"] == ["main", "../lib/shared"]
    assert user.sh("git diff work") == ""
    session.call("turn/revert", paths=["lib/shared"])
    assert session.call("session/apply")["paths"] == ["../lib/shared"]


def test_ignored_files_are_copied_on_request_and_never_come_back(spawn, user, inside):
    user.commit({".gitignore": ".env*\nnode_modules/\nlocal/\ncache/\n", "a": "a"})
    names = [".env", ".env.big", "web/.env", "node_modules/x/.env", "local/deep/key", "local/other", "cache/a/b"]
    user.write({name: f"secret of {name}" for name in names})
    session = spawn(worktree={"copy_ignored": [".env*", "!.env.big", "local/**/key", "cache/"]})
    assert sorted(inside(session).files()) == [".env", ".gitignore", "a", "cache/a/b", "local/deep/key", "web/.env"]
    run(
        session,
        "echo more >> .env; echo new > cache/new; : > .gitignore; cp web/.env leak; git add -A; git commit -qm all",
    )
    diff = session.call("session/diff")
    assert [(each["path"], each.get("withheld")) for each in diff["changes"]] == [(".gitignore", None), ("leak", True)]
    assert "secret of" not in str(diff) and refusal(session, "session/file", path="leak") == ("unsupported", None)
    assert refusal(session, "session/apply", branch="work") == ("conflict", ["leak"])
    run(session, "rm leak")
    assert (
        session.call("session/apply", branch="work")["paths"]
        == session.call("session/apply")["paths"]
        == [".gitignore"]
    )
    assert "secret of" not in user.sh("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'")


def test_the_files_of_a_copied_folder_are_withheld_under_any_name(spawn, user):
    user.commit({".gitignore": "local/\n"})
    user.write({"local/deep/key": "the secret"})
    session = spawn(worktree={"copy_ignored": ["local/"]})
    run(session, "mv local moved")
    assert "the secret" not in str(session.call("session/diff"))
    assert refusal(session, "session/apply", branch="work") == ("conflict", ["moved/deep/key"])


def test_the_set_up_is_shown_and_is_not_the_agents_work(spawn, user):
    user.commit({"lock": "1\n"})
    setup = "echo out $NAME; echo err >&2; echo 2 >> lock; echo made > generated; sleep 600 &"
    session = spawn(worktree={"setup": setup}, env={"NAME": "value", "MY_TOKEN": "t" * 20})
    assert session.wait("notice", code="worktree_setup")["message"].endswith("\nout value\nerr")
    assert changed(session) == {} and not session.call("session/diff")["unapplied"]
    run(session, "echo edited >> generated")
    assert session.call("session/apply")["paths"] == ["generated"]
    assert user.files() == {"lock": "1\n", "generated": "made\nedited\n"}


def test_a_failing_set_up_says_why_and_leaves_nothing(server, user, workspace):
    user.commit({"a": "a"})
    before, folders = everything_in(workspace), set(server.home.glob("worktrees/*"))
    worktree = {"setup": "rm a; echo no such package $MY_TOKEN; exit 3"}
    config = {"workspace": str(workspace), "provider": "worker", "worktree": worktree, "env": {"MY_TOKEN": "t" * 20}}
    error = server.error("session/spawn", config=config, worktree=True)
    assert error["data"]["problems"][0]["path"] == "/worktree/setup"
    assert "code 3" in error["message"] and "no such package [redacted]" in error["message"]
    eventually(lambda: set(server.home.glob("worktrees/*")) == folders)
    assert everything_in(workspace) == before
    assert server.call("session/list", workspace=str(workspace))["sessions"] == []


def test_bad_input_is_refused(server, spawn, workspace):
    config = {"workspace": str(workspace), "provider": "worker"}
    problems = server.call("config/validate", config=config | {"worktree": {"copy_ignored": ["../x", "a\nb", ""]}})
    assert [each["path"] for each in problems["problems"]] == [f"/worktree/copy_ignored/{n}" for n in range(3)]
    plain = server.spawn(config)
    calls = {"session/diff": {}, "session/apply": {}, "session/file": {"path": "a"}, "session/check": {"command": "ls"}}
    assert {refusal(plain, method, **params) for method, params in calls.items()} == {("unsupported", None)}
    assert refusal(spawn(), "session/file", path="../../../hostler.db") == ("not_found", None)
    with (workspace / "huge").open("wb") as file:
        file.truncate(2 << 30)
    assert server.error("session/spawn", config=config, worktree=True)["data"]["type"] == "too_large"


def test_each_file_has_the_users_bytes_whatever_git_has_stored(spawn, user, workspace, inside):
    user.sh("git init -q; git config filter.rot.clean 'tr a-z b-za'; git config filter.rot.smudge 'tr b-za a-z'")
    attributes = "*.txt text eol=crlf\n*.key filter=rot\n"
    user.commit({".gitattributes": attributes, "crlf.txt": "a\r\n", "lf.txt": "a\n", "a.key": "abc", "hidden": "old"})
    user.commit({"plain": "plain", "private": "private", "tool": "tool"})
    user.sh("chmod 600 private; chmod +x tool; git add tool; git update-index --assume-unchanged hidden")
    user.sh("printf new > hidden; touch -d 2001-01-01 *; git status")
    session = spawn()
    copied = {path: facts for path, facts in everything_in(inside(session).workspace).items() if ".git/" not in path}
    assert copied == {path: facts for path, facts in everything_in(workspace).items() if ".git/" not in path}
    inside(session).sh("echo by hand > plain")
    user.sh("rm -rf .git")
    assert changed(session) == {"plain": "update"}
    assert session.call("session/file", path="plain")["before"] == "cGxhaW4="
