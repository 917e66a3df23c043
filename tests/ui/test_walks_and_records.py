import pytest

from streetsafe.storage import complaint_records, walks
from streetsafe.workflows.ingestion.walk_import import save_drawn_walk
from tests.support.pages import assert_no_errors, run_page
from tests.support.synthetic_streets import add_photos_at, create_locations

pytestmark = pytest.mark.slow


def test_saved_walk_shows_lowest_scoring_stretch_and_can_be_weighted(study):
    add_photos_at(study, range(0, 400, 20), 0)
    save_drawn_walk(study, "To school", create_locations([0, 600], 0).to_numpy().tolist())
    app = run_page(study, "survey/residents?tab=walks")
    assert "Its weakest stretch is Unnamed street" in app.main.markdown[0].value
    assert_no_errors(app.main.toggle[0].set_value(False).run())
    assert not walks.read_walk_table(study).at["To school", "weighted"]


def test_complaints_page_counts_selected_categories(study):
    add_photos_at(study, range(0, 400, 20), 0)
    complaint_records.add_complaints(
        study, create_locations([10, 20, 30], 0).assign(day="2026-01-01", category=["Noise", "Noise", "Dark"])
    )
    app = assert_no_errors(run_page(study, "survey/residents?tab=records").main.multiselect[0].select("Noise").run())
    assert any(caption.value.startswith("Records compared: 2.") for caption in app.main.caption)
