import pandas as pd
import pytest
import shapely

from streetsafe.jobs import queue
from streetsafe.storage import layers, photos, registry
from tests.support import clips
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.processes import wait_for_job

pytestmark = pytest.mark.slow


def test_clip_import_matches_preview(study, tmp_path):
    samples = [clips.pack_camm5(location) for location in clips.generate_northward_track(10)]
    clip = clips.write_clip(tmp_path / "骑行.mp4", clips.generate_frames(10), samples=samples)
    app = run_page(study, "ingestion/study")
    find_by_label(app.text_input, "Folder, zip file or video clip on this computer").set_value(str(clip)).run()
    assert_no_errors(find_by_label(app.number_input, "Metres between frames").set_value(50).run())
    assert "Clips: 1. Route: 0.10 km. Frames to take: 2." in [line.value for line in app.markdown]
    find_by_label(app.button, "Import and score").click().run()
    assert wait_for_job(queue.get_latest_job(study, "import")).state == "done"
    assert len(photos.read_photo_table(study)) == 2


def test_empty_dujiangyan_study_offers_ride_section():
    app = run_page(registry.open_study("Dujiangyan"), "results/map")
    assert app.header[0].value == "Points that need a photo: 522"
    assert_no_errors(find_by_label(app.button, "Ride the streets").click().run())
    assert "Get the roads from OpenStreetMap" in [button.label for button in app.button]


def test_ride_section_lists_uncovered_streets(study):
    street = shapely.LineString([clips.convert_offset_to_lat_lon(north)[::-1] for north in (0, 150)])
    layers.store_layer(study, "roads", pd.DataFrame({"name": ["幸福路"], "shape": [street]}))
    app = run_page(study, "ingestion/study")
    assert_no_errors(find_by_label(app.main.button_group, "Show").set_value("ride").run())
    assert app.dataframe[0].value.to_numpy().tolist() == [["幸福路", 150, "No photo"]]
