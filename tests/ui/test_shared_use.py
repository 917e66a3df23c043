"""Session isolation, and concurrent access to one study by dashboards, a job and the survey server."""

from contextlib import ExitStack

import httpx
from playwright.sync_api import expect

from streetsafe.jobs import queue
from streetsafe.storage import judgements, votes
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.browser import (
    click_map,
    navigate_to_page,
    open_page,
    select_option,
    upload_files,
    wait_for_script_run,
)
from tests.support.frames import FRAME_PATHS, RIDE_PHOTO_COUNT
from tests.support.processes import run_server


def test_sessions_isolate_uploads_and_selections(dashboard_factory, page, browser):
    url, paths = dashboard_factory(), FRAME_PATHS[:3]
    session_pages = [page, *(open_page(browser) for _ in paths[1:])]
    for session_page in session_pages:
        session_page.goto(url)
    click_map(page)
    expect(page.get_by_text("for this photo")).to_be_visible()
    for session_page, path in zip(session_pages, paths, strict=True):
        if session_page is not page:
            select_option(session_page, "Colour by", "Sky")
            expect(session_page.get_by_text("Stretches that feel least safe")).to_be_visible()
        navigate_to_page(session_page, "Check a photo")
        upload_files(session_page, [path])
    for session_page, path in zip(session_pages, paths, strict=True):
        expect(session_page.get_by_text("SegFormer outlines the parts")).to_be_visible()
        assert [other for other in paths if other.name in session_page.content()] == [path]
    for session_page in session_pages[1:]:
        session_page.context.close()


def test_dashboards_job_and_survey_share_study_concurrently(sample_photo_directory, ride_study, page, browser):
    with ExitStack() as stack:
        first_url, second_url, survey_url = (
            stack.enter_context(run_server(*arguments))[0]
            for arguments in (["app", "--no-browser"], ["app", "--no-browser"], ["survey", ride_study.name])
        )
        pages = [page, stack.enter_context(open_page(browser))]
        for session_page, url in zip(pages, (first_url, second_url), strict=True):
            session_page.goto(f"{url}/residents?study={ride_study.directory.name}")
            session_page.get_by_text("Rate photos yourself").click()
        job = queue.start_job(
            ride_study, "import", sources=[str(sample_photo_directory)], locations=None, datum="wgs84", utc_offset=None
        )
        token = httpx.post(f"{survey_url}/join", json={}).json()["token"]
        pair, rating_count = httpx.post(f"{survey_url}/answer", json={"token": token}).json(), 0
        while rating_count < 4 or job.get_status().state == "running":
            pair = httpx.post(
                f"{survey_url}/answer", json={"token": token, "offer": pair["offer"], "winner": "left"}
            ).json()
            session_page = pages[rating_count % 2]
            session_page.get_by_role("button", name="Refresh").click()
            expect(session_page.get_by_text(f"You have rated {rating_count} of")).to_be_visible()
            wait_for_script_run(session_page)
            session_page.get_by_role("button", name="Feels safe").click()
            rating_count += 1
            expect(session_page.get_by_text(f"You have rated {rating_count} of")).to_be_visible()
    assert job.get_status().state == "done"
    assert len(compute_study_results(ride_study).scored_photos) == RIDE_PHOTO_COUNT + len(FRAME_PATHS)
    assert len(votes.read_vote_table(ride_study)) == len(judgements.read_judgements(ride_study)) == rating_count
