"""Taking a worktree's changes into the workspace, and into a branch."""

import base64

from tests.support.worker import command, pause, work
from tests.worktrees.steps import changed, everything_in, lines, refusal, run


def test_every_kind_of_change_is_shown_applied_and_undone(spawn, user, workspace, inside):
    user.commit({"text": "a\nb\n", "tool": "t", "old/deep/f": "f", "to-folder": "x", "to-file/x": "x", "to-link": "l"})
    user.sh(r"printf '\0\1' > binary; ln -s text link")
    before, session = everything_in(workspace), spawn()
    run(
        session,
        r"printf 'a\nc\nd\n' > text; chmod +x tool; rm -r old to-folder to-file to-link; printf '\0\2' > binary;"
        r"mkdir -p to-folder new/deep; echo y > to-folder/y; echo z > to-file; ln -s /etc to-link; ln -sfn tool link;"
        r"touch new/deep/$(printf 'caf\351')",
    )
    diff = session.call("session/diff")
    assert (len(diff["changes"]), diff["added_lines"], diff["removed_lines"]) == (11, 6, 6)
    assert next(each["diff"] for each in diff["changes"] if each["path"] == "text").endswith(" a\n-b\n+c\n+d\n")
    sides = session.call("session/file", path="binary")
    assert [base64.b64decode(sides[side]) for side in ("before", "after")] == [b"\0\1", b"\0\2"]
    applied = session.call("session/apply")
    assert applied["paths"] == [each["path"] for each in diff["changes"]]

    def files_of(folder):
        return {path: facts for path, facts in everything_in(folder).items() if not path.startswith(".git")}

    assert files_of(workspace) == files_of(inside(session).workspace)
    assert session.call("turn/diff", turn_id=applied["turn_id"])["changes"] == diff["changes"]
    assert session.turn(applied["turn_id"]).wait("notice")["code"] == "worktree_applied"
    assert session.call("turn/revert")["turn_ids"] == [applied["turn_id"]]
    assert everything_in(workspace) == before
    session.call("turn/reapply")
    assert files_of(workspace) == files_of(inside(session).workspace)


def test_it_merges_with_what_the_user_has_done_since(spawn, user, workspace):
    user.commit({"a": lines(*range(9)), "same": "old", "mode": "old"})
    (workspace / "crlf").write_bytes(b"\xef\xbb\xbf1\r\n2\r\n3\r\n4\r\n5\r\n")
    session = spawn()
    run(session, "sed -i s/1/agent/ a crlf; echo new > same; echo new > mode")
    user.sh("sed -i s/5/user/ a crlf; echo new > same; chmod 700 mode; git add -A; git commit -q --amend -m rewritten")
    user.sh("git switch -qc other; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert session.call("session/apply")["paths"] == ["a", "crlf", "mode"]
    assert user.files()["a"] == lines(0, "agent", 2, 3, 4, "user", 6, 7, 8)
    assert (workspace / "crlf").read_bytes() == b"\xef\xbb\xbfagent\r\n2\r\n3\r\n4\r\nuser\r\n"
    assert user.sh("stat -c %a mode; cat mode") == "700\nnew\n"
    session.call("session/apply", branch="work")
    assert user.sh("git rev-parse work^; git show work:a") == user.sh("git rev-parse HEAD; cat a")


def test_permissions_that_both_sides_changed_are_merged(spawn, user):
    user.commit({"a": "a"})
    user.sh("chmod 644 a")
    session = spawn()
    run(session, "chmod u+x a")
    user.sh("chmod go-r a")
    session.call("session/apply")
    assert user.sh("stat -c %a a") == "700\n"


def test_a_conflict_names_the_files_and_changes_nothing(spawn, user, workspace, tmp_path):
    user.commit(dict.fromkeys(["fine", "line", "binary", "deleted", "edited", "folder/f"], "old\n"))
    session = spawn()
    run(session, r"for f in fine line deleted added; do echo agent > $f; done; printf '\0' >> binary; rm edited")
    user.sh("for f in line edited added; do echo user > $f; done; sed -i 1iuser binary; rm deleted")
    before = everything_in(workspace)
    assert refusal(session, "session/apply") == ("conflict", ["added", "binary", "deleted", "edited", "line"])
    assert everything_in(workspace) == before
    (tmp_path / "outside").mkdir()
    user.sh(f"git checkout -q .; rm -r added folder; ln -s {tmp_path}/outside folder")
    run(session, "touch folder/new")
    assert refusal(session, "session/apply") == ("conflict", ["folder/new"])
    assert not list((tmp_path / "outside").iterdir()) and user.files()["fine"] == "old\n"


def test_later_applies_bring_only_what_is_not_in_place(spawn, user):
    user.commit({"a": "0\n", "b": "0\n"})
    session = spawn()

    def is_unapplied():
        return session.call("session/diff")["unapplied"]

    run(session, "echo 1 > a; echo 1 > b; touch junk")
    assert is_unapplied() and session.call("session/apply")["paths"] == ["a", "b", "junk"]
    assert not is_unapplied() and session.call("session/apply") == {"paths": []}
    user.sh("rm junk; echo user > b")
    run(session, "echo 2 > a")
    assert is_unapplied() and session.call("session/apply")["paths"] == ["a"]
    assert user.files() == {"a": "2\n", "b": "user\n"} and list(changed(session)) == ["a", "b", "junk"]
    session.call("turn/revert")
    assert user.files()["a"] == "1\n" and refusal(session, "session/delete") == ("conflict", ["a"])
    session.call("turn/revert")  # The turn before, in the worktree.
    assert not is_unapplied()
    user.sh("git checkout -q .")
    assert is_unapplied() and session.call("session/apply")["paths"] == ["a", "b", "junk"]
    session.call("session/delete")
    assert user.files() == {"a": "1\n", "b": "1\n", "junk": ""}


def test_the_agents_git_is_never_obeyed_or_applied(spawn, user, workspace, tmp_path):
    user.commit({"a": "a\n"})
    session, mark = spawn(), tmp_path / "ran"
    run(
        session,
        rf"printf '#!/bin/sh\ntouch {mark}\n' > run; chmod +x run; echo '* filter=x diff=x merge=x' > .gitattributes;"
        "git init -q sub; touch sub/f; mkdir link; echo 'gitdir: ../sub/.git' > link/.git; echo b >> a;"
        "for repo in . sub; do for hook in post-index-change reference-transaction post-checkout; do"
        " cp run $repo/.git/hooks/$hook; done; for key in core.fsmonitor filter.x.clean filter.x.smudge diff.external"
        ' diff.x.textconv merge.x.driver core.pager; do git -C $repo config $key "$PWD/run"; done; done',
    )
    user.sh("sed -i 1ifirst a")
    fork = session.fork(worktree=True)
    assert list(changed(fork)) == [".gitattributes", "a", "run", "sub/f"]
    fork.call("session/check", command="touch left")
    fork.call("session/apply", branch="work")
    fork.call("session/apply")
    user.sh("git status")
    assert list(workspace.rglob(".git")) == [workspace / ".git"] and not mark.exists()
    fork.call("session/delete")


def test_a_file_that_the_agent_ignores_is_not_taken_for_deleted(spawn, user):
    user.commit({"a": "a"})
    user.write({"notes/mine": "mine", "draft": "draft"})
    session = spawn()
    run(session, r"printf 'notes/\ndraft\n' > .gitignore")
    assert changed(session) == changed(session.fork(worktree=True)) == {".gitignore": "add"}


def test_a_turn_in_the_worktree_holds_off_an_apply_but_not_a_diff(spawn, user):
    session, gate = spawn(), user.gate()
    turn = session.start(work(command("touch a"), pause(gate)))
    with user.during(turn, gate):
        assert changed(session) == {"a": "add"}
        assert (
            refusal(session, "session/apply") == refusal(session, "session/check", command="ls") == ("conflict", None)
        )
        assert refusal(session, "session/delete") == ("conflict", ["a"])
    assert turn.finish().of("turn_completed")[0]["changed_paths"] == ["a"]


def test_a_branch_adds_objects_and_one_ref_and_leaves_out_the_users_edits(spawn, user, workspace, tmp_path):
    user.commit({"a": lines(*range(9)), "gone": "gone", "mine": "old", "tool": "tool"})
    user.sh(rf"printf '#!/bin/sh\ntouch {tmp_path}/ran\n' > .git/hooks/reference-transaction; chmod +x .git/hooks/r*")
    user.sh("sed -i s/7/user/ a; echo new > mine; touch untracked")
    start, session = user.sh("git rev-parse HEAD"), spawn()
    session.call("session/rename", title="Do the work")
    run(session, "sed -i s/1/agent/ a; rm gone; chmod +x tool; ln -s a link")
    user.sh("git -c core.hooksPath=none commit -qam moved")
    before = everything_in(workspace)
    assert session.call("session/apply", branch="agent/work") == {"paths": ["a", "gone", "link", "tool"]}
    after = everything_in(workspace)
    assert before.items() <= after.items() and not (tmp_path / "ran").exists()
    added = {path for path in after.keys() - before.keys() if not path.startswith(".git/objects/")}
    assert added == {".git/refs/heads/agent", ".git/refs/heads/agent/work"}
    assert user.sh("git log -1 --format='%an %s%n%P' agent/work") == f"Test Do the work\n{start}"
    assert user.sh("git show agent/work:a") == lines(0, "agent", *range(2, 9))
    listed = user.sh("git fsck --no-dangling; git ls-tree --format='%(objectmode) %(path)' agent/work")
    assert listed == lines("100644 a", "120000 link", "100644 mine", "100755 tool")
    for name in ("agent/work", "agent", "main/x"):
        assert refusal(session, "session/apply", branch=name) == ("conflict", None)
    for name in ("", "-f", "a..b", "a b", "HEAD", "../../config", "a//b", "@{-1}"):
        assert refusal(session, "session/apply", branch=name) == ("invalid_config", None)
    session.call("session/delete")


def test_work_is_unapplied_again_once_no_branch_holds_it(spawn, user):
    user.commit({"a": "old"})
    session = spawn()
    run(session, "echo new > a")
    session.call("session/apply", branch="work")
    user.sh("git branch -m work renamed")
    assert not session.call("session/diff")["unapplied"]
    user.sh("git branch -D renamed")
    assert refusal(session, "session/delete") == ("conflict", ["a"])
    user.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert refusal(session, "session/delete") == ("conflict", ["a"])
    session.call("session/apply", branch="again")
    user.sh("git switch -q again; git commit -q --amend -m reworded; git switch -q main")
    session.call("session/delete")


def test_a_branch_is_converted_as_the_users_own_commits_are(spawn, user):
    user.sh(r"git init -q; printf 'x\r\n' > kept.txt; git add .; git config filter.rot.clean 'tr a-z b-za'")
    user.commit({".gitattributes": "*.txt text=auto eol=crlf\n*.key filter=rot\n", "a.txt": "1\r\n2\r\n"})
    session = spawn()
    run(session, r"printf '3\r\n' | tee -a a.txt kept.txt; echo abc > new.key; : > .gitattributes")
    session.call("session/apply", branch="work")
    shown = user.sh(r"git cat-file blob work:a.txt | tr '\r' R; git show work:kept.txt work:new.key | tr '\r' R")
    assert shown == lines(1, 2, 3, "xR", "3R", "bcd")
