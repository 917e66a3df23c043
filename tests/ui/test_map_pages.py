"""The Scores and Shortlist tabs of the Map page."""

import re

import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect

from streetsafe.planning.problem_types import get_problem_title
from streetsafe.storage import layers, registry
from streetsafe.storage.stretches import rename_stretch
from streetsafe.ui import map_panel, session
from streetsafe.workflows.planning.shortlist import build_shortlist
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.browser import (
    get_map_viewport,
    navigate_to_page,
    select_option,
    wait_for_map_render,
    wait_for_script_run,
)
from tests.support.frames import RIDE_PHOTO_COUNT
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.processes import run_server
from tests.support.synthetic_streets import add_photos_at

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wuhan():
    return registry.open_study("Wuhan")


@pytest.fixture
def ride_with_road(ride_study):
    road = shapely.LineString(compute_study_results(ride_study).mappable_photos[["lon", "lat"]].to_numpy())
    layers.store_layer(ride_study, "roads", pd.DataFrame({"name": ["Long Road"], "shape": [road]}))
    return ride_study


def get_row_buttons(app):
    return [button for button in app.button if (button.key or "").startswith("open-")]


def get_page_text(app):
    return " ".join(element.value for element in (*app.main.markdown, *app.main.caption, *app.main.warning)).replace(
        "\\", ""
    )


def test_map_defaults_to_stretches_by_score_and_leads_with_finding(wuhan):
    app = run_page(wuhan, "results/map")
    assert find_by_label(app.selectbox, "Show").value == "stretches"
    assert find_by_label(app.selectbox, "Colour by").value == "score"
    stretches = compute_stretch_scores(wuhan, compute_study_results(wuhan))
    is_unsafe = stretches.unit_by_photo.isin(stretches.table.query("verdict == 'unsafe'").index)
    unsafe_km = stretches.photo_coverage_metres[is_unsafe].sum() / 1000
    assert app.main.header[0].value.startswith(f"{unsafe_km:.1f} km of these ")


def test_outlier_photo_is_excluded_from_map_bounds(study):
    add_photos_at(study, [*range(0, 800, 20), 3000], 0)
    assert "Photos that lie far from the rest: 1." in get_page_text(run_page(study, "results/map"))
    assert map_panel.get_photo_bounds(study)[2] < 103.62


def test_stretch_is_renamed_from_card(study):
    add_photos_at(study, [0, 20], 0)
    app = get_row_buttons(run_page(study, "results/map"))[0].click().run()
    find_by_label(app.text_input, "Your own name for this stretch").set_value("School gate")
    assert assert_no_errors(find_by_label(app.button, "Save").click().run()).main.header[0].value == "School gate"


def test_search_filters_map_to_matches(wuhan):
    app = find_by_label(run_page(wuhan, "results/gallery").main.button_group, "Show").set_value("condition").run()
    find_by_label(app.selectbox, "Condition").set_value("hoarding").run()
    find_by_label(app.button, "Open these on the Map page").click().run()
    assert (
        f"The map shows {compute_study_results(wuhan).diagnosis.detected['hoarding'].sum()} of 400."
        in get_page_text(app)
    )


@pytest.mark.parametrize("level", ["stretches", "photos", "hexagons", "clusters"])
def test_each_level_opens_lowest_scoring_unit(ride_study, level):
    app = assert_no_errors(find_by_label(run_page(ride_study, "results/map").selectbox, "Show").set_value(level).run())
    first_row = get_row_buttons(app)[0]
    title = first_row.label
    assert assert_no_errors(first_row.click().run()).main.header[0].value == title
    assert ".jpg" not in title.replace("\\", "")


def test_empty_filter_result_is_reported_and_clearable(ride_study):
    app = run_page(ride_study, "results/map?level=photos&colour=wire&scores=0-0")
    assert f"The map shows 0 of {RIDE_PHOTO_COUNT}." in get_page_text(app)
    assert get_row_buttons(assert_no_errors(find_by_label(app.button, "Clear the filters").click().run()))


def test_lowest_score_percentile_is_capped_at_99(wuhan):
    app = find_by_label(run_page(wuhan, "results/map").selectbox, "Show").set_value("photos").run()
    assert "less safe than 99% of the photos" in get_page_text(get_row_buttons(app)[0].click().run())


def test_method_toggle_shows_policy_action(wuhan):
    app = get_row_buttons(run_page(wuhan, "results/map"))[0].click().run()
    assert "b-vcb bits: " not in get_html_text(app)
    app.session_state[f"card-method-{wuhan.directory.name}"] = True
    assert "b-vcb bits: " in get_html_text(assert_no_errors(app.run()))


def test_shortlist_falls_back_to_sites_when_ranking_is_unreliable(wuhan):
    results = compute_study_results(wuhan)
    expected = build_shortlist(wuhan, results, compute_stretch_scores(wuhan, results), 10)
    app = run_page(wuhan, "results/map?tab=shortlist")
    assert "The photos cannot rank the stretches" in get_page_text(app)
    assert [row.key for row in get_row_buttons(app)] == [f"open-photos-{photo}" for photo in expected.sites.index]
    assert_no_errors(find_by_label(app.main.button_group, "Show").set_value("next").run())
    assert [row.key for row in get_row_buttons(app)] == [
        f"open-stretches-{stretch}" for stretch in expected.undersampled_stretches.index
    ]


def test_street_search_photo_navigation_and_view_reset(ride_with_road, page):
    heading = page.get_by_role("heading", level=2).filter(has_text="Long Road")
    note = page.locator(".viewer-note")
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/?study={ride_with_road.directory.name}")
        map_container = wait_for_map_render(page).locator(".leaflet-container")
        for width, height in ((1920, 1080), (1280, 720)):
            page.set_viewport_size({"width": width, "height": height})
            expect(map_container).to_have_css("height", f"{height - 70}px")
        wait_for_map_render(page).get_by_role("button", name="Whole study").click()
        full_extent_view = get_map_viewport(page)

        for _ in range(2):  # The same point, twice.
            wait_for_script_run(page)
            map_container.click()
            expect(heading).to_contain_text("Long Road")
            page.get_by_role("button", name="Close").click()
            expect(heading).to_be_hidden()
        assert get_map_viewport(page) == full_extent_view

        page.get_by_role("button", name="Verdict").click()
        expect(page.get_by_test_id("stPopoverBody")).to_be_visible()
        map_container.click()
        expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
        initial_caption = note.inner_text()
        wait_for_script_run(page)
        page.keyboard.press("ArrowRight" if initial_caption.startswith("Photo 1 ") else "ArrowLeft")
        expect(note).not_to_have_text(initial_caption)  # The map's iframe has the focus.
        page.get_by_role("button", name="Close").click()
        expect(heading).to_be_hidden()

        select_option(page, "Find a street", "Long Road")
        expect(heading).to_have_text("Long Road")
        wait_for_script_run(page)
        page.get_by_role("button", name="Long Road").first.click()
        expect(wait_for_map_render(page).locator(".streetsafe-ring")).to_be_visible()
        selection_zoom = get_map_viewport(page)[0]
        assert selection_zoom != full_extent_view[0]

        select_option(page, "Show", "Photos")
        navigate_to_page(page, "Gallery")
        navigate_to_page(page, "Map")
        expect(page.locator(".st-key-map-toolbar").get_by_role("combobox", name="Show")).to_have_value("Photos")
        assert get_map_viewport(page)[0] == selection_zoom
        page.get_by_text("中文").click()
        expect(page.locator(".st-key-map-toolbar").get_by_role("combobox", name=re.compile("显示"))).to_have_value(
            "照片"
        )
        wait_for_map_render(page).get_by_role("button", name="整个研究").click()
        expect(heading).to_be_hidden()
        assert get_map_viewport(page)[0] == pytest.approx(full_extent_view[0], abs=0.3)


def test_cleared_filters_stay_cleared_after_next_click(wuhan, page):
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/?study={wuhan.directory.name}")
        page.get_by_role("button", name="Verdict").click()
        page.get_by_test_id("stPopoverBody").get_by_text("Feels safe").click()
        expect(page).to_have_url(re.compile("verdicts=safe"))
        page.get_by_role("slider").first.press("ArrowRight")
        expect(page).to_have_url(re.compile("scores=0.05-1"))
        page.keyboard.press("Escape")
        expect(page.get_by_role("slider")).to_have_count(0)
        wait_for_script_run(page)
        page.get_by_role("button", name="Clear the filters").click()
        expect(page.get_by_text("Scored photos")).to_be_visible()
        select_option(page, "Colour by", "Rank")
        expect(page).to_have_url(re.compile(r"\?colour=rank&study=[^&]+$"))
        page.get_by_role("button", name="Verdict").click()
        expect(page.get_by_role("slider").first).to_have_attribute("aria-valuetext", re.compile(r"^0(\.0+)?$"))
        expect(page).to_have_url(re.compile(r"\?colour=rank&study=[^&]+$"))


def get_html_text(app):
    """Return the lower-cased HTML of the list rows and the detail card."""
    return " ".join(element.proto.body for element in app.main.get("html")).lower()


def dismiss_condition(context, condition):
    context.update_problems(
        *(key for key in context.list_problems().index if key[1] == condition), decision="dismissed"
    )


@pytest.mark.parametrize("path", ["results/map", "results/map?tab=shortlist"])
def test_dismissed_problem_is_removed_from_reasons(planning_context, path):
    app = run_page(planning_context.study, path)
    assert "run-down buildings" in get_html_text(app)
    dismiss_condition(planning_context, "run_down")
    assert "run-down buildings" not in get_html_text(assert_no_errors(app.run()))


def test_dismissed_problem_is_removed_from_stretch_card(planning_context):
    app = get_row_buttons(run_page(planning_context.study, "results/map"))[0].click().run()
    label = re.compile(r"run-down buildings \d+ m")
    assert label.search(get_html_text(app))
    dismiss_condition(planning_context, "run_down")
    assert not label.search(get_html_text(assert_no_errors(app.run())))


def test_stretch_card_matches_problem_list(planning_context):
    context = planning_context
    problems = context.list_problems().loc[context.stretches.table["rank"].idxmin(), "metres"]
    card = get_html_text(get_row_buttons(run_page(context.study, "results/map"))[0].click().run())
    assert "run_down" in problems
    for condition, metres in problems.items():
        assert f"{get_problem_title(condition).lower()} {metres:.0f} m" in card


def test_stretch_rename_does_not_recompute_scores(study, monkeypatch):
    add_photos_at(study, [0, 20], 0)
    app = run_page(study, "results/map")
    rename_stretch(study, 1, "School gate")
    monkeypatch.delattr(session, "compute_study_results")
    assert get_row_buttons(assert_no_errors(app.run()))[0].label == "School gate"
