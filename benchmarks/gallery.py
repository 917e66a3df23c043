"""Gallery latency benchmark: `python -m benchmarks.gallery PHOTO SEARCH_MODEL [SIZE]`.

Each click is timed until all thumbnails have loaded. SEARCH_MODEL is a directory with the search model's files. Every
photo of the study is PHOTO, at its original resolution.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.synthetic_study import create_synthetic_study
from benchmarks.timing import time_call, use_temporary_home
from streetsafe.storage import models, photos
from streetsafe.vision.network_download import SIGLIP, fetch_network
from tests.support.browser import (
    CHROMIUM_OFFLINE_ARGS,
    find_chromium,
    open_page,
    wait_for_map_render,
    wait_for_script_run,
)
from tests.support.processes import run_server

_THUMBNAIL_LABELS_JS = "[...document.querySelectorAll('.st-key-sheet button')].map(button => button.innerText).join()"
_THUMBNAILS_LOADED_JS = (
    "[...document.querySelectorAll('.st-key-sheet img')].filter(image => image.complete).length == 24"
)


def benchmark_interactions(page: Page, server: psutil.Process) -> None:
    def time_action(task: str, action: Callable[[], object], *, hides_thumbnails: bool = False) -> None:
        wait_for_script_run(page)
        page.wait_for_timeout(3000)
        previous_labels = page.evaluate(_THUMBNAIL_LABELS_JS)
        cpu_seconds_start = sum(server.cpu_times()[:2])
        response_seconds = time_call(action) + time_call(
            lambda: page.wait_for_function(f"old => {_THUMBNAIL_LABELS_JS} != old", arg=previous_labels)
        )
        total_seconds = (
            response_seconds
            + time_call(lambda: wait_for_script_run(page))
            + (0 if hides_thumbnails else time_call(lambda: page.wait_for_function(_THUMBNAILS_LOADED_JS)))
        )
        print(
            f"| {task} | {response_seconds:.2f} | {total_seconds:.2f} | "
            f"{sum(server.cpu_times()[:2]) - cpu_seconds_start:.2f} |",
            flush=True,
        )

    def submit_query(query: str) -> None:
        page.get_by_placeholder("market stalls").fill(query)
        page.keyboard.press("Enter")

    print("| Task | First answer | All photos shown | The server's processor time |\n| --- | --- | --- | --- |")
    time_action("Opening", page.get_by_test_id("stSidebarNav").get_by_text("Gallery").click)
    time_action("The next page", page.get_by_role("button", name="Next page").click)
    time_action("Another order", page.get_by_text("Safest first").click)
    time_action("By condition", page.get_by_text("By condition").click)
    time_action("Loading the search model", page.get_by_text("Search by words").click, hides_thumbnails=True)
    time_action("The first search", lambda: submit_query("palm trees"))
    time_action("Another search", lambda: submit_query("a river"))
    time_action(
        "From a photo to the map", page.locator(".st-key-sheet button:visible").first.click, hides_thumbnails=True
    )


def main(photo_path: Path, search_model: str, photo_count: int) -> None:
    with use_temporary_home(), sync_playwright() as playwright:
        fetch_network(search_model, network=SIGLIP)
        study = create_synthetic_study(photo_count)
        models.activate_model(study, models.load_bundled_model("detailed"))
        stored_path = photos.get_photo_path(study, photo_path.name)
        stored_path.parent.mkdir(parents=True)
        shutil.copyfile(photo_path, stored_path)
        with study.open_transaction("photos") as connection:
            connection.execute("UPDATE photos SET file = ?", [photo_path.name])
        page = open_page(playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_OFFLINE_ARGS))
        with run_server("app", "--no-browser", stdout=subprocess.DEVNULL) as (url, server):
            page.goto(f"{url}/?study={study.directory.name}")
            wait_for_map_render(page)
            benchmark_interactions(page, psutil.Process(server.pid))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 45_412)
