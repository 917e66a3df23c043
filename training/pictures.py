"""Capture the guide's screenshots of the Guanggu example in Chromium. With --all, capture every tab for review."""

import argparse
import io
import subprocess
from itertools import chain, product
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import use_temporary_home
from streetsafe import settings
from streetsafe.i18n import LANGUAGES, translate_message
from streetsafe.inference.pipeline import prepare_detailed_network
from streetsafe.progress import ignore_progress
from streetsafe.ui.shell import PAGES
from tests.support.browser import (
    CHROMIUM_OFFLINE_ARGS,
    find_chromium,
    locate_tabs,
    open_page,
    open_tab,
    wait_for_map_render,
    wait_for_script_run,
)
from tests.support.processes import run_server

SCREENSHOT_DIRECTORY = settings.BUNDLE_DIRECTORY / "docs" / "pictures"
VIEWPORT_WIDTHS = (1280, 1920)
RENDER_DELAY_MS = 1500
"""Time for the browser to render the server's response."""


def _open_app(browser: Browser, url: str, language: str, width: int) -> Page:
    page = open_page(browser, viewport={"width": width, "height": width * 9 // 16})
    page.goto(f"{url}/?lang={language}")
    wait_for_map_render(page)
    return page


def _navigate_to_page(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
    _wait_for_render(page)


def _wait_for_render(page: Page) -> None:
    page.wait_for_timeout(RENDER_DELAY_MS)
    wait_for_script_run(page)
    page.wait_for_timeout(RENDER_DELAY_MS)


def _save_screenshot(page: Page, path: Path) -> None:
    page.mouse.move(0, 0)
    _wait_for_render(page)
    Image.open(io.BytesIO(page.screenshot())).save(path, quality=75)


def capture_guide_screenshots(browser: Browser, url: str) -> None:
    SCREENSHOT_DIRECTORY.mkdir(exist_ok=True)
    page = _open_app(browser, url, "en", VIEWPORT_WIDTHS[0])
    _save_screenshot(page, SCREENSHOT_DIRECTORY / "map.webp")
    _navigate_to_page(page, "Gallery")
    page.get_by_text("By condition").click()
    page.get_by_role("combobox", name="Condition").click()
    page.get_by_role("option", name="Overhead cables").click()
    _save_screenshot(page, SCREENSHOT_DIRECTORY / "gallery.webp")
    page.locator(".st-key-sheet button:visible").first.click()
    _save_screenshot(page, SCREENSHOT_DIRECTORY / "place.webp")
    open_tab(page, "Shortlist")
    _save_screenshot(page, SCREENSHOT_DIRECTORY / "shortlist.webp")
    for title, name in {"Audit": "problems", "Programme": "programme"}.items():
        _navigate_to_page(page, title)
        _save_screenshot(page, SCREENSHOT_DIRECTORY / f"{name}.webp")


def capture_all_pages(browser: Browser, url: str, output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    titles = [title for title, _icon in chain(*(pages.values() for pages in PAGES.values()))]
    for language, width in product(LANGUAGES, VIEWPORT_WIDTHS):
        page = _open_app(browser, url, language, width)
        for number, title in enumerate(titles, 1):
            _navigate_to_page(page, translate_message(title, language))
            page.screenshot(path=output_directory / f"{language}-{width}-{number:02} {title}.png")
            for tab_number, tab in enumerate(locate_tabs(page).all()[1:], 2):
                tab.click()
                _wait_for_render(page)
                page.screenshot(path=output_directory / f"{language}-{width}-{number:02} {title}-{tab_number}.png")
        page.context.close()


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.pictures", description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER", help="every page, in both languages and two sizes")
    output_directory = parser.parse_args().all
    with use_temporary_home(), sync_playwright() as playwright:
        prepare_detailed_network(None, ignore_progress)  # Otherwise every screenshot includes the download progress.
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_OFFLINE_ARGS)
        with run_server("app", "--no-browser", stdout=subprocess.DEVNULL) as (url, _server):
            if output_directory:
                capture_all_pages(browser, url, output_directory)
            else:
                capture_guide_screenshots(browser, url)


if __name__ == "__main__":
    main()
