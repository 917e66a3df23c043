import pytest

from streetsafe.errors import InputError
from streetsafe.storage import imports, votes
from streetsafe.workflows.ingestion.file_import import import_files

HEADER = "left,right,winner,voter "
ROWS = "a,b,left,1 b,c,left,1 c,d,left,2 "


def get_winners(study):
    return votes.read_vote_table(study)["winner"].tolist()


@pytest.mark.slow
def test_voter_ids_are_scoped_per_table(study, csv_factory):
    import_files(study, [csv_factory("east.csv", HEADER + "a,b,left,1")])
    import_files(study, [csv_factory("west.csv", HEADER + "c,d,left,1")])
    assert votes.read_vote_table(study)["voter"].nunique() == 2
    with pytest.raises(InputError, match="Several tables"):
        votes.erase_voter(study, "1")


@pytest.mark.slow
def test_corrected_table_replaces_vote_until_undone(study, csv_factory):
    import_files(study, [csv_factory("votes.csv", HEADER + ROWS + "d,a,left,2")])
    summary = import_files(study, [csv_factory("votes.csv", HEADER + ROWS + "d,a,right,2")])
    assert get_winners(study) == ["left", "left", "left", "right"]
    assert "1 of the earlier votes no longer count" in " ".join(map(str, summary.notes))
    assert votes.read_vote_table(study)["voter"].nunique() == 2
    imports.undo_import(study, 2)
    assert get_winners(study) == ["left"] * 4


@pytest.mark.slow
@pytest.mark.parametrize(("votes_option", "expected_count"), [("corrected", 4), ("separate", 8)])
def test_similar_table_requires_votes_option(study, csv_factory, cli, votes_option, expected_count):
    import_files(study, [csv_factory("first.csv", HEADER + ROWS + "d,a,left,2")])
    second_csv = csv_factory("second.csv", HEADER + ROWS + "d,a,right,2")
    assert "--votes corrected" in cli("import", study.name, second_csv).err
    cli("import", study.name, second_csv, "--votes", votes_option)
    assert len(get_winners(study)) == expected_count


@pytest.mark.slow
def test_subset_table_removes_no_votes(study, csv_factory):
    import_files(study, [csv_factory("friday.csv", HEADER + ROWS + "d,a,left,2")])
    import_files(study, [csv_factory("monday.csv", HEADER + ROWS)])
    assert len(get_winners(study)) == 4


@pytest.mark.slow
def test_stale_export_does_not_restore_corrected_vote(study, csv_factory, cli, tmp_path):
    import_files(study, [csv_factory("votes.csv", HEADER + ROWS + "d,a,left,2")])
    cli("export", study.name, "--layer", "votes", "--out", tmp_path / "download.csv")
    import_files(study, [csv_factory("votes.csv", HEADER + ROWS + "d,a,right,2")])
    import_files(study, [tmp_path / "download.csv"])
    assert get_winners(study) == ["left", "left", "left", "right"]


@pytest.mark.slow
@pytest.mark.parametrize("voter", ["0123456789ab", "Zhang-San"])
def test_erased_voter_is_purged_and_cannot_be_reimported(study, csv_factory, cli, tmp_path, voter):
    rows = f"{HEADER}{ROWS}a,c,equal,{voter} "
    import_files(study, [csv_factory("votes.csv", rows + "d,a,left,2")])
    corrected_csv = csv_factory("votes.csv", rows + "d,a,right,2")
    import_files(study, [corrected_csv])
    cli("export", study.name, "--layer", "votes", "--out", tmp_path / "download.csv")
    assert votes.erase_voter(study, voter)
    assert not any(voter.encode() in path.read_bytes() for path in study.directory.glob("study.sqlite*"))
    for source in (tmp_path / "download.csv", corrected_csv):
        assert list(import_files(study, [source]).format_refusals().values()) == [
            "this voter was erased from the study."
        ]
    for record in imports.list_imports(study):
        assert "equal" not in get_winners(study)
        imports.undo_import(study, record.id)


def test_erasing_sole_voter_deletes_import_record(study, csv_factory):
    import_files(study, [csv_factory("Li-Si.csv", HEADER + "a,b,left,7")])
    votes.erase_voter(study, "7")
    assert b"Li-Si" not in (study.directory / "study.sqlite").read_bytes()
