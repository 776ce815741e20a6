"""Which repository's ignore rules govern a workspace."""

import subprocess

from hostler.workspace.ignores import repository_top


def test_an_empty_git_folder_does_not_hide_the_repository_above(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "project/.git").mkdir(parents=True)
    assert repository_top(tmp_path / "project") == tmp_path
