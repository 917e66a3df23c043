import shutil
from dataclasses import replace

import pandas as pd
import shapely
from playwright.sync_api import expect

from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import layers, models, photos, votes
from streetsafe.storage.study_settings import LegacyScenario
from streetsafe.ui.shell import PAGES
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.browser import (
    check_bound_radio,
    locate_sections,
    locate_tabs,
    navigate_to_page,
    wait_for_map_render,
    wait_for_script_run,
)
from tests.support.processes import run_server

INJECTION_PAYLOAD = "{{7*7}} <img src=x onerror=window.hit=1> ![x](http://example.org/x) =1+1"


def test_user_text_is_escaped_on_all_pages(ride_study, page, cli, tmp_path):
    table = compute_study_results(ride_study).mappable_photos
    with ride_study.open_transaction("photos") as connection:
        connection.execute(
            "UPDATE photos SET name = :text || id, author = :text, licence = :text", {"text": INJECTION_PAYLOAD}
        )
    points, names = table[["lon", "lat"]].to_numpy(), photos.read_photo_table(ride_study)["name"].to_numpy()
    layers.store_layer(
        ride_study, "roads", pd.DataFrame({"name": [INJECTION_PAYLOAD], "shape": [shapely.LineString(points)]})
    )
    half = len(names) // 2
    answers = {
        "left": names[:half],
        "right": names[half:],
        "winner": "left",
        "gender": INJECTION_PAYLOAD,
        "left_out": False,
    }
    votes.add_votes(
        ride_study,
        pd.DataFrame(answers).assign(id=names[:half], voter=[f"{INJECTION_PAYLOAD}{n % 7}" for n in range(half)]),
    )
    model = models.load_active_model(ride_study)
    models.activate_model(
        ride_study,
        replace(
            model, card=replace(model.card, name=INJECTION_PAYLOAD, raters=INJECTION_PAYLOAD, study=INJECTION_PAYLOAD)
        ),
    )
    photos.reject_photos(ride_study, {1: RejectionReason.BLURRED})
    with ride_study.edit_settings() as study_settings:
        study_settings.name = INJECTION_PAYLOAD
        study_settings.scenarios = {INJECTION_PAYLOAD: LegacyScenario(INJECTION_PAYLOAD, [2], {"greenery": 5.0})}
        study_settings.consent = {"en": INJECTION_PAYLOAD}

    def assert_no_injection(browser_page):
        wait_for_script_run(browser_page)
        assert not browser_page.evaluate(
            """[window, ...Array.from(frames)].some(
                frame => frame.hit || frame.document.querySelector('img[src=x], img[src*=example]'))"""
        )
        assert (
            not browser_page.get_by_test_id("stException")
            .or_(browser_page.get_by_test_id("stAlertContentError"))
            .count()
        )
        assert "49 <img" not in browser_page.locator("body").inner_text()

    visited_sections = set()
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/?study={ride_study.directory.name}")
        map_frame = wait_for_map_render(page)
        expect(page.locator("strong", has_text=INJECTION_PAYLOAD).first).to_be_visible()
        assert_no_injection(page)
        page.get_by_role("button", name=INJECTION_PAYLOAD).first.click()
        expect(page.get_by_role("heading", name=INJECTION_PAYLOAD, level=2)).to_be_visible()
        map_frame.locator(".streetsafe-ring").hover(force=True)
        expect(map_frame.locator(".streetsafe-tooltip")).to_contain_text(INJECTION_PAYLOAD)
        assert_no_injection(page)
        for title in [title for pages in PAGES.values() for title, _ in pages.values()]:
            navigate_to_page(page, title)
            if title in ("Map", "Study", "Train"):
                expect(page.get_by_test_id("stMain")).to_contain_text(INJECTION_PAYLOAD)
            assert_no_injection(page)
            for tab in locate_tabs(page).all() or [None]:
                if tab:
                    check_bound_radio(page, tab)
                    expect(tab).to_be_checked()
                    assert_no_injection(page)
                for section in locate_sections(page).all():
                    check_bound_radio(page, section)
                    expect(section).to_be_checked()
                    visited_sections.add(section.inner_text())
                    if section.inner_text() == "Set aside":
                        expect(page.get_by_test_id("stMain").get_by_text(INJECTION_PAYLOAD).nth(1)).to_be_attached()
                    assert_no_injection(page)
        navigate_to_page(page, "Rewards")
        page.get_by_role("radio", name="One photo").click()
        assert INJECTION_PAYLOAD in page.get_by_role("combobox", name="Photo").input_value()
        assert_no_injection(page)
    assert {"Set aside", "Voters"} <= visited_sections
    cli("report", ride_study.directory, "--out", report := tmp_path / "report.html")
    page.goto(report.as_uri())
    assert page.evaluate("window.hit") is None
    assert page.locator("body").inner_text().count(INJECTION_PAYLOAD) > 4
    shutil.rmtree(ride_study.directory)
