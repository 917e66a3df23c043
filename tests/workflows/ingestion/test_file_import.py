import pytest

from streetsafe.storage import registry


@pytest.mark.slow
def test_rejected_import_neither_creates_nor_deletes_study(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    registry.locate_study(str(tmp_path / "Mine"), create=True)
    (tmp_path / "odd.csv").write_text("a,b\n1,2\n")
    assert cli("import", "Never made", tmp_path / "odd.csv").status == 2
    assert "Never made" not in registry.list_studies().values()
    assert cli("import", "Mine", "odd.csv").status == 2
    assert (tmp_path / "Mine/study.sqlite").exists()
