"""End-to-end scenarios on a fresh install in Chromium, with external network access blocked."""

import re
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from streetsafe import settings
from streetsafe.storage import models, registry
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.browser import (
    click_map,
    get_map_viewport,
    navigate_to_page,
    select_option,
    upload_files,
    wait_for_map_render,
    wait_for_script_run,
)
from tests.support.edge_case_files import INJECTION_FILE_NAME
from tests.support.frames import LOCATIONS_CSV
from tests.support.services import MockBaiduService

VERDICT_PATTERN = re.compile(r"It (feels safe\b|feels unsafe|feels about|is borderline)")
JOB_TIMEOUT_MILLISECONDS = 600_000
"""For a background job that scores hundreds of photos or trains a model, while other tests share the CPU."""


def locate_metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").first


def test_map_photo_rewards_and_retraining(edge_case_photo_directory, dashboard_factory, page):
    page.goto(url := dashboard_factory())
    expect(page.get_by_role("heading", name="Guanggu")).to_be_visible()
    wait_for_map_render(page).get_by_role("button", name="Zoom in").click()
    page.wait_for_timeout(600)
    initial_view = get_map_viewport(page)
    click_map(page)
    expect(page.get_by_text(VERDICT_PATTERN)).to_be_visible()
    select_option(page, "Colour by", "Greenery")
    expect(wait_for_map_render(page).locator(".streetsafe-legend")).to_contain_text("≤")
    assert get_map_viewport(page) == initial_view

    navigate_to_page(page, "Check a photo")
    upload_files(page, [edge_case_photo_directory / name for name in (INJECTION_FILE_NAME, "truncated.jpg")])
    expect(page.get_by_text(VERDICT_PATTERN)).to_be_visible()
    expect(page.get_by_text("truncated.jpg: damaged")).to_be_visible()
    expect(page.locator("strong", has_text=INJECTION_FILE_NAME)).to_be_visible()
    expect(page.get_by_text("uses the quick model instead")).to_be_visible()
    page.get_by_test_id("stButtonGroup").get_by_text("Unexplained").click()
    expect(page.get_by_text("The unexplained part of the score: blue")).to_be_visible()
    page.get_by_text("Add this photo to a study").click()
    page.get_by_label("Latitude").fill("30.5")
    page.get_by_label("Longitude").fill("114.3")
    page.get_by_role("button", name="Add to a new study").click()
    expect(page.get_by_text("Added: 1.")).to_be_visible()
    added_photos = compute_study_results(registry.open_study("My streets")).scored_photos
    assert added_photos[["name", "lat"]].to_numpy().tolist() == [[INJECTION_FILE_NAME, 30.5]]
    select_option(page, "Study", "Guanggu")

    navigate_to_page(page, "Rewards")
    expect(locate_metric(page, "Verdicts changed")).to_have_text("0")
    reward = locate_metric(page, "Reward for").inner_text()
    page.get_by_test_id("stCheckbox").filter(has_text="Unexplained").locator("label").click()
    expect(locate_metric(page, "Verdicts changed")).not_to_have_text("0")
    expect(locate_metric(page, "Reward for")).not_to_have_text(reward)
    page.get_by_text("The uploaded photo").click()
    expect(page.get_by_test_id("stMain").get_by_test_id("stImage")).to_be_visible()

    navigate_to_page(page, "Train")
    select_option(page, "Study", "Place Pulse")
    page.get_by_text("The paper's model").click()
    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    # Trains on 9,000 photos, all of which are in the bundled model's training set.
    expect(page.get_by_text("too few new labels to tell")).to_be_visible(timeout=JOB_TIMEOUT_MILLISECONDS)
    expect(page.get_by_text("the new model changes the verdict of")).to_be_visible()
    page.get_by_role("button", name="Use the new model").click()
    page.get_by_role("button", name="Go back to the previous model").wait_for()
    assert models.load_active_model(registry.open_study("Place Pulse")).card.recipe.kind == "paper"
    page.get_by_role("button", name="Go back to the previous model").click()
    expect(page.get_by_role("button", name="Go back to the previous model")).to_be_hidden()

    listen_addresses = [
        c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr.port == urlsplit(url).port
    ]
    assert listen_addresses == ["127.0.0.1"]


def test_map_and_shortlist(dashboard_factory, page):
    page.goto(dashboard_factory())
    wait_for_map_render(page)
    select_option(page, "Show", "Hexagons")
    expect(page.get_by_role("button", name=re.compile("Area")).first).to_be_visible()
    navigate_to_page(page, "Map", "Shortlist")
    first_title = page.locator(".thumbnail-row strong").first.inner_text()
    wait_for_map_render(page).locator(".streetsafe-pin").get_by_text("1", exact=True).click()
    expect(page.get_by_role("heading", level=2)).to_have_text(first_title)


def test_import_report_backup_delete_and_restore(sample_photo_directory, dashboard_factory, page, tmp_path):
    page.goto(dashboard_factory())
    page.get_by_role("button", name="Use my own photos").click()
    page.get_by_label("Folder, zip file or video clip on this computer", exact=True).fill(f'"{sample_photo_directory}"')
    upload_files(page, [LOCATIONS_CSV], 1)
    expect(page.get_by_text("The points should be on roads")).to_be_visible()
    page.get_by_role("button", name="Import and score").click()
    page.get_by_role("link", name="Create the report").click()
    expect(page.get_by_role("heading", name="Report for the council")).to_be_visible()
    page.get_by_role("button", name="Create the report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download My-streets").click()
    assert download.value.suggested_filename == "My-streets-report-public-en.docx"
    assert len(compute_study_results(registry.open_study("Guanggu")).photos) == 365

    navigate_to_page(page, "Study", "Back up, restore, delete")
    page.get_by_label("Folder for the backup").fill(str(tmp_path / "备份"))
    page.get_by_role("button", name="Back up", exact=True).click()
    expect(page.get_by_text("was saved as")).to_be_visible()
    page.get_by_role("button", name="Move to the recycle bin").click()
    page.get_by_role("dialog").get_by_role("button", name="Move to the recycle bin").dblclick()
    expect(page.get_by_role("heading", name="Guanggu")).to_be_visible()
    wait_for_script_run(page)
    page.get_by_role("button", name="Restore from recycle bin").click()
    expect(page.get_by_role("heading", name="My streets")).to_be_visible()
    wait_for_script_run(page)
    upload_files(page, list((tmp_path / "备份").iterdir()))
    expect(page.get_by_test_id("stFileChipName")).to_be_visible()
    page.wait_for_timeout(500)
    wait_for_script_run(page)
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_role("heading", name="My streets (2)")).to_be_visible()
    expect(page.get_by_text("Scored photos: 12")).to_be_visible()
    expect(page.get_by_text("they have no position")).to_be_hidden()


def test_baidu_download_resumes_after_quota_error(ride_photo_directory, dashboard_factory, page, mock_server_factory):
    mock_server_factory(baidu := MockBaiduService(ride_photo_directory, quota=261), "BAIDU")
    page.goto(url := dashboard_factory())
    page.get_by_role("button", name="Add photos to Dujiangyan").click()
    wait_for_map_render(page)
    page.get_by_role("button", name="Download from Baidu").click()
    expect(page.get_by_text("paid requests will be 522")).to_be_visible()
    page.get_by_label("Your key", exact=True).fill(MockBaiduService.API_KEY)
    page.get_by_text("My agreement with Baidu").click()
    page.get_by_label("Requests per second").fill("500")
    page.get_by_role("button", name="Download and score").click()
    expect(page.get_by_text("is used up")).to_be_visible(timeout=JOB_TIMEOUT_MILLISECONDS)
    expect(locate_metric(page, "Scored")).to_have_text("261")
    baidu.quota = 1000
    page.get_by_role("button", name="Download and score").click()
    expect(locate_metric(page, "Scored")).to_have_text("522", timeout=JOB_TIMEOUT_MILLISECONDS)
    assert baidu.served_counts.total() == 522
    assert set(baidu.served_counts.values()) == {1}
    assert set(baidu.no_coverage_counts.values()) == {1}
    assert not any(
        MockBaiduService.API_KEY.encode() in path.read_bytes()
        for path in settings.get_home_directory().rglob("*")
        if path.is_file()
    )
    page.goto(url)
    expect(page.get_by_role("heading", name="Dujiangyan")).to_be_visible()
    expect(page.get_by_text("Scored photos: 522")).to_be_visible()
    expect(page.get_by_text("they have no position")).to_be_hidden()
    wait_for_map_render(page)
