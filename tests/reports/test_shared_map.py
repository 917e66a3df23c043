import base64
import io
import re
from datetime import date

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from streetsafe import api, settings
from streetsafe.reports import shared_map, shared_map_photos
from streetsafe.workflows.planning import problem_edits
from streetsafe.workflows.planning.adoption import adopt_programme
from streetsafe.workflows.reporting.documents import render_shared_map_file
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.results import photo_images
from tests.support import synthetic_streets
from tests.support.browser import wait_for_map_render
from tests.support.documents import extract_shared_map_data
from tests.support.injection_strings import INJECTION_NAMES

pytestmark = pytest.mark.slow


def build_shared_map(report_data, photos=None):
    return render_shared_map_file(report_data, ".html", "en", photos)


def open_on_mobile(page, content, directory):
    (directory / "map.html").write_bytes(content)
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto((directory / "map.html").as_uri())


@pytest.fixture
def mock_noise_images(monkeypatch):
    """Replace every blurred image with random noise, which compresses poorly."""
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8))
    monkeypatch.setattr(photo_images, "load_blurred_image", lambda *_: image)


def test_search_and_filters_work_on_mobile(ranked_report_data, page, tmp_path):
    open_on_mobile(page, build_shared_map(ranked_report_data), tmp_path)
    wait_for_map_render(page)
    names = page.locator("#list b")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("searchbox").fill("STREET 17")
    expect(names).to_have_text(["Street 17"])
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Tier").select_option(label="Act first")
    expect(names).to_have_text(["Street 0", "Street 1"])
    page.get_by_label("Tier").select_option(label="All tiers")
    page.get_by_label("Problem", exact=True).select_option(label="Little greenery")
    expect(names).to_have_text(["Street 0", "Street 1"])
    assert not page.blocked


def test_map_click_opens_stretch_details(ranked_report_data, page, tmp_path):
    open_on_mobile(page, build_shared_map(ranked_report_data), tmp_path)
    page.get_by_role("searchbox").fill("Street 17")
    wait_for_map_render(page).locator("#map").click()
    expect(page.locator("#stretch-title")).to_have_text("Street 17")
    stretch = ranked_report_data.stretches.table.query("name == 'Street 17'").iloc[0]
    expect(page.locator("#rank")).to_have_text(f"{stretch['rank']:.0f} / 20")
    expect(page.locator("#score")).to_contain_text(f"{stretch['score']:.2f} (")


def test_photo_navigation_works_and_names_are_escaped(ride_with_streets, mock_noise_images, page, tmp_path):
    with ride_with_streets.open_transaction("photos") as connection:
        connection.execute("UPDATE photos SET author = ?", ["</script>" + INJECTION_NAMES[3]])
    open_on_mobile(
        page,
        build_shared_map(
            load_report_data(ride_with_streets, synthetic_streets.build_results_with_scores(ride_with_streets, 0.2))
        ),
        tmp_path,
    )
    page.get_by_role("searchbox").fill(INJECTION_NAMES[3])
    page.locator("#list button").first.click()
    expect(page.locator("#stretch-title")).to_contain_text(INJECTION_NAMES[3])
    expect(page.locator("#caption")).to_contain_text("</script>" + INJECTION_NAMES[3])
    expect(page.locator("#photo")).to_have_js_property("naturalWidth", 160)
    initial_caption = page.inner_text("#caption")
    page.locator("figcaption button:enabled").first.click()
    expect(page.locator("#caption")).not_to_have_text(initial_caption)


def test_map_without_locations_opens_photo_view(ride_study, mock_noise_images, page, tmp_path):
    with ride_study.open_transaction("photos") as connection:
        connection.execute("UPDATE photos SET lat = NULL, lon = NULL")
    open_on_mobile(page, build_shared_map(load_report_data(ride_study), 3), tmp_path)
    expect(page.locator("#caption")).to_contain_text("1 / 3")


def test_shared_map_omits_private_data(study, mock_noise_images, ranked_report_data):
    key = (ranked_report_data.scored_stretches.index[0], "little_greenery")
    problem_edits.update_problems(
        study,
        ranked_report_data.results,
        ranked_report_data.stretches,
        [key],
        {"note": "Call 138 0000", "owner": "Ms Wang"},
    )
    text = build_shared_map(ranked_report_data, 5).decode()
    assert not re.search(r"138 0000|Ms Wang|\d\.jpg", text)
    assert study.directory.name not in text


def test_shared_map_omits_dismissed_problem(study, ranked_report_data):
    key = (ranked_report_data.scored_stretches.index[0], "little_greenery")
    problem_edits.update_problems(
        study,
        ranked_report_data.results,
        ranked_report_data.stretches,
        [key],
        {"decision": "dismissed"},
    )
    assert list(
        map(len, extract_shared_map_data(build_shared_map(ranked_report_data, 0))["stretches"]["problems"][:2])
    ) == [0, 1]


def test_shared_map_uses_blurred_images(ride_study, monkeypatch):
    monkeypatch.setattr(photo_images, "load_blurred_image", lambda *_: Image.new("RGB", (40, 30), "black"))
    urls = [
        photo["url"] for photo in extract_shared_map_data(build_shared_map(load_report_data(ride_study), 4))["photos"]
    ]
    images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    assert [np.max(image) < 5 for image in images] == [True] * 4


def test_size_limit_downscales_photos_without_dropping_any(mock_noise_images, ranked_report_data, monkeypatch):
    monkeypatch.setattr(shared_map, "MAX_DATA_BYTES", 200_000)
    photos = extract_shared_map_data(build_shared_map(ranked_report_data))["photos"]
    assert len(photos) == 120
    assert sum(len(photo["url"]) for photo in photos) <= 200_000


def test_stretch_limit_retains_least_safe_and_adds_notice(ranked_report_data, monkeypatch):
    monkeypatch.setattr(shared_map, "MAX_STRETCH_DATA_BYTES", 2000)
    content = build_shared_map(ranked_report_data)
    titles = extract_shared_map_data(content)["stretches"]["titles"]
    assert titles[:2] == ["Street 0", "Street 1"]
    assert f"only the {len(titles)} least safe of the 20 stretches".encode() in content


def test_photo_limit_selects_least_safe_stretches(ranked_report_data, monkeypatch):
    monkeypatch.setattr(settings, "MAX_SHARED_PHOTOS", 100)
    monkeypatch.setattr(shared_map_photos, "DEFAULT_PHOTO_COUNT", 6)
    stretches = ranked_report_data.stretches.unit_by_photo[
        shared_map_photos.select_shared_photos(ranked_report_data, None)
    ]
    assert stretches.map(ranked_report_data.stretches.format_title).tolist() == ["Street 0"] * 3 + ["Street 1"] * 3


def test_cli_and_api_write_identical_file(ride_study, cli, tmp_path):
    assert cli("share", ride_study.name, "--out", tmp_path / "a.html", "--language", "zh", "--photos", 2).status == 0
    api.share(ride_study.name, tmp_path / "b.html", language="zh", photos=2)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_share_command_rejects_excess_photo_count(study, ranked_report_data, cli, tmp_path):
    assert cli("share", study.name, "--out", tmp_path / "a.html", "--photos", 1001).status == 2


def test_only_internal_map_has_owners_and_notes(update_problems):
    changes = {"decision": "confirmed", "note": "Call 138 0000", "owner": "Ms Wang"}
    public_page = build_shared_map(update_problems(**changes), 0).decode()
    assert "Package 1" in public_page
    assert not re.search("138 0000|Ms Wang|¥", public_page)
    assert "Ms Wang · Call 138 0000" in build_shared_map(update_problems(**changes, edition="internal"), 0).decode()


def test_package_shows_status_and_filters_stretches(update_problems, page, tmp_path):
    update_problems(decision="confirmed")
    open_on_mobile(page, build_shared_map(update_problems(1, status="under_way"), 0), tmp_path)
    package = wait_for_map_render(page).locator("#package-list button")
    expect(package).to_contain_text("In progress · Plant street trees · Parks and greening")
    package.click()
    expect(page.locator("#list b")).to_have_text(["Street 0", "Street 1"])
    page.locator("#list button").first.click()
    expect(page.locator("#stretch-packages")).to_contain_text("Package 1")


def test_adopted_package_stays_on_map_when_finished(study, update_problems, own_prices):
    report_data = update_problems(decision="confirmed")
    adopt_programme(study, report_data.results, report_data.stretches, date.today())
    packages = extract_shared_map_data(build_shared_map(update_problems(status="done"), 0))["packages"]
    assert packages["note"] == "Adopted."
    assert [(item["details"][:4], item["stretchIndices"]) for item in packages["items"]] == [("Done", [0, 1])]
