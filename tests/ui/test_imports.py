"""Import validation, undo and datum correction in Chromium."""

from playwright.sync_api import expect

from streetsafe.storage import imports, photos, registry
from tests.support.browser import open_tab, select_option, upload_files, wait_for_script_run


def test_distant_import_confirmation_undo_and_datum_correction(dashboard_factory, page, tmp_path):
    for name, lon in (("here", 103.6), ("elsewhere", 114.3)):
        (tmp_path / f"{name}.csv").write_text(f"photo,lat,lon\n{name}.jpg,31,{lon}")
    url = dashboard_factory()
    study = registry.open_study("Mine", create=True)
    page.goto(f"{url}/study?study={study.directory.name}")
    uploaded_files = page.get_by_test_id("stFileChipName")
    # The form keeps its file until the import has succeeded.
    for name, outcome, file_count in (("here", "Added: 1.", 0), ("elsewhere", "km from the rest of the study", 1)):
        upload_files(page, [tmp_path / f"{name}.csv"], 1)
        expect(page.get_by_text("The points should be on roads")).to_be_visible()
        wait_for_script_run(page)
        page.get_by_role("button", name="Import and score").click()
        expect(page.get_by_text(outcome)).to_be_visible()
        expect(uploaded_files).to_have_count(file_count)
    assert photos.read_photo_table(study)["name"].tolist() == ["here.jpg"]
    page.get_by_role("button", name="Use these positions anyway").click()
    expect(page.get_by_text("Added: 1.")).to_be_visible()
    expect(uploaded_files).to_have_count(0)

    open_tab(page, "Imports")
    page.get_by_role("button", name="Undo this import").click()
    expect(page.get_by_role("dialog")).to_contain_text("elsewhere.csv")
    page.get_by_role("dialog").get_by_role("button", name="Undo this import").dblclick()
    expect(page.get_by_text("Import 2 was undone.")).to_be_visible()
    expect(page.get_by_role("dialog")).to_be_hidden()
    select_option(page, "Coordinate system (datum) of the file", "BD-09 (Baidu)")
    page.get_by_role("button", name="Correct the positions").click()
    expect(page.get_by_text("Positions changed: 1.")).to_be_visible()
    assert [(record.source, record.datum) for record in imports.list_imports(study)] == [("here.csv", "bd09")]
