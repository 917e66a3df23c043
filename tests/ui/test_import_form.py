"""The import form after a refusal, the lifetime of an import's summary, and moving a photo."""

import re

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from streetsafe.jobs import queue
from streetsafe.storage import photos, registry
from streetsafe.storage.imports import list_imports
from streetsafe.workflows.ingestion.import_history import undo_import
from tests.support.browser import click_map, open_tab, wait_for_script_run
from tests.support.frames import FRAME_PATHS
from tests.support.pages import find_by_label, run_page
from tests.support.processes import run_server, wait_for_job

PATH_LABEL = "Folder, zip file or video clip on this computer"
DATUM_LABEL = "Coordinate system (datum) of the file"
TRACK = b"""<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="31" lon="103.6"><time>2026-01-01T00:00:00Z</time></trkpt>
<trkpt lat="31.0003" lon="103.6"><time>2026-01-01T00:00:10Z</time></trkpt>
</trkseg></trk></gpx>"""


def upload_positions(app):
    app.file_uploader[1].upload("positions.csv", b"photo,lat,lon\na.jpg,31,103.6", "text/csv").run()


@pytest.mark.slow
def test_refused_import_keeps_its_form_in_the_new_study(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:01:01 08:00:05"
    Image.open(FRAME_PATHS[0]).save(tmp_path / "a.jpg", exif=exif)
    app = run_page(registry.open_study("Guanggu"), "ingestion/study")
    app.text_input("import-form-0-study").set_value(tmp_path.name[-30:])
    app.file_uploader[1].upload("ride.gpx", TRACK, "application/gpx+xml").run()
    find_by_label(app.selectbox, DATUM_LABEL).set_value("bd09").run()
    find_by_label(app.text_input, PATH_LABEL).set_value(str(tmp_path)).run()
    find_by_label(app.button, "Import and score").click().run()
    study = registry.open_study(tmp_path.name[-30:])
    assert wait_for_job(queue.get_latest_job(study, "import")).state == "failed"
    assert "Enter how many hours" in app.run().error[0].value
    assert app.number_input[0].label.startswith("How many hours")
    assert find_by_label(app.text_input, PATH_LABEL).value == str(tmp_path)
    assert find_by_label(app.selectbox, DATUM_LABEL).value == "bd09"
    assert "Run it again" not in [button.label for button in app.button]


@pytest.mark.slow
def test_success_empties_the_form_and_its_summary_expires_with_the_counts(study):
    app = run_page(study, "ingestion/study")
    upload_positions(app)
    find_by_label(app.button, "Import and score").click().run()
    assert wait_for_job(queue.get_latest_job(study, "import")).state == "done"
    assert "Added: 1." in app.run().success[0].value
    assert DATUM_LABEL not in [box.label for box in app.selectbox]
    undo_import(study, list_imports(study)[0].id)
    assert not app.run().success
    assert not run_page(study, "ingestion/study").success


@pytest.mark.slow
def test_refused_study_name_stays_in_its_field(study):
    app = run_page(study, "ingestion/study")
    find_by_label(app.text_input, "Name of a new study").set_value(study.name)
    assert find_by_label(app.button, "Create").click().run().error
    assert not app.get("form")[0].proto.form.clear_on_submit
    assert find_by_label(app.text_input, "Name of a new study").value == study.name


def test_first_click_after_moving_a_photo_takes_effect(ride_study, page):
    positions = photos.read_photo_table(ride_study)[["lat", "lon"]]
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/study?study={ride_study.directory.name}&tab=review&section=edit")
        expect(page.get_by_text("Tick photos in the list")).to_be_visible()
        wait_for_script_run(page)
        page.get_by_test_id("data-grid-canvas").locator("tbody td").first.wait_for(state="attached")
        page.locator(".dvn-scroller").click(position={"x": 16, "y": 52}, delay=50)
        page.get_by_role("button", name=re.compile("Move$")).click()
        click_map(page, position={"x": 120, "y": 200})
        page.get_by_role("button", name="Save this position").click()
        expect(page.get_by_text("The photo was moved")).to_be_visible()
        open_tab(page, "Imports")
        expect(page.get_by_role("button", name="Undo this import")).to_be_visible()
    assert not photos.read_photo_table(ride_study)[["lat", "lon"]].equals(positions)
