import pytest
from playwright.sync_api import expect

from streetsafe.storage import complaint_records, judgements
from streetsafe.workflows.planning.rules import get_rules
from tests.support.browser import navigate_to_page, select_option, upload_files, wait_for_script_run
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.sheets import write_csv
from tests.support.synthetic_streets import add_photos_at, create_locations

pytestmark = pytest.mark.slow


def upload_table(app, *lines):
    return app.main.file_uploader[0].set_value(("table.csv", "\n".join(lines).encode(), "text/csv")).run()


def test_record_columns_are_asked_for_changed_and_imported(study):
    add_photos_at(study, range(0, 400, 20), 0)
    lat, lon = create_locations([10], 0)[["lat", "lon"]].iloc[0]
    app = upload_table(
        run_page(study, "survey/residents?tab=records"), "a,b,why,N,E", f"2026-03-25,2026-04-03,Lamp,{lat},{lon}"
    )
    assert find_by_label(app.main.button, "Import the records").disabled
    for label, header in {"Latitude": "N", "Longitude": "E", "Category": "why"}.items():
        find_by_label(app.main.selectbox, label).select(header).run()
    find_by_label(app.main.button, "b").click().run()
    assert app.main.dataframe[0].value["Column in the file"].tolist() == ["N", "E", "b", "why"]
    assert_no_errors(find_by_label(app.main.button, "Import the records").click().run())
    assert complaint_records.read_complaints(study)[["day", "category"]].to_numpy().tolist() == [["2026-04-03", "Lamp"]]


def test_price_scale_is_shown_changed_and_imported(study):
    add_photos_at(study, range(0, 400, 20), 0)
    app = run_page(study, "planning/programme?tab=rules")
    upload_table(app, "measure,problem,unit,unit cost (000s)", "Duct,cables,m,1.8")
    assert any("multiplied by 1" in caption.value for caption in app.main.caption)
    find_by_label(app.main.selectbox, "Scale of the amounts").select("10000").run()
    assert_no_errors(find_by_label(app.main.button, "Import").click().run())
    assert {rule.unit_cost for rule in get_rules(study) if rule.name == "Duct"} == {18_000}


def test_label_column_is_chosen_and_imported(study):
    add_photos_at(study, range(0, 400, 20), 0)
    app = upload_table(run_page(study, "survey/residents?section=tables"), "photo,mine", "a,safe")
    find_by_label(app.main.selectbox, "Label").select("mine").run()
    assert_no_errors(find_by_label(app.main.button, "Import").click().run())
    assert judgements.read_judgements(study).tolist() == [1]


def test_position_table_preview_follows_chosen_column(dashboard_factory, page, tmp_path):
    page.goto(dashboard_factory())
    navigate_to_page(page, "Study")
    upload_files(page, write_csv(tmp_path, "shot,lat,lon", "a.jpg,30.51,114.4"), 1)
    expect(page.get_by_role("button", name="Import and score")).to_be_disabled()
    wait_for_script_run(page)
    select_option(page, "Photo", "shot")
    expect(page.get_by_role("button", name="Import and score")).to_be_enabled()
    expect(page.get_by_text("The points should be on roads")).to_be_visible()
