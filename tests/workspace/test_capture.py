import shutil

import pytest
import trio
from hostler.workspace import capture, git
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.shadow import ShadowRepo


def shown(changes):
    return [path for path in changes.paths if path not in changes.withheld]


async def settle(ws):
    """Take snapshots until the next can be answered from timestamps alone."""
    await ws.capture()
    await trio.sleep(0.03)
    await ws.capture()


async def test_an_unchanged_workspace_starts_no_process(ws, monkeypatch):
    ws.write({"a": "1", "src/b": "2", ".gitignore": "*.log\nbuild/", "x.log": "", "build/o": ""})
    await settle(ws)
    monkeypatch.setenv("PATH", str(ws.path))
    ws.write({"a": "1", "build/new": ""})
    await ws.capture()
    assert [step for _, step in await ws.run(lambda: list(ws.repo.manifest.steps_since(0)))] == []


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("echo 2 > src/a", "src/a"),
        ("chmod +x src/a", "src/a"),
        ("rm src/a", "src/a"),
        ("touch empty/deep/new", "empty/deep/new"),
    ],
)
async def test_a_change_after_a_quiet_spell_is_seen(ws, script, path):
    ws.sh("mkdir -p src empty/deep; echo 1 > src/a")
    await settle(ws)
    assert await ws.changed_by(script) == [path]


def test_a_timestamp_within_a_tick_of_the_scan_is_not_trusted():
    second = 10**9
    assert not capture.is_settled(5 * second + 1, 5 * second + 10**7)
    assert capture.is_settled(5 * second + 1, 6 * second)
    assert not capture.is_settled(5 * second, 6 * second)


async def test_unchanged_files_are_not_read_again_and_dot_git_is_untouched(ws):
    ws.write({f"d{n % 9}/f{n}": str(n) for n in range(300)})
    ws.sh("touch -t 200001010000 d*/*; git init -q; git add .; git commit -qm first")
    await ws.capture()
    dot_git = {path: path.stat().st_mtime_ns for path in (ws / ".git").rglob("*")}
    # Storing any of these files again would bring its object back.
    for pack in ws.store.glob("objects/pack/*"):
        pack.unlink()
    assert await ws.changed_by("echo edit > d1/f1") == ["d1/f1"]
    assert b"in-pack: 1\n" in await ws.run(ws.repo.blobs.git, "count-objects", "-v")
    assert {path: path.stat().st_mtime_ns for path in (ws / ".git").rglob("*")} == dot_git


async def test_every_source_of_ignore_rules_counts_in_a_subfolder(make_workspace):
    repo, ws = make_workspace("repo"), make_workspace("repo/a [b]/app")
    repo.write({".gitignore": "*.top\n/a*/app/anchored\n", "../home/.config/git/ignore": "*.global\n"})
    repo.sh("git init -q; echo '*.info' > .git/info/exclude")
    ws.write({".gitignore": "*.own\r\n", "kept.top": "1"})
    ws.sh("git add -f kept.top")
    turn = await ws.turn("touch x.top x.global x.info x.own anchored seen ../outside; echo 2 > kept.top")
    assert shown(turn) == ["kept.top", "seen"] and len(turn.withheld) == 5
    assert "--- a/kept.top\n" in (await ws.diff(turn))[1].diff
    await ws.revert(turn)
    assert (ws / "kept.top").read_text() == "1"


async def test_a_linked_worktree_and_a_configured_ignore_file(make_workspace):
    make_workspace("repo").sh(
        "git init -q; git commit -qm first --allow-empty; git worktree add -q ../linked;"
        "echo '*.info' > .git/info/exclude; echo '*.mine' > ~/mine; git config --global core.excludesFile '~/mine'"
    )
    assert shown(await make_workspace("linked").turn("touch a.info a.mine seen")) == ["seen"]


async def test_a_workspace_that_its_repository_ignores_still_has_diffs(make_workspace):
    make_workspace("dotfiles").sh("git init -q; echo '*' > .gitignore")
    assert shown(await make_workspace("dotfiles/project").turn("touch a")) == ["a"]


async def test_files_in_nested_repositories_count(ws):
    ws.write({"lib/a": "1", "lib/inner/b": "1", "file": ""})
    ws.sh("git init -q empty; git init -q lib/inner; cd lib; git init -q; git add a; git commit -qm first")
    script = "echo 2 | tee lib/a lib/inner/b empty/c; rm file; git init -q file; touch file/d"
    assert await ws.changed_by(script) == ["empty/c", "file", "file/d", "lib/a", "lib/inner/b"]


async def test_a_file_that_becomes_ignored_is_not_a_deletion_and_is_then_left_out(ws):
    ws.write({"build/out": "1"})
    assert await ws.changed_by("echo build > .gitignore") == [".gitignore"]
    assert await ws.changed_by("echo 2 > build/out") == []


async def test_the_hostler_home_is_left_out_whatever_the_rules_say(ws):
    ws.write({".gitignore": "!*\n", "my [home]/journal": "1"})
    ws.repo, ws.private = ShadowRepo(ws / "my [home]/store", ws.path), [ws / "my [home]"]
    assert await ws.changed_by("echo 2 > 'my [home]/journal'; touch a") == ["a"]


async def test_no_configuration_alters_bytes_or_runs_a_program(ws, tmp_path, monkeypatch):
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    spy.chmod(0o755)
    content = b"$Id: mine $\r\ntwo\r\n"
    ws.write({"a": content, ".gitattributes": "* text eol=lf ident filter=x diff=x working-tree-encoding=UTF-16\n"})
    ws.sh("git init -q")
    config = f"[core]\nautocrlf = true\nfsmonitor = {spy}\n[filter.x]\nclean = {spy}\n[diff.x]\ntextconv = {spy}\n"
    ws.write({".git/config": config, "../home/.gitconfig": config})
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(spy))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "ran"))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'core.fsmonitor={spy}'")
    turn = await ws.turn("echo new > a")
    assert "-two\r\n" in (await ws.diff(turn))[0].diff
    await ws.revert(turn)
    assert (ws / "a").read_bytes() == content
    assert not (tmp_path / "ran").exists()


async def test_special_files_are_passed_over(ws):
    ws.write({"a": "1"})
    assert await ws.changed_by("rm a; mkfifo a b") == ["a"]


@pytest.mark.parametrize(("limit", "words"), [("MAX_FILES", "over 3 files"), ("MAX_BYTES", "MiB")])
async def test_a_large_workspace_is_refused_without_a_second_scan_until_it_shrinks(ws, monkeypatch, limit, words):
    monkeypatch.setattr(capture, limit, 3)
    ws.write({f"data/{n}": "x" for n in range(5)})
    with pytest.raises(SnapshotUnavailable, match=words):
        await ws.capture()
    assert not list(ws.store.glob("objects/*/*"))
    with monkeypatch.context() as patch, pytest.raises(SnapshotUnavailable, match=words):
        patch.delattr(capture.Capture, "run")
        await ws.capture()
    shutil.rmtree(ws / "data")
    assert await ws.changed_by("touch a") == ["a"]


async def test_missing_git_and_a_missing_workspace_are_named(ws, monkeypatch):
    with pytest.raises(SnapshotUnavailable, match="gone"):
        await ws.run(ShadowRepo(ws.store, ws / "gone").capture)
    monkeypatch.setenv("PATH", str(ws.path))
    with pytest.raises(SnapshotUnavailable, match="need git"):
        await ws.capture()


async def test_the_file_limit_counts_earlier_snapshots_exactly(ws, monkeypatch):
    monkeypatch.setattr(capture, "MAX_FILES", 30)
    ws.write({str(n): "" for n in range(29)})
    assert await ws.changed_by("echo 1 | tee 1 2; touch last") == ["1", "2", "last"]
    assert await ws.changed_by("mv last moved") == ["last", "moved"]
    with pytest.raises(SnapshotUnavailable, match="over 30 files"):
        await ws.turn("touch one-more")


async def test_edits_of_equal_size_in_quick_succession_are_seen(ws):
    for number in range(8):
        assert await ws.changed_by(f"echo {number} > a") == ["a"]


async def test_a_git_that_hangs_is_named_and_costs_only_that_snapshot(ws, monkeypatch):
    ws.write({"../bin/git": "#!/bin/sh\nexec /bin/sleep 1000\n"})
    (ws / "../bin/git").chmod(0o755)
    with monkeypatch.context() as patch, pytest.raises(SnapshotUnavailable, match="git config did not finish"):
        patch.setenv("PATH", str(ws / "../bin"))
        patch.setattr(git, "MAX_SECONDS", 0)
        await ws.capture()
    assert await ws.changed_by("touch a") == ["a"]


async def test_a_damaged_manifest_does_not_cost_later_turns(ws, make_workspace):
    await ws.turn("touch a")
    ws.repo.manifest.close()
    (ws.store / "manifest.db").write_text("damaged" * 1000)
    assert await make_workspace("work").changed_by("touch b") == ["b"]


async def test_snapshots_by_other_servers_hide_no_change(ws, make_workspace):
    async def others():
        async with trio.open_nursery() as nursery:
            for _ in range(4):
                nursery.start_soon(make_workspace("work").capture)

    await settle(ws)
    assert await ws.changed_by("echo 1 > a", meanwhile=others) == ["a"]


@pytest.mark.parametrize("init", ["git init -q --object-format=sha256", "git init -q; git config core.splitIndex true"])
async def test_what_an_unusual_index_tracks_is_covered(ws, init):
    ws.write({".gitignore": "build\n", "build/tracked": "1", "build/other": "1"})
    ws.sh(f"{init}; git add -f build/tracked")
    assert shown(await ws.turn("echo 2 | tee build/*")) == ["build/tracked"]


async def test_ignored_files_past_their_budget_are_left_out_and_cost_no_undo(ws, monkeypatch):
    monkeypatch.setattr(capture, "MAX_IGNORED_BYTES", 10)
    monkeypatch.setattr(capture, "MAX_FILES", 2)
    ws.write({".gitignore": "*.o\n.env\n", ".env": "key", "a.o": "0123456789", "b.o": "0123456789"})
    changes = await ws.turn("rm .env *.o")
    assert (changes.paths, list(changes.left)) == ([".env"], ["a.o", "b.o"])
