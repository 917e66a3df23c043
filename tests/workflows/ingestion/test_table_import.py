import pandas as pd
import pytest

from streetsafe.storage import judgements, photos
from tests.support.edge_case_files import A, B, C, D

pytestmark = pytest.mark.slow


def test_score_export_and_gis_label_column_import_only_locations(edge_case_photo_directory, study, cli, tmp_path):
    cli("score", edge_case_photo_directory / "clean.jpg", "--out", tmp_path / "scores.csv")
    (tmp_path / "gis.csv").write_text("photo,lat,lon,label,方向\ngate.jpg,31,104,North gate,东北\n", encoding="utf-8")
    for name in ("scores.csv", "gis.csv"):
        assert cli("import", study.name, tmp_path / name).status == 0
    assert photos.read_photo_table(study)[["lat", "heading"]].fillna(0).to_numpy().tolist() == [[30.99, 0], [31, 45]]
    assert judgements.read_judgements(study).empty


def test_vote_import_is_idempotent_and_round_trips(edge_case_table_directory, study, cli, tmp_path):
    source, extended_path, output_path = (
        edge_case_table_directory / "votes-upset.csv",
        tmp_path / "grown.csv",
        tmp_path / "out.csv",
    )
    extended_path.write_text(source.read_text() + f"{A},{B},left\n")
    assert "Added: 19." in cli("import", study.name, source).out
    assert "Added: 1. Already in the study: 19." in cli("import", study.name, extended_path).out
    cli("export", study.name, "--layer", "votes", "--out", output_path)
    assert "Added: 0." in cli("import", study.name, output_path).out
    assert cli("rank", output_path).out == cli("rank", extended_path).out
    cli("export", study.name, "--layer", "labels", "--out", output_path)
    assert pd.read_csv(output_path, index_col="photo")["label"].to_dict() == {
        A: "safe",
        B: "safe",
        C: "unsafe",
        D: "unsafe",
    }


def test_corrected_table_adds_new_votes_and_separate_survey_adds_all(study, cli, tmp_path):
    for rows, expected_added in [
        ("1,a,b,left 2,b,c,maybe 3,c,d,left", 2),
        ("1,a,b,left 2,b,c,equal 3,c,d,left", 1),
        ("1,a,b,left 2,d,a,left", 2),
    ]:
        (tmp_path / "votes.csv").write_text("\n".join(["vote_id,left,right,winner", *rows.split()]))
        assert f"Added: {expected_added}." in cli("import", study.name, tmp_path / "votes.csv").out


def test_labels_can_be_imported_before_photos(edge_case_photo_directory, study, cli, tmp_path):
    (tmp_path / "labels.csv").write_text("photo,label\nCLEAN,safe\nmissing,unsafe\n")
    assert cli("import", study.name, tmp_path / "labels.csv").status == 0
    assert cli("import", study.name, edge_case_photo_directory / "clean.jpg").status == 0
    assert photos.read_photo_table(study).join(judgements.read_judgements(study).rename("safe")).dropna(subset="file")[
        "safe"
    ].tolist() == [1]


def test_summary_counts_rows_once_and_datum_change_as_update(study, csv_factory, cli):
    combined_csv = csv_factory("both.csv", "photo,lat,lon,label a,31,103.6,safe b,31.01,103.6,unsafe")
    assert "Added: 2. Already in the study: 0." in cli("import", study.name, combined_csv).out
    assert (
        "Added: 0. Changed: 2. Already in the study: 0."
        in cli("import", study.name, combined_csv, "--datum", "gcj02").out
    )
