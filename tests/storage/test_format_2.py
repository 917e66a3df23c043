"""Backward compatibility with the study and model written by version 0.6.0 (format 2)."""

import pandas as pd
import pytest

from streetsafe import api
from streetsafe.learning.model import serialise_model
from streetsafe.storage import complaint_records, models, walks
from streetsafe.workflows.training.model_files import find_model
from tests.support.legacy_studies import FORMAT_2, open_fixture_study


@pytest.fixture
def format_2_study(tmp_path):
    return open_fixture_study(FORMAT_2, tmp_path)


@pytest.mark.slow
def test_photo_scores_are_preserved(format_2_study):
    expected = pd.read_csv(FORMAT_2 / "scores.csv")
    assert api.read_study(format_2_study.directory)["score"].tolist() == pytest.approx(
        expected["score"].tolist(), abs=1e-4
    )


@pytest.mark.slow
def test_stretch_ids_and_names_are_preserved(format_2_study):
    expected = pd.read_csv(FORMAT_2 / "stretches.csv").set_index("id")
    assert (
        api.read_study(format_2_study.directory, "stretches").set_index("id")["name"].to_dict()
        == expected["name"].to_dict()
    )


@pytest.mark.slow
def test_user_entered_data_is_preserved(format_2_study):
    problems = api.read_problems(format_2_study.directory).query("decision == 'confirmed'")
    assert problems[["note", "owner", "revisit"]].to_numpy().tolist() == [["已现场核实", "Roads office", "2027-06-01"]]
    assert api.read_catalogue(format_2_study.directory).query("not placeholder")["unit_cost"].tolist() == [900]
    assert format_2_study.settings.budget == 250_000
    assert walks.read_walk_table(format_2_study)["weighted"].to_dict() == {"To school": True}
    assert complaint_records.read_complaints(format_2_study)["category"].tolist() == ["Lighting", "Noise"]


def test_exported_model_matches_active_model(format_2_study):
    assert serialise_model(find_model(str(FORMAT_2 / "model.zip"))) == serialise_model(
        models.load_active_model(format_2_study)
    )
