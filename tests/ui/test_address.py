"""The view is kept in the query string."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import locate_tabs, navigate_to_page, open_tab, select_option, wait_for_script_run
from tests.support.pages import find_by_label, run_page
from tests.support.synthetic_streets import add_photos_at

pytestmark = pytest.mark.slow


def test_link_restores_map_filters(study):
    add_photos_at(study, range(0, 400, 20), 0)
    app = run_page(study, "results/map?level=photos&colour=greenery&verdicts=unsafe,safe&scores=0.1-0.9")
    assert find_by_label(app.selectbox, "Show").value == "photos"
    assert find_by_label(app.selectbox, "Colour by").value == "greenery"
    app.session_state["map-more"] = True  # Opens the popover of the other filters.
    assert set(find_by_label(app.run().button_group, "Show only").value) == {"unsafe", "safe"}
    assert find_by_label(app.slider, "Score").value == (0.1, 0.9)


@pytest.mark.parametrize("selected", ["photos:999", "photos:x", "stretches:999", "street:None", "districts:0", "x"])
def test_invalid_parameters_select_defaults(study, selected):
    add_photos_at(study, range(0, 400, 20), 0)
    app = run_page(study, f"results/map?tab=x&level=x&verdicts=x&scores=0.9-x&selected={selected}")
    assert find_by_label(app.selectbox, "Show").value == "stretches"
    assert "Clear the filters" not in [button.label for button in app.button]
    assert "Stretches that feel least safe" in [heading.value for heading in app.subheader]


def test_view_survives_reload_and_back_takes_one_press(dashboard_factory, page):
    page.goto(dashboard_factory())
    select_option(page, "Show", "Photos")
    page.locator("[class*=st-key-open-photos] button").first.click()
    expect(page).to_have_url(re.compile(r"level=photos&selected=photos%3A\d+&study=guanggu"))
    map_url, heading = page.url, page.get_by_role("heading", level=2)
    title = heading.inner_text()
    page.reload()
    expect(heading).to_have_text(title)
    expect(page.get_by_role("combobox", name="Show")).to_have_value("Photos")

    navigate_to_page(page, "Audit", "Stretches")
    expect(page).to_have_url(re.compile(r"/audit\?tab=stretches&study="))
    page.reload()
    expect(locate_tabs(page).filter(has_text="Stretches")).to_be_checked()
    page.go_back()
    expect(heading).to_have_text(title)
    expect(page).to_have_url(map_url)

    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Use my own photos").click()
    open_tab(page, "Imports")
    expect(page).to_have_url(re.compile(r"/study\?tab=imports&study="))
    wait_for_script_run(page)
    page.go_back()
    expect(page.get_by_text("Photos that feel least safe")).to_be_visible()
