"""Dashboard latency benchmark in Chromium: `python -m benchmarks.pages PHOTO [SIZE ...]`.

Each interaction is timed until its result is rendered.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.synthetic_study import create_synthetic_study
from benchmarks.timing import STUDY_SIZES, TimingTable, time_call, use_temporary_home
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import complaint_records
from streetsafe.storage.database import Study
from streetsafe.workflows.ingestion.walk_import import save_drawn_walk
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.browser import (
    CHROMIUM_OFFLINE_ARGS,
    click_table_row,
    find_chromium,
    navigate_to_page,
    open_page,
    open_tab,
    upload_files,
    wait_for_map_render,
    wait_for_script_run,
)
from tests.support.processes import run_server

TimingCallback = Callable[[str, float], None]
CONCURRENT_USERS = 10
COMPLAINT_COUNT = 20_000
PAGE_READY_TEXTS = {
    "Report": "Create the file", "Study": "Import and score", "Train": "Use another model",
}  # fmt: skip
"""The remaining pages by title, each with text that is rendered near its end."""


def wait_for_text(page: Page, text: str) -> None:
    """Wait until `text` is on the page or in a map's frame."""
    script = """text => [document, ...[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument)]
        .some(root => root?.body?.innerText.includes(text))"""
    page.wait_for_function(script, arg=text, polling=20, timeout=30_000)


def open_map(page: Page, url: str) -> None:
    page.goto(url)
    wait_for_map_render(page)


def add_walk_and_complaints(study: Study, results: StudyResults) -> None:
    """Add a walk of 2 km, and `COMPLAINT_COUNT` synthetic complaint records on scored stretches."""
    save_drawn_walk(study, "To school", [(30.9, 103.5), (30.9, 103.51), (30.91, 103.51)])
    locations = (
        compute_stretch_scores(study, results)
        .table.dropna(subset="score")[["lat", "lon"]]
        .sample(COMPLAINT_COUNT, replace=True, random_state=0)
    )
    complaint_records.add_complaints(
        study, locations.assign(day="2026-01-01", category=["Noise", "Lighting"] * (COMPLAINT_COUNT // 2))
    )


def benchmark_interactions(page: Page, photo_path: Path, record_timing: TimingCallback) -> None:
    def time_action(task: str, action: Callable[[], object], text: str = "") -> None:
        wait_for_script_run(page)
        page.wait_for_timeout(700)
        record_timing(task, time_call(action) + time_call(partial(wait_for_text, page, text)))

    def time_selection(task: str, label: str, option: str, text: str) -> None:
        page.wait_for_timeout(700)
        wait_for_script_run(page)
        page.get_by_role("combobox", name=label).first.click()
        page.keyboard.type(option)
        time_action(task, page.get_by_role("option", name=option, exact=True).click, text)

    def toggle_reward() -> None:
        page.get_by_test_id("stCheckbox").filter(has_text="Unexplained").locator("label").click()
        page.get_by_test_id("stMetricDelta").first.wait_for()

    def navigate_photo() -> None:
        previous_caption = page.locator(".viewer-note").inner_text()
        page.get_by_role(
            "button", name="Next photo" if previous_caption.startswith("Photo 1 ") else "Previous photo"
        ).click()
        page.wait_for_function("text => !document.body.innerText.includes(text)", arg=previous_caption, polling=20)

    def exclude_project() -> None:
        page.get_by_role("button", name="Never include", disabled=False).click()
        page.get_by_role("button", name="Never include", disabled=True).wait_for()

    def time_page_load(title: str, text: str) -> None:
        time_action(f"{title}: opening", page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click, text)

    def time_tab_load(title: str, text: str) -> None:
        time_action(f"{title}: opening", partial(open_tab, page, title), text)

    map_frame = wait_for_map_render(page)
    time_action("Map: clicking a place", map_frame.locator(".leaflet-container").click, "for this photo")
    time_action("Map: stepping to the next photo", navigate_photo)
    time_action(
        "Map: going back to the summary", page.get_by_role("button", name="Close").click, "that feel least safe"
    )
    time_selection("Map: finding a street", "Find a street", "Street 3.0", "Stretches with photos")
    map_frame.get_by_role("button", name="Whole study").click()
    time_selection("Map: colouring by another variable", "Colour by", "Greenery", "≤")
    time_selection("Map: filtering by a condition", "Filter by condition", "Street trees", "The map shows")
    page.get_by_role("button", name="Clear the filters").click()
    time_selection("Map: first view of photos", "Show", "Photos", "Photos that feel least safe")
    time_selection("Map: first view of hexagons", "Show", "Hexagons", "Areas that feel least safe")
    time_selection("Map: first view of hot spots", "Show", "Hot spots", "No cluster")
    time_tab_load("Shortlist", "The photos can")
    time_action(
        "Shortlist: opening a place", page.locator("[class*=st-key-open-] button").first.click, "for this photo"
    )
    time_page_load("Audit", "Found by")
    click_table_row(page, 0)
    time_action("Audit: confirming it", page.get_by_role("button", name="Confirm").click, "Decision: Confirmed")
    time_selection("Audit: changing a filter", "Problem", "Blank wall", "· Blank wall")
    time_page_load("Programme", "The programme costs")
    page.get_by_label("Budget", exact=True).fill("20,000,000")
    time_action("Programme: changing the budget", partial(page.keyboard.press, "Enter"), "a budget of ¥20,000,000")
    page.get_by_text("Projects", exact=True).click()
    click_table_row(page, 0)
    time_action("Programme: excluding a project", exclude_project)
    time_page_load("Residents", "no photo files")
    time_tab_load("Walks", "Weakest stretch")
    time_tab_load("Complaints", "Records compared")
    time_selection(
        "Complaints: choosing a category", "Categories", "Noise", f"Records compared: {COMPLAINT_COUNT // 2:,}"
    )
    page.keyboard.press("Escape")
    time_page_load("Rewards", "Verdicts changed")
    time_action("Rewards: switching a variable off", toggle_reward)
    for title, text in PAGE_READY_TEXTS.items():
        time_page_load(title, text)
    time_tab_load("Evaluation", "Run the evaluation")
    navigate_to_page(page, "Check a photo")
    time_tab_load("Before and after", "Upload two photos")
    open_tab(page, "Verdict")
    wait_for_text(page, "Upload one or more")
    time_action(
        "Check a photo: uploading the first 12-megapixel photo",
        lambda: upload_files(page, [photo_path]),
        "SegFormer outlines the parts",
    )
    time_action(
        "Check a photo: uploading a second photo",
        lambda: upload_files(page, [photo_path.with_name("another.jpg")]),
        "Show details for",
    )


def benchmark_concurrent_uploads(
    browser: Browser, url: str, photo_path: Path, server: psutil.Process, record_timing: TimingCallback
) -> None:
    """Time `CONCURRENT_USERS` simultaneous uploads, and assert that each session displays only its own photo.

    The browsers compete with the server for cores, so the server's CPU time is also recorded.
    """
    user_pages = [open_page(browser) for _ in range(CONCURRENT_USERS)]
    for user_page in user_pages:
        user_page.goto(url)
        wait_for_text(user_page, "Upload one or more")
    files = [
        shutil.copyfile(photo_path, photo_path.with_name(f"visitor-{index}.jpg")) for index in range(CONCURRENT_USERS)
    ]
    cpu_seconds_start = sum(server.cpu_times()[:2])
    start = time.perf_counter()
    for user_page, file in zip(user_pages, files, strict=True):
        upload_files(user_page, [file])
    for user_page in user_pages:
        wait_for_text(user_page, "SegFormer outlines the parts")
    record_timing("Check a photo: ten visitors upload at once", time.perf_counter() - start)
    record_timing("The server's CPU time for those ten uploads", sum(server.cpu_times()[:2]) - cpu_seconds_start)
    for user_page, file in zip(user_pages, files, strict=True):
        assert [other for other in files if other.name in user_page.content()] == [file]
        user_page.context.close()


def get_peak_memory_gb(server: subprocess.Popen[bytes]) -> float:
    with suppress(OSError):
        return int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20
    return psutil.Process(server.pid).memory_info().rss / 2**30


def main(photo_path: Path, sizes: list[int]) -> None:
    with use_temporary_home() as temporary_directory, sync_playwright() as playwright:
        timings = TimingTable()
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_OFFLINE_ARGS)
        large_photo_path = temporary_directory / "large.jpg"
        Image.open(photo_path).resize((4000, 3000)).save(large_photo_path, quality=92)
        shutil.copyfile(large_photo_path, temporary_directory / "another.jpg")
        for size in sizes:
            study = create_synthetic_study(size)
            results = compute_study_results(study)
            timings.add_timing(
                f"{size:,} photos",
                "Cutting the stretches, once",
                time_call(partial(compute_stretch_scores, study, results)),
            )
            add_walk_and_complaints(study, results)
            del results
            page = open_page(browser)
            column = f"{size:,} photos"
            record_timing = partial(timings.add_timing, column)
            start = time.perf_counter()
            with run_server("app", "--no-browser", stdout=subprocess.DEVNULL) as (url, server):
                study_url = f"{url}/?study={study.directory.name}"
                open_map(page, study_url)
                record_timing("Starting the app, until the map is shown", time.perf_counter() - start)
                with study.open_transaction("photos"):
                    pass  # An empty write invalidates the server's caches.
                page.goto("about:blank")
                record_timing(
                    "Map: opening, when the app is already running", time_call(partial(open_map, page, study_url))
                )
                benchmark_interactions(page, large_photo_path, record_timing)
                page.context.close()
                if size < 1000:
                    benchmark_concurrent_uploads(
                        browser, f"{url}/photo", large_photo_path, psutil.Process(server.pid), record_timing
                    )
                timings.set_cell(column, "The server's peak memory", f"{get_peak_memory_gb(server):.2f} GB")
        print(timings)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:] or STUDY_SIZES)))
