import pandas as pd
import pytest
from playwright.sync_api import expect

from streetsafe import api
from streetsafe.reports.xlsx_writer import encode_workbook
from streetsafe.storage import backups, problem_records, registry
from tests.support.browser import click_map, open_tab, select_option, upload_files, wait_for_script_run
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.planning import delete_example_decisions
from tests.support.processes import run_server, wait_until


def download_file(page, label, directory):
    wait_for_script_run(page)
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    download.value.save_as(directory / download.value.suggested_filename)
    return directory / download.value.suggested_filename


def test_planner_checks_adds_and_imports_problems(page, tmp_path):
    study = backups.duplicate_study(registry.open_study("Guanggu"), "Audited")
    delete_example_decisions(study)

    def wait_for_records(count):
        wait_until(lambda: len(problem_records.read_problem_records(study)) == count)
        return problem_records.read_problem_records(study)

    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/audit?study={study.directory.name}")
        expect(page.get_by_text("Problems listed")).to_be_visible()
        expect(page.get_by_label("Length (m)", exact=True)).not_to_have_value("")
        listed = pd.read_excel(download_file(page, "Download this list", tmp_path), engine="calamine")
        assert len(listed) == len(api.read_problems(study.name))

        open_tab(page, "Quick check")
        for index, key in enumerate("123"):
            expect(page.get_by_text(f"Left to check: {len(listed) - index}.")).to_be_visible()
            wait_for_script_run(page)
            page.keyboard.press(key)
        records = wait_for_records(3).sort_values("decision")
        assert records["decision"].tolist() == ["confirmed", "dismissed", "open"]
        assert records["judged_photos"].tolist() == [photos[:1] for photos in records["photos"]]

        open_tab(page, "Add a problem")
        click_map(page)
        expect(page.get_by_role("button", name="Add the problem")).to_be_enabled()
        select_option(page, "Problem", "No crossing")
        page.get_by_role("button", name="Add the problem").click()
        assert wait_for_records(4).query("source == 'planner'")["condition"].tolist() == ["no_crossing"]

        open_tab(page, "Check on site")
        checklist = pd.read_excel(download_file(page, "Checklist (Excel)", tmp_path), engine="calamine")
        checklist["Is it there? (yes, no, not sure)"] = "no"
        (tmp_path / "filled.xlsx").write_bytes(encode_workbook({"list": checklist.head(2)}, ""))
        upload_files(page, tmp_path / "filled.xlsx")
        page.get_by_role("button", name="Import the findings").click()
        expect(page.get_by_text("Dismissed: 2.")).to_be_visible()


@pytest.mark.slow
def test_street_type_is_corrected_on_the_page(planning_context):
    app = run_page(planning_context.study, "planning/audit?tab=stretches")
    find_by_label(app.selectbox, "Correct the street type").set_value("lane")
    assert_no_errors(find_by_label(app.button, "Save").click().run())
    row = api.read_audit(planning_context.study.name).iloc[0]
    assert row[["street_type", "street_type_source"]].tolist() == ["lane", "planner"]
