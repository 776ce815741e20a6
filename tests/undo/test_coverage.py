"""What a revert covers, and that it says what it leaves."""

import json
import shutil
import time

import pytest
from hostler.platform.files import birth_time_ns
from hostler.testing import eventually
from hostler.workspace.capture import is_settled

from tests.support.puppet import given
from tests.support.worker import approval, command, edit, work
from tests.undo.user import diff_of

LARGE = "x" * (2**20 + 1)


def left_by(result):
    return {each.get("path"): each["reason"] for each in result["not_reverted"]}


@pytest.mark.parametrize("content", ["token: hunter2", LARGE + "hunter2"], ids=["small", "large"])
def test_an_ignored_file_in_a_moved_folder_goes_back(session, user, content):
    user.commit({".gitignore": "config/local.yml\n", "config/app.yml": "app", "config/local.yml": content})
    before = user.files()
    session.run(work(command("mv config settings")))
    after = user.files()
    assert "hunter2" not in json.dumps(session.call("turn/diff"))
    assert session.call("turn/revert")["not_reverted"] == []
    assert user.files() == before and not (user.workspace / "settings").exists()
    session.call("turn/reapply")
    assert user.files() == after


@pytest.mark.parametrize(
    "script", ["echo KEY=new$$ > .env", "rm .env", ": > .gitignore; echo A=$$ >> .env", "mv .env env"]
)
def test_an_ignored_secret_is_restored_and_never_shown(session, user, script):
    user.commit({".gitignore": ".env\n", ".env": "KEY=hunter2\n"})
    before = user.files()
    turn = session.run(work(command(script)))
    diff = session.call("turn/diff")
    assert next(change for change in diff["changes"] if change["path"] == ".env")["withheld"]
    assert session.error("turn/file", turn_id=turn.id, path=".env")["data"]["type"] == "unsupported"
    session.call("turn/revert")
    assert user.files() == before
    session.call("session/switch", override={"provider": "right"})
    handoff = given(session.run("What happened?"))["preamble"]
    assert ".env" in handoff and "hunter2" not in json.dumps([diff, handoff, session.journal()])


@pytest.mark.parametrize(
    "scripts",
    [["cp .env copy"], ["mv .env copy", "echo B=1 >> copy"], ["mv config settings; echo B=1 >> settings/local.yml"]],
    ids=["copied", "renamed and then edited", "moved and edited at once"],
)
def test_an_ignored_secret_is_not_shown_under_another_name(session, user, scripts):
    user.commit({".gitignore": ".env\nconfig/local.yml\n", ".env": "KEY=hunter2\n", "config/local.yml": "hunter2\n"})
    turn = session.start(work(*(step for script in scripts for step in (approval, command(script))), edit("a", "1")))
    turn.finish("allow")
    changes = session.call("turn/diff")["changes"]
    assert "hunter2" not in json.dumps(changes)
    assert [change["path"] for change in changes if not change.get("withheld")] == ["a"]


def test_what_git_tracks_is_covered_whatever_the_rules_say(session, user):
    user.commit({".vscode/settings.json": "0", "README": "0"})
    user.commit({".gitignore": ".vscode/\n", ".vscode/other": "0"})
    first = session.run(work(command("printf 1 > .vscode/settings.json")))
    assert "+1" in session.call("turn/diff", turn_id=first.id)["changes"][0]["diff"]
    user.write({".vscode/settings.json": "mine"})
    session.run(work(edit("README", "2")))
    assert session.call("turn/revert")["paths"] == ["README"]
    assert user.files()[".vscode/settings.json"] == "mine"


def test_what_git_tracks_stays_covered_when_its_folder_comes_to_ignore_itself(session, user):
    user.commit({"src/a": "0"})
    before = user.files()
    first = session.run(work(command("echo '*' > src/.gitignore; echo 1 > src/a")))
    assert diff_of(first) == (["src/.gitignore", "src/a"], [])
    assert diff_of(session.run(work(edit("src/a", "2")))) == (["src/a"], [])
    session.call("turn/revert", turn_id=first.id, later_turns=True)
    assert user.files() == before


def test_a_submodule_has_its_own_rules(session, user):
    user.sh(
        "git init -q ../library; cd ../library; mkdir dist; echo old | tee dist/tracked a.log; git add .;"
        "echo dist > .gitignore; git add .; git commit -qm first"
    )
    user.commit({".gitignore": "*.log\nvendor/\n"})
    user.sh("git submodule -q add -f ../library vendor/library; git commit -qm library")
    before = user.files()
    session.run(work(command("cd vendor/library; echo new | tee dist/tracked a.log")))
    changes = session.call("turn/diff")["changes"]
    assert ["+new" in change["diff"] for change in changes] == [True, True]
    session.call("turn/revert")
    assert user.files() == before


def test_the_diff_follows_a_change_of_workspace(server, spawn, user):
    user.commit({"web/main.py": "web", "api/main.py": "api"})
    session = spawn(user.workspace / "web")
    first = session.run(work(edit("main.py", "new web")))
    server.call("config/update", agent_id=session.agent_id, patch={"workspace": str(user.workspace / "api")})
    assert diff_of(session.run(work(command("echo new > main.py")))) == (["main.py"], [])
    assert session.error("turn/revert", turn_id=first.id, later_turns=True)["data"]["type"] == "unsupported"
    assert [session.call("turn/revert")["paths"] for _ in range(2)] == [["main.py"]] * 2
    assert user.files() == {"web/main.py": "web", "api/main.py": "api"}


def test_the_dot_folders_of_the_users_home_are_never_copied_or_reverted(server, spawn, user_home):
    (user_home / ".ssh").mkdir()
    (user_home / ".ssh/id").write_text("key")
    session = spawn(user_home)
    turn = session.run(work(command("echo host > .ssh/known_hosts; echo 1 > notes"), edit(".bashrc", "alias")))
    assert diff_of(turn) == (["notes"], [])
    assert list(left_by(session.call("turn/revert"))) == [".bashrc"]
    assert (user_home / ".ssh/known_hosts").exists()
    assert not any(b"known_hosts" in path.read_bytes() for path in server.home.glob("snapshots/*/manifest*"))


def test_a_moved_head_is_told(session, user):
    user.commit({"a": "main"})
    user.sh(
        "git checkout -qb feature; echo 1 > b; git add b; git commit -qm b; git checkout -q main; git pack-refs --all"
    )
    session.run(work(command("git checkout -q feature")))
    assert "HEAD has moved" in left_by(session.call("turn/revert", dry_run=True))[None]
    assert "HEAD has moved" in left_by(session.call("turn/revert"))[None]


def test_a_turn_that_only_committed_is_not_skipped(session, user):
    user.commit({})
    session.run(work(edit("a", "1")))
    turn = session.run(work(command("git add a; git commit -qm a")))
    result = session.call("turn/revert")
    assert (result["turn_ids"], result["paths"], list(left_by(result))) == ([turn.id], [], [None])
    assert session.call("turn/revert")["paths"] == ["a"]


def test_a_moved_repository_returns_whole(session, user):
    user.commit({".gitignore": "node_modules\n"})
    user.write({"lib/a": "a", "lib/node_modules/x/index.js": "x"})
    user.sh("cd lib; git init -q; echo node_modules > .git/info/exclude; git add a; git commit -qm first")
    before = user.files()
    session.run(work(command("mkdir vendor; mv lib vendor/moved; git -C vendor/moved status")))
    assert session.call("turn/revert")["not_reverted"] == []
    assert user.files() == before and not (user.workspace / "vendor").exists()
    assert user.sh("cd lib; git status --short; git log --format=%s") == "first\n"


def test_an_ignored_folder_that_was_renamed_is_not_deleted(session, user):
    user.commit({".gitignore": "data/\n", "data/only": "copy"})
    session.run(work(command("mv data kept; touch a")))
    assert "from data" in left_by(session.call("turn/revert"))["kept"]
    assert user.files() == {".gitignore": "data/\n", "kept/only": "copy"}


def test_modes_are_restored(session, user):
    user.sh("mkdir -m 700 private private/empty open; touch private/a key shared; chmod 600 key shared")

    def modes():
        return {path: path.stat().st_mode for path in user.workspace.rglob("*")}

    before = modes()
    turn = session.run(work(command("rm -r private key; echo new > key; chmod 644 shared; chmod 777 open")))
    after = modes()
    assert diff_of(turn)[0] == ["key", "private/a", "shared"]
    session.call("turn/revert")
    assert modes() == before
    session.call("turn/reapply")
    assert modes() == after


@pytest.mark.parametrize(
    ("step", "path"),
    [
        (edit("node_modules/x/index.js", "patched"), "node_modules/x/index.js"),
        (command("echo patched >> node_modules/x/index.js"), "node_modules"),
        (command("rm -r node_modules"), "node_modules"),
        (command("mkdir dist; touch dist/out"), "dist"),
        (command("mkdir .cache; echo '*' > .cache/.gitignore"), ".cache"),
        (command("echo more >> large.db"), "large.db"),
        (edit("../elsewhere", "text"), "{outside}/elsewhere"),
    ],
)
def test_what_is_not_covered_is_named(session, user, step, path):
    user.commit({".gitignore": "node_modules\ndist\n*.db\n", "node_modules/x/index.js": "x", "large.db": LARGE})
    with user.in_a_moment():
        session.run(work(edit("a", "1"), step))
    result = session.call("turn/revert")
    assert (result["paths"], list(left_by(result))) == (["a"], [path.format(outside=user.workspace.parent)])


def test_a_slow_git_costs_no_diff(start_server, user, tmp_path):
    (tmp_path / "bin").mkdir()
    slow_once = f'[ "$1" = check-ignore ] && mkdir "{tmp_path}/slept" 2>&- && sleep 6'
    (tmp_path / "bin/git").write_text(f'#!/bin/sh\n{slow_once}\nexec {shutil.which("git")} "$@"\n')
    (tmp_path / "bin/git").chmod(0o755)
    user.commit({"a": "0"})
    server = start_server({"PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin"})
    session = server.spawn({"workspace": str(user.workspace), "provider": "worker"})
    assert diff_of(session.run(work(edit("a", "1")))) == (["a"], [])
    assert (tmp_path / "slept").exists() and not session.of("notice", code="snapshot_skipped")


def test_a_key_that_is_taken_from_an_ignored_file_is_not_shown(session, user):
    user.commit({".gitignore": ".env\n", ".env": "AUTH=development_mode\nAPI_KEY=sk-4f9a81c2d07e55\n"})
    copy = session.run(work(command("echo \"key = '$(sed -n s/API_KEY=//p .env)'\" > a.py; head -1 .env > b.py")))
    removal = session.run(work(command("echo > a.py")))
    for turn, paths in ((copy, {"a.py": True, "b.py": None}), (removal, {"a.py": True})):
        changes = session.call("turn/diff", turn_id=turn.id)["changes"]
        assert {change["path"]: change.get("withheld") for change in changes} == paths
        assert "4f9a" not in str([changes, session.error("turn/file", turn_id=turn.id, path="a.py")])


def test_a_file_that_was_moved_in_is_listed_and_cannot_be_chosen(session, user, tmp_path):
    (tmp_path / "only").write_text("mine")
    if (born := birth_time_ns(tmp_path / "only")) is None:
        pytest.skip("This file system keeps no time of birth")
    eventually(lambda: is_settled(born, time.time_ns()))
    turn = session.run(work(command(f"mv {tmp_path}/only .")))
    assert diff_of(turn) == (["only"], [])
    assert "only copy" in session.error("turn/revert", turn_id=turn.id, paths=["only"])["message"]
    assert [each["path"] for each in session.call("turn/revert")["not_reverted"]] == ["only"]
    assert (user.workspace / "only").read_text() == "mine"
