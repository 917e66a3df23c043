"""Playwright fixtures and helpers for Chromium, with all non-loopback requests blocked."""

import os
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import run_server

CHROMIUM_OFFLINE_ARGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
CHROMIUM_OFFLINE_ARGS += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
expect.set_options(timeout=90_000)


def find_chromium():
    return os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


def open_page(browser, **options):
    """Return a new page. Its `blocked` collects the external hosts requested, and `faults` its JavaScript errors."""
    page = browser.new_context(**{"viewport": {"width": 1366, "height": 900}, **options}).new_page()
    page.set_default_timeout(90_000)
    page.blocked, page.faults = set(), []

    def record_external_request(request):
        if request.url.startswith("http") and (host := urlsplit(request.url).hostname) != "127.0.0.1":
            page.blocked.add(host)

    page.context.on("request", record_external_request)
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    return page


def navigate_to_page(page, title, tab=None):
    link = page.get_by_test_id("stSidebarNavLink").filter(has=page.get_by_text(title, exact=True))
    link.click()
    expect(link).to_have_attribute("aria-current", "page")  # Set once the page's script run has started.
    if title not in ("Map", "Study"):
        expect(page.get_by_role("heading", name=title, exact=True, level=1)).to_be_visible()
    wait_for_script_run(page)
    if tab:
        open_tab(page, tab)


def locate_tabs(page):
    return page.locator("[class*=st-key-page-tab-]").get_by_role("radio")


def locate_sections(page):
    return page.get_by_role("radiogroup", name="Show", exact=True).get_by_role("radio")


def check_bound_radio(page, radio):
    """Check `radio`, a tab or a section, and wait for the script run that renders it.

    The script state is still "notRunning" just after a click, so this waits for the URL that ends the run.
    """
    if not radio.is_checked():
        previous_url = page.url
        radio.click()
        expect(page).not_to_have_url(previous_url)
    wait_for_script_run(page)


def open_tab(page, title):
    check_bound_radio(page, locate_tabs(page).filter(has=page.get_by_text(title, exact=True)))


def open_section(page, title):
    check_bound_radio(page, locate_sections(page).filter(has=page.get_by_text(title, exact=True)))


def wait_for_script_run(page):
    """Wait until the Streamlit script has finished running."""
    page.wait_for_selector("[data-test-script-state=notRunning]")


def select_option(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.keyboard.type(option)  # A long list is virtualised: only visible options are rendered.
    page.get_by_role("option", name=option, exact=True).click()


def click_table_row(page, row):
    """Click the second column of `row` in a table with selection checkboxes. Row -1 is the header."""
    wait_for_script_run(page)
    page.locator(".dvn-scroller").click(position={"x": 230, "y": 52 + 35 * row}, delay=50)


def upload_files(page, files, uploader_index=0):
    page.get_by_test_id("stFileUploaderDropzoneInput").nth(uploader_index).set_input_files(files)


def wait_for_map_render(page):
    """Wait until the canvas of a visible map has non-empty pixels, and return the frame that contains the map."""
    owner = page.wait_for_function(
        """() => {
            const isPainted = canvas => canvas.width * canvas.height
                && canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
            const hasMap = root => [...root.querySelectorAll('.leaflet-pane canvas')].reverse().some(isPainted);
            const iframes = [...document.querySelectorAll('iframe')].filter(iframe => iframe.checkVisibility());
            return hasMap(document) || iframes.find(iframe => hasMap(iframe.contentDocument));
        }""",
        polling=50,
    )
    iframe = owner.as_element()
    return iframe.content_frame() if iframe else page.main_frame


def click_map(page, **options):
    """Click the visible map, at its centre unless Playwright's `options` give a position."""
    wait_for_map_render(page).locator(".leaflet-container").click(**options)


def get_map_viewport(page):
    """Wait for the map's animations to end, and return its zoom level and pixel bounds."""
    frame = wait_for_map_render(page)
    frame.wait_for_function("!map._animatingZoom && !map._panAnim?._inProgress")
    return frame.evaluate("[map.getZoom(), map.getPixelBounds()]")


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_OFFLINE_ARGS)


@pytest.fixture
def page(browser):
    page = open_page(browser)
    yield page
    page.context.close()
    assert page.blocked <= {"tile.openstreetmap.org"}
    assert not page.faults


@pytest.fixture
def dashboard_factory(home_directory, tmp_path, monkeypatch):
    """A function that starts the app with a new home and working directory, and returns its URL.

    Call it after setting any service URL.
    """
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "home"))
    if (home_directory / "cache").exists():
        shutil.copytree(home_directory / "cache", tmp_path / "home" / "cache")
    with ExitStack() as stack:
        yield lambda: stack.enter_context(run_server("app", "--no-browser", cwd=tmp_path))[0]
