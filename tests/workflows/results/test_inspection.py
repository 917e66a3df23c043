"""Inspection of a study and of loose photos, with the real network."""

import shutil

import numpy as np
import pandas as pd
import pytest

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.storage import examples, feature_store, models
from streetsafe.storage.inspections import read_inspections, store_inspections
from streetsafe.vision.inspection import load_inspection_head
from streetsafe.vision.inspection_table import InspectionTable
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.results import inspection
from streetsafe.workflows.results.condition_locations import render_condition_location
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import frames
from training.example_export import export_example


@pytest.fixture
def photo_directory(tmp_path):
    """Three photos, of which the first two have a position."""
    for path in frames.FRAME_PATHS[:3]:
        shutil.copy(path, tmp_path)
    pd.read_csv(frames.LOCATIONS_CSV).sort_values("photo").head(2).to_csv(tmp_path / "photos.csv", index=False)
    return tmp_path


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_study_inspection_resumes_keeps_scores_and_matches_score_command(
    installed_detailed_network, study, inspectable_model, photo_directory
):
    models.activate_model(study, inspectable_model)
    import_photos(study, photo_directory, photo_directory / "photos.csv", "gcj02")
    analyse_study(study)
    scores = compute_study_results(study).photos["score"]
    assert inspection.needs_inspection(study)
    assert inspection.inspect_study(study) == 2
    assert not inspection.needs_inspection(study)
    assert inspection.inspect_study(study, all_photos=True) == 1

    results = compute_study_results(study)
    pd.testing.assert_series_equal(results.photos["score"], scores)
    model_directory = models.get_model_directory(study, models.get_model_history(study)[-1])
    exported, scored = api.read_study(study.directory), api.score(photo_directory, model=model_directory, inspect=True)
    columns = ["score", *results.diagnosis.condition_names]
    np.testing.assert_allclose(exported[columns], scored[columns], atol=1e-4)  # Exports are rounded.
    assert exported["street_type"].tolist() == scored["street_type"].tolist()
    assert scored["inspected"].all()

    photo_id, name = results.diagnosis.detected.stack().idxmax()
    assert render_condition_location(study, results, photo_id, name).size == (480, 410)
    feature_vector = results.features.loc[photo_id].to_numpy()
    feature_store.store_feature_arrays(study, {int(photo_id): ("another segmenter", feature_vector)}, {}, [])
    assert read_inspections(study).index.tolist() == scores.index.drop(photo_id).tolist()


def test_quick_model_skips_default_inspection_and_refuses_explicit_one(ride_study, photo_directory):
    assert inspection.inspect_study(ride_study) == 0
    with pytest.raises(InputError, match="only with the current detailed model"):
        inspection.inspect_study(ride_study, all_photos=True)
    with pytest.raises(InputError, match="only with the current detailed model"):
        api.score(photo_directory, model="refined", inspect=True)


@pytest.mark.slow
def test_example_files_restore_inspections(planning_context, study, inspectable_model, tmp_path):
    wuhan_copy = planning_context.study
    photo_ids = feature_store.read_processed_locations(wuhan_copy).index[[3, 200]]
    generator = np.random.default_rng(0)
    output_count = len(load_inspection_head().output_names)
    shapes = [(2, output_count), (2, output_count, 2), (2, 4, 256)]
    stored = InspectionTable(photo_ids, *(generator.random(shape).astype(np.float16) for shape in shapes))
    store_inspections(wuhan_copy, stored)
    export_example(wuhan_copy, tmp_path)
    examples.load_example(tmp_path, study)
    for name, values in vars(read_inspections(study)).items():
        np.testing.assert_array_equal(values, getattr(stored, name))
