from hostler.sdk import is_repository, repository_root


def test_an_empty_git_folder_is_no_repository(tmp_path):
    (tmp_path / "inner/.git").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    assert not is_repository(tmp_path / "inner")
    assert repository_root(tmp_path / "inner") == tmp_path


def test_a_linked_worktree_is_a_repository(tmp_path):
    (tmp_path / ".git").write_text("gitdir: ../elsewhere\n")
    assert is_repository(tmp_path)
