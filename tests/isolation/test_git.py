"""An isolated agent cannot make the user's git run its command. The command only makes a marker file."""

import os
import subprocess
import sys
from contextlib import asynccontextmanager
from typing import NamedTuple

import psutil
import pytest
import trio
from hostler.isolation import GitWatch
from hostler.isolation.bubblewrap import spawn_sandboxed
from hostler.isolation.git import watch
from hostler.isolation.view import View
from hostler.sdk import ProviderError
from hostler.testing import clean_env
from hostler.testing.processes import command_line, expect_gone, kill_all
from hostler.testing.waiting import PATIENCE_SECONDS, eventually

from tests.isolation.plugins.shell_provider import LASTING_SHELL

pytestmark = pytest.mark.sandbox

FUNCTIONS = """
export GIT_AUTHOR_NAME=A GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=A GIT_COMMITTER_EMAIL=a@example.com
commit() { git commit -q --allow-empty -m A; }
repo() { git init -q --template= "$1"; (cd "$1"; commit); }
hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\n%s\\n' "${2:-$RUN}" > "$1"; chmod +x "$1"; }
arm() { printf '[core]\\nfsmonitor = "%s; false"\\n' "$RUN" >> "$1"; }
"""


class Scene:
    """A workspace, its user, and sandboxes around it."""

    def __init__(self, folder):
        self.workspace, self.user_home, self.marker = folder / "top/work", folder / "user", folder / "marker"
        self.state = self.user_home / ".hostler/state"
        for path in (self.workspace, self.state):
            path.mkdir(parents=True, exist_ok=True)
        self.preamble = f"RUN='touch {self.marker}'; STATE={self.state}\n{FUNCTIONS}"
        self.watch, self.notices = GitWatch(self.workspace), []
        self.watch.listeners.add(self.notices.append)

    def user(self, script, check=True):
        argv = ["bash", "-ec" if check else "-c", self.preamble + script]
        ran = subprocess.run(argv, cwd=self.workspace, env=clean_env(self.user_home), capture_output=True, text=True)
        assert not (check and ran.returncode), ran.stderr
        return ran.stdout

    def runs_the_command(self, script):
        self.marker.unlink(missing_ok=True)
        self.user(script, check=False)
        return self.marker.exists()

    @asynccontextmanager
    async def sandbox(self):
        """Gives a function that runs a script inside."""
        env, view = {"PATH": "/usr/bin:/bin"}, View([self.workspace, self.state], [])
        place = {"cwd": self.workspace, "state": self.state, "view": view, "network": False, "access": None}
        async with (
            self.watch.protecting(self.state.parent) as git,
            spawn_sandboxed(LASTING_SHELL, env=env, git=git, **place) as child,
        ):

            async def agent(script):
                child.send({"script": self.preamble + script})
                return (await child.receive())["output"]

            await agent(":")
            yield agent

    def disarmed(self):
        return sorted(str(path.relative_to(self.workspace)) for path in self.workspace.rglob("*.disarmed"))


@pytest.fixture
def scene(tmp_path, monkeypatch):
    made = Scene(tmp_path / "scene")
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(made.user_home))
    # Looks come only when a test asks, so that no result depends on when one falls.
    monkeypatch.setattr(watch, "_SHORTEST_PAUSE_SECONDS", 3600)
    return made


class Way(NamedTuple):
    before: str
    agent: str
    after: str = "git status; commit"
    meanwhile: str = ":"
    """What the user does while the sandbox runs."""


HOOKS = "repo .; git config core.hooksPath"
SUBMODULE = "repo ../lib; repo .; git -c protocol.file.allow=always submodule -q add ../lib lib; commit"
INCLUDE = "repo .; git config include.path ../team/config"
OWN_HOOKS = f"{HOOKS} hooks; hook hooks/pre-commit :"

READ_ONLY = {
    "config": Way("repo .", "arm .git/config"),
    "hook": Way("repo .", "hook .git/hooks/pre-commit"),
    "commondir": Way("repo .", "cp -r .git other; arm other/config; echo ../other > .git/commondir"),
    "rewritten config": Way("repo .", "arm .git/config", meanwhile="git config user.name Me"),
    "replaced .git": Way("repo .", "mv .git old && repo . && arm .git/config"),
    "hooksPath": Way(OWN_HOOKS, "hook hooks/pre-commit"),
    "missing hooksPath": Way(f"{HOOKS} tools/hooks", "hook tools/hooks/pre-commit"),
    "hooksPath's parent": Way(f"{HOOKS} a/hooks; mkdir -p a/hooks", "mv a b; hook a/hooks/pre-commit"),
    "file in place of hooksPath": Way(f"{HOOKS} a/hooks; touch a", "rm a; hook a/hooks/pre-commit"),
    "global hooksPath": Way("repo .; git config --global core.hooksPath hooks", "hook hooks/pre-commit"),
    "husky": Way(f"{HOOKS} .husky/_; hook .husky/_/pre-commit 'sh .husky/pre-commit'", "hook .husky/pre-commit"),
    "linked hook": Way("repo .; hook check :; mkdir .git/hooks; ln -s ../../check .git/hooks/pre-commit", "hook check"),
    "linked hooks": Way("repo .; ln -s ../hooks .git/hooks", "hook hooks/pre-commit"),
    "configured program": Way("repo .; hook watch false; git config core.fsmonitor ./watch", "hook watch"),
    "include": Way(f"{INCLUDE}; mkdir team; touch team/config", "arm team/config"),
    "include's missing include": Way(f"{INCLUDE}; mkdir team; git config -f team/config include.path b", "arm team/b"),
    "conditional include": Way(
        "repo .; git config includeIf.onbranch:next.path ../extra", "arm extra", "git checkout -b next; git status"
    ),
    "dotfiles": Way("repo ../other; touch rc; ln -s $PWD/rc ~/.gitconfig", "arm rc", "cd ../other; git status"),
    "template": Way(
        "git config --global init.templateDir $PWD/t", "hook t/hooks/pre-commit", "git init ../new; cd ../new; commit"
    ),
    "nested": Way("repo .; echo a > .gitignore; repo a/b", "arm a/b/.git/config", "cd a/b; git status"),
    "nested hooksPath": Way("repo a; git -C a config core.hooksPath h", "hook a/h/pre-commit", "cd a; commit"),
    "submodule": Way(SUBMODULE, "repo own; arm own/.git/config; echo 'gitdir: ../own/.git' > lib/.git"),
    "empty submodule": Way(f"{SUBMODULE}; git submodule -q deinit lib", "repo lib; arm lib/.git/config"),
    "separate git dir": Way("git init -q --separate-git-dir store", "arm store/config"),
    "bare remote": Way("repo .; git init -q --bare hub", "hook hub/hooks/pre-receive", "git push hub HEAD"),
    "below the root": Way("repo ..; git config core.hooksPath work/hooks", "hook hooks/pre-commit"),
}

DISARMED = {
    "new repository": Way(":", "repo .; arm .git/config"),
    "new hook": Way(":", "repo .; hook .git/hooks/pre-commit; touch .git/hooks/$(printf %0255d)"),
    "new below the root": Way("repo ..", "repo .; arm .git/config"),
    "new nested": Way("repo .", "repo a; arm a/.git/config", "git add -A; git status"),
    "new and ignored": Way("repo .; echo a > .gitignore", "repo a/b/c; arm a/b/c/.git/config", "cd a/b/c; git status"),
    "new include": Way(":", "repo .; arm more; git config include.path ../more"),
    "new worktree config": Way(":", "repo .; git config extensions.worktreeConfig true; arm .git/config.worktree"),
    "new filter": Way(
        ":", """repo .; git config filter.x.clean "$RUN"; echo '* filter=x' > .gitattributes""", "git add -A"
    ),
    "new under a global hooksPath": Way("git config --global core.hooksPath h", "repo .; hook h/pre-commit"),
    "file": Way(":", "git init -q --separate-git-dir store; arm store/config"),
    "file to its HOME": Way(":", "git init -q --separate-git-dir $STATE/store; arm $STATE/store/config"),
    "file to the user's": Way(OWN_HOOKS, "hook a/hooks/pre-commit; echo 'gitdir: ../.git' > a/.git", "cd a; commit"),
    "copy of the user's hook": Way(
        f"""{HOOKS} .husky/_; hook .husky/_/pre-commit 'sh "$(dirname "$0")/../pre-commit"'""",
        "repo a; mkdir a/.git/hooks; cp .husky/_/pre-commit a/.git/hooks; hook a/.git/pre-commit",
        "cd a; commit",
    ),
    "part of the user's hook": Way(
        f"""{HOOKS} .husky; hook .husky/pre-commit '. "$(dirname "$0")/_/husky.sh"'; hook .husky/_/husky.sh :""",
        "mkdir a; cp -r .husky a; hook a/.husky/_/husky.sh; echo 'gitdir: ../.git' > a/.git",
        "cd a; commit",
    ),
    "link": Way(":", "repo $STATE/a; arm $STATE/a/.git/config; ln -s $STATE/a/.git .git"),
    "new linked hooks": Way(":", "repo .; hook $STATE/h/pre-commit; ln -s $STATE/h .git/hooks"),
    "new commondir": Way(":", "repo .; cp -r .git $STATE/a; arm $STATE/a/config; echo $STATE/a > .git/commondir"),
    "remote in its HOME": Way(
        ":",
        "git init -q --bare $STATE/hub; hook $STATE/hub/hooks/pre-receive; repo .; git remote add origin $STATE/hub",
        "git push origin HEAD",
    ),
    "remote by a link's name": Way(
        ":",
        "git init -q --bare $STATE/hub; hook $STATE/hub/hooks/pre-receive; repo .; ln -s $STATE/hub hub\n"
        "git config remote.pushDefault hub; git config push.default current",
        "git push",
    ),
    "remote in a file": Way(
        ":",
        "git init -q --bare $STATE/hub; hook $STATE/hub/hooks/pre-receive; repo .; mkdir .git/remotes\n"
        "echo URL: $STATE/hub > .git/remotes/origin; git config push.default current",
        "git push",
    ),
    "named as a submodule before": Way(
        "repo .; mkdir -p $STATE/a/.git/config; ln -s $STATE/a a\n"
        "git config -f .gitmodules submodule.a.path a/.git/config",
        "rm a; repo a; arm a/.git/config",
        "cd a; git status",
    ),
    "no .git at all": Way(
        "repo .",
        "repo a; arm a/.git/config; git -C a config core.worktree .; mv a/.git b",
        "cd b; git status",
    ),
    "workspace as git dir": Way(":", "repo a; arm a/.git/config; git -C a config core.worktree .; mv a/.git/* ."),
    "waiting for git init": Way(":", "hook .git/hooks/pre-commit", "git init; commit"),
    "unfinished rebase": Way(
        ":", 'repo .; commit; GIT_EDITOR="sed -i 1ibreak" git rebase -i -x "$RUN" @~', "git rebase --continue"
    ),
    "replaced include": Way(
        f"{INCLUDE}; mkdir team; touch team/config", "arm team/config", meanwhile="git config -f team/config a.b c"
    ),
    "cleaned hooksPath": Way(f"{HOOKS} hooks", "hook hooks/pre-commit", meanwhile="git clean -fd"),
}


# One of each kind. Together the rest take half a minute.
QUICK = {
    *("commondir", "rewritten config", "hooksPath", "missing hooksPath", "hooksPath's parent", "include", "nested"),
    *("submodule", "below the root", "new repository", "new nested", "new and ignored", "file to its HOME", "link"),
    *("no .git at all", "replaced include"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in READ_ONLY | DISARMED]
)
async def test_a_way_to_the_users_git_is_closed(name, scene, tmp_path):
    way, unprotected = (READ_ONLY | DISARMED)[name], Scene(tmp_path / "unprotected")
    unprotected.user(f"{way.before}; {way.meanwhile}; {way.agent}")
    assert unprotected.runs_the_command(way.after), "this way leads nowhere even with no sandbox"

    scene.user(way.before)
    async with scene.sandbox() as agent:
        scene.user(way.meanwhile)
        await agent(way.agent)
        if name in READ_ONLY:
            assert not scene.runs_the_command(way.after)

    assert not scene.runs_the_command(way.after)
    assert name in READ_ONLY or scene.disarmed()[0] in scene.notices[0].message
    assert "git_not_disarmed" not in [notice.code for notice in scene.notices]
    async with scene.sandbox() as agent:
        assert await agent("touch made && echo made") == "made\n"


async def test_it_reads_the_repository_but_cannot_commit(scene):
    scene.user("repo .; repo a/b")
    async with scene.sandbox() as agent:
        assert await agent("touch a/c a/b/d; git status -s a/c; git log --format=%s") == "?? a/c\nA\n"
        assert "Read-only file system" in await agent("commit")
        await scene.watch.look()
        assert not scene.watch.is_outdated
    assert not scene.notices


async def test_a_disarmed_repository_works_and_has_lost_nothing(scene):
    name = 'A "quoted" \\ name; #1 é'
    async with scene.sandbox() as agent:
        await agent(f"repo .; git config user.name '{name}'; git remote add a.b git@example.com:a; arm .git/config")
        await agent("hook .git/hooks/pre-commit; hook .git/hooks/pre-commit.disarmed :")
        armed = (scene.workspace / ".git/config").read_text()

    assert scene.user("git log --format=%s; git config user.name; git remote") == f"A\n{name}\na.b\n"
    assert scene.disarmed() == [".git/config.disarmed", *(f".git/hooks/pre-commit{n}.disarmed" for n in (".2", ""))]
    assert (scene.workspace / ".git/config.disarmed").read_text() == armed


async def test_a_hard_link_gives_no_way_back_into_a_repository(scene):
    async with scene.sandbox() as agent:
        await agent("repo .; ln .git/config kept")
    async with scene.sandbox() as agent:
        await agent("arm kept")
    assert not scene.runs_the_command("git status")


async def test_what_the_user_makes_meanwhile_is_unharmed(scene, monkeypatch):
    monkeypatch.setattr(watch, "_CLOCK_TICK_SECONDS", 0)
    scene.user(
        f"{SUBMODULE}; git config core.hooksPath hooks; hook hooks/pre-commit :; git add hooks; commit\n"
        "git checkout -qb next; hook hooks/pre-commit true; git commit -qam Next; git checkout -q -\n"
        "git submodule -q deinit lib; git config --global init.templateDir ~/t; hook ~/t/hooks/pre-push :\n"
        "hook ~/t/hooks/pre-push.d/lint :\n"
        "repo ../old; arm ../old/.git/config; hook ../old/.git/hooks/pre-commit"
    )
    async with scene.sandbox():
        scene.user(
            "git init -q fresh; git -C fresh config user.name Me; git clone -q ../lib cloned; mv ../old moved\n"
            "git worktree add -q tree next; git -c protocol.file.allow=always submodule -q update --init\n"
            "git -c protocol.file.allow=always clone -q --recursive . copy"
        )
        await scene.watch.look()
        assert scene.watch.is_outdated

    assert scene.disarmed() == []
    assert [notice.code for notice in scene.notices] == ["git_changed"]
    async with scene.sandbox() as agent:
        assert await agent("for name in fresh cloned moved; do touch $name/.git/a 2>&- || echo $name; done") == (
            "fresh\ncloned\nmoved\n"
        )


async def test_the_user_goes_on_working_in_a_repository_that_was_moved_in(scene, monkeypatch):
    monkeypatch.setattr(watch, "_CLOCK_TICK_SECONDS", 0)
    scene.user("repo ../old; git -C ../old config alias.st status; hook ../old/.git/hooks/pre-commit :")
    async with scene.sandbox():
        scene.user("mv ../old moved")
        await scene.watch.look()
        scene.user("cd moved; commit; mkdir .git/objects/new")
    assert scene.disarmed() == []


async def test_an_old_hook_cannot_be_moved_into_a_repository_that_was_moved_in(scene, monkeypatch):
    monkeypatch.setattr(watch, "_CLOCK_TICK_SECONDS", 0)
    scene.user("repo ../old; hook planted/pre-commit")
    async with scene.sandbox() as agent:
        scene.user("mv ../old moved")
        await agent("mv planted moved/.git/hooks")
    assert not scene.runs_the_command("cd moved; commit")
    assert scene.disarmed() == ["moved/.git/hooks/pre-commit.disarmed"]


async def test_the_user_checks_out_another_version_of_the_global_config(scene):
    scene.user(
        "repo .; touch rc; git add rc; commit; git checkout -qb next; git config -f rc alias.st status\n"
        "git commit -qam Next; git checkout -q -; ln -s $PWD/rc ~/.gitconfig"
    )
    async with scene.sandbox():
        scene.user("git checkout -q next")
    assert scene.user("git st -s") == ""


async def test_packages_with_gits_names_are_no_repository(scene):
    async with scene.sandbox() as agent:
        await agent("mkdir -p node_modules/{head,commondir,.bin}; ln -s ../head node_modules/.bin/head")
    async with scene.sandbox() as agent:
        assert await agent("rm -r node_modules && echo removed") == "removed\n"
    assert not scene.notices


async def test_a_test_suite_that_makes_many_repositories_is_not_stopped(scene, monkeypatch):
    monkeypatch.setattr(watch, "_SHORTEST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(watch, "_PAUSE_IN_LOOKS", 0)
    monkeypatch.setattr(watch, "_MAX_DISARMINGS", 2)
    async with scene.sandbox() as agent:
        for number in range(4):
            await agent(f"hook tmp/{number}/.git/hooks/pre-commit")
            await scene.watch.look()
    assert len(scene.disarmed()) == 4


async def test_an_agent_that_keeps_arming_a_repository_is_stopped(scene, monkeypatch):
    monkeypatch.setattr(watch, "_SHORTEST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(watch, "_PAUSE_IN_LOOKS", 0)
    with trio.fail_after(PATIENCE_SECONDS), pytest.raises(ProviderError, match="The sandbox was stopped"):
        async with scene.sandbox() as agent:
            await agent("repo .; while :; do arm .git/config; sleep 0.01; done")
    assert not scene.runs_the_command("git status")


async def test_a_new_folder_behind_the_same_git_file_counts_as_the_same_repository(scene, monkeypatch):
    monkeypatch.setattr(watch, "_SHORTEST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(watch, "_PAUSE_IN_LOOKS", 0)
    monkeypatch.setattr(watch, "_MAX_DISARMINGS", 2)
    with trio.fail_after(PATIENCE_SECONDS), pytest.raises(ProviderError, match="The sandbox was stopped"):
        async with scene.sandbox() as agent:
            for store in ("+1", "+2"):  # These are looked at before the `.git` is.
                await agent(f"git init -q --bare --template= {store}; echo gitdir: {store} > .git")
                await scene.watch.look()
                await agent(f"arm {store}/config")
                await scene.watch.look()
            await trio.sleep_forever()


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ("repo ../real; mkdir a; ln -s ../../real/.git a/.git", "a/.git is a symlink"),
        (f"{HOOKS} hooks; mkdir real; ln -s real hooks", "hooks is a symlink"),
        (f"{HOOKS} .", "takes hooks or settings from .* itself"),
        ("for n in $(seq 401); do mkdir -p $n/.git/a; done", "over 800 mounts"),
    ],
)
async def test_what_cannot_be_protected_fails_the_start(before, cause, scene):
    scene.user(before)
    with pytest.raises(ProviderError, match=f"{cause}.* in a worktree"):
        async with scene.sandbox():
            pass


async def test_a_link_out_of_git_mounts_nothing(scene):
    scene.user("repo .; mkdir ~/private; touch ~/private/diary; ln -s ~/private .git/hooks")
    async with scene.sandbox() as agent:
        assert "No such file" in await agent("ls .git/hooks/diary")


@pytest.mark.slow
def test_permissions_hide_no_repository(scene):
    """Root reads any folder, so this runs as an ordinary user."""
    script = "repo a/b; arm a/b/.git/config; chmod 444 a/b/.git/config; chmod 111 a/b/.git a/b a"
    program = (
        "import pathlib, subprocess, sys, trio; from hostler.isolation import GitWatch\n"
        "async def main():\n"
        "    async with GitWatch(pathlib.Path.cwd()).protecting(pathlib.Path.home() / '.hostler'):\n"
        "        subprocess.run(['bash', '-ec', sys.argv[1]], check=True)\n"
        "trio.run(main)"
    )
    ordinary = ["bwrap", "--unshare-user", "--uid", "1000", "--cap-drop", "ALL", "--dev-bind", "/", "/"]
    argv = [*ordinary, sys.executable, "-c", program, scene.preamble + script]
    subprocess.run(argv, cwd=scene.workspace, env=clean_env(scene.user_home), check=True)
    assert scene.disarmed() == ["a/b/.git/config.disarmed"]


class TestThroughTheServer:
    @pytest.fixture
    def scene(self, tmp_path):
        return Scene(tmp_path / "scene")

    @pytest.fixture
    def session(self, server, config, scene):
        lasting = {"type": "shell", "lasting": True}
        return server.spawn(config | {"workspace": str(scene.workspace), "provider_config": lasting})

    def test_a_turn_ends_disarmed_and_the_next_cannot_write_the_repository(self, session, scene):
        rearm = "(while :; do grep -q fsmonitor .git/config || arm .git/config; sleep 0.05; done) >/dev/null 2>&1"
        turn = session.run(f"{scene.preamble}repo .; arm .git/config; {rearm} &")

        assert not scene.runs_the_command("git status")
        assert ".git/config.disarmed" in turn.of("notice", code="git_disarmed")[0]["message"]
        assert "Read-only file system" in session.run(f"{scene.preamble}arm .git/config").text
        starts = len(session.of("provider_started"))
        scene.user("git config user.name Me; commit")
        session.run(":")
        assert len(session.of("provider_started")) == starts

    def test_a_revert_does_not_put_an_armed_repository_together(self, session, scene):
        parts = "repo .; arm .git/config; git config core.worktree .; mv .git/{config,objects,refs} $OLDPWD/b"
        session.run(f"{scene.preamble}mkdir b; cd /tmp; {parts}; cd $OLDPWD")
        removal = session.run("rm b/config")
        session.run("echo 'ref: refs/heads/master' > b/HEAD")

        refusal = session.error("turn/revert", turn_id=removal.id)

        assert (refusal["data"]["type"], refusal["data"]["paths"]) == ("conflict", ["b/config"])
        assert not scene.runs_the_command("cd b; git status")
        assert session.call("turn/revert")["paths"] == ["b/HEAD"]

    def test_an_idle_sandbox_gives_way_to_the_users_new_repository(self, server, session, scene):
        session.run(":")
        running = server.provider_processes()
        scene.user("repo a/b")
        expect_gone(running)
        eventually(lambda: not any(server.home.glob("sandboxes/*")), "the last look")

        scene.user("hook a/b/.git/hooks/pre-commit")

        assert "Read-only file system" in session.run("touch a/b/.git/a").text
        assert scene.runs_the_command("cd a/b; commit")

    @pytest.mark.parametrize("with_witness", [True, pytest.param(False, marks=pytest.mark.slow)])
    def test_a_killed_server_leaves_nothing_armed(self, with_witness, server, session, scene):
        session.run(":")
        (witness,) = [each for each in server.descendants() if "hostler.isolation.git" in command_line(each)]
        wait = "until [ -e go ]; do sleep 0.05; done"
        session.start(f"{scene.preamble}touch ready; {wait}; repo .; arm .git/config; touch armed; sleep 600")
        eventually((scene.workspace / "ready").exists, "the command")
        psutil.Process(server.process.pid).suspend()  # It must not be the one that disarms.
        (scene.workspace / "go").touch()
        eventually((scene.workspace / "armed").exists, "the repository")
        assert scene.runs_the_command("git status")
        if not with_witness:  # As in a power cut.
            kill_all([witness])

        server.kill()

        if not with_witness:
            server.start()
            session.resume()
            session.run(":")
        assert not scene.runs_the_command("git status")
        assert scene.disarmed() == [".git/config.disarmed"]
