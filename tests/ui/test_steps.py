import json

import pytest

from benchmarks.synthetic_study import generate_road_grid
from streetsafe.planning.rules import MeasureRule
from streetsafe.storage import layers
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.planning.checklist import get_step_completion
from streetsafe.workflows.planning.rules import save_rules
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.pages import assert_no_errors, find_by_label, run_page

pytestmark = pytest.mark.slow


def list_completed_steps(study):
    return [step for step, is_done in get_step_completion(study, compute_study_results(study)).items() if is_done]


def test_first_step_opens_import_form(study):
    app = assert_no_errors(
        find_by_label(run_page(study, "ingestion/study?tab=model").button, "Next: Add photos").click().run()
    )
    assert "Import and score" in [button.label for button in app.button]


def test_import_without_inference_completes_only_photos_step(study, sample_photo_directory):
    import_photos(study, sample_photo_directory)
    assert list_completed_steps(study) == ["photos"]


def test_road_layer_completes_roads_step(ride_study):
    layers.store_layer(ride_study, "roads", generate_road_grid(2))
    assert list_completed_steps(ride_study) == ["photos", "scores", "positions", "roads"]


def test_next_step_opens_matching_tab(ride_study):
    app = assert_no_errors(
        find_by_label(run_page(ride_study, "ingestion/study").button, "Next: Add roads").click().run()
    )
    assert find_by_label(app.main.button_group, "Tab").value == "layers"


def test_currency_change_does_not_complete_costs_step(study, cli):
    cli("catalogue", study.name, "--currency", "EUR")
    assert "costs" not in list_completed_steps(study)


def test_custom_cost_completes_costs_step(study):
    save_rules(study, [MeasureRule("Remove railings", "railings", "m", 1, 80)])
    assert "costs" in list_completed_steps(study)


def test_next_step_updates_after_road_upload(ride_study):
    app = find_by_label(run_page(ride_study, "ingestion/study").button, "Next: Add roads").click().run()
    road = {"type": "LineString", "coordinates": [[114.4075, 30.5078], [114.4077, 30.5098]]}
    file = json.dumps({"type": "Feature", "properties": {"name": "Long Road"}, "geometry": road})
    app.file_uploader[0].upload("roads.geojson", file.encode(), "application/json").run()
    app = assert_no_errors(find_by_label(app.button, "Add the layer").click().run())
    assert "Next: Review the problems" in [button.label for button in app.button]
    assert "name" in app.success[0].value
