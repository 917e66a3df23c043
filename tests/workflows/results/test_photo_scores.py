import numpy as np
import pandas as pd
import pytest

from streetsafe.storage import models
from streetsafe.workflows.results.photo_scores import score_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.edge_case_files import (
    CLEAN_IMAGE_VARIANTS,
    EXIF_LOCATIONS,
    EXPECTED_REJECTION_REASONS,
    INJECTION_FILE_NAME,
)
from tests.support.frames import RIDE_PHOTO_COUNT


@pytest.mark.slow
def test_score_command_handles_edge_case_files(edge_case_photo_directory, cli, tmp_path):
    result = cli("score", edge_case_photo_directory, "--out", tmp_path / "scores.csv")
    table = pd.read_csv(tmp_path / "scores.csv", index_col="photo", dtype={"state": str})
    assert result.status == 0
    assert len(table) == 21
    variables = ["greenery", "sky", "wall", "fence", "sidewalk", "wire", "entropy", "cars"]
    columns = ["lat", "lon", "score", "verdict", *variables, "state", "problem", "policy", "model", "correction"]
    assert list(table) == [
        *columns,
        *models.load_bundled_model("refined").condition_names,
        "street_type",
        "view_direction",
        "inspected",
    ]
    assert {"都江堰街景/幸福路 01.jpg", INJECTION_FILE_NAME, "UPPER.JPG"} < set(table.index)
    assert "._clean" not in result.err
    assert table.loc[table["score"].isna(), "problem"].str.split(":").str[0].to_dict() == EXPECTED_REJECTION_REASONS
    assert {name: tuple(row) for name, row in table[["lat", "lon"]].dropna().iterrows()} == EXIF_LOCATIONS
    assert (table.loc[CLEAN_IMAGE_VARIANTS[:-1], "score"] - table.at["clean.jpg", "score"]).abs().max() < 0.05
    assert table["state"].dropna().str.fullmatch("[01]{8}").all()


@pytest.mark.parametrize("kind", ["paper", "refined"])
def test_score_is_identical_for_single_batch_and_study(ride_photo_directory, ride_study, kind):
    directory, model = ride_photo_directory, models.load_bundled_model(kind)
    batch_scores = score_photos(directory, model).table.set_index("photo")
    study_scores = compute_study_results(ride_study, model).photos.set_index("name")
    assert batch_scores["score"].count() == RIDE_PHOTO_COUNT
    np.testing.assert_allclose(study_scores.loc[batch_scores.index, "score"], batch_scores["score"], atol=1e-9)
    for name in batch_scores.index[::24]:
        single_scores = score_photos(directory / name, model).table.set_index("photo")
        pd.testing.assert_series_equal(single_scores.loc[name], batch_scores.loc[name])
