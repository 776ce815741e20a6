import pytest

from tests.support import temporary


@pytest.mark.parametrize("litter", ["litter", "used/litter"])
def test_a_temporary_folder_with_litter_in_it_or_above_it_is_passed_over(monkeypatch, tmp_path, litter):
    monkeypatch.setattr(temporary, "LITTER", ["litter"])
    used, clean = tmp_path / "above/used", tmp_path / "clean"
    for folder in (used, clean, tmp_path / "above" / litter):
        folder.mkdir(parents=True)
    assert temporary.choose([tmp_path / "absent", used, clean]) == clean
    with pytest.warns(match="Set TMPDIR"):
        assert temporary.choose([used]) == used
