"""Walks and areas that are drawn with the map's Draw control, in a browser."""

import pytest
import shapely
from playwright.sync_api import expect

from streetsafe.storage import layers, walks
from tests.support.browser import click_map, navigate_to_page, wait_for_map_render, wait_for_script_run
from tests.support.processes import run_server
from tests.support.synthetic_streets import add_photos_at


def click_vertices(page, *positions):
    """Click each (x, y) of `positions` on the map, and return their (lon, lat)."""
    frame = wait_for_map_render(page)
    expect(frame.get_by_text("Start again")).to_be_visible()
    coordinates = []
    for x, y in positions:
        click_map(page, position={"x": x, "y": y})
        page.wait_for_timeout(100)  # Leaflet.draw ignores a click within 50 ms of the previous one.
        location = frame.evaluate("point => map.containerPointToLatLng(point)", [x, y])
        coordinates.append([location["lng"], location["lat"]])
    return coordinates


def assert_vertices(shape, expected):
    assert shapely.hausdorff_distance(shapely.extract_unique_points(shape), shapely.MultiPoint(expected)) == (
        pytest.approx(0, abs=3e-5)
    )


def test_walk_and_area_are_drawn(study, page):
    add_photos_at(study, range(0, 400, 20), 0)
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/?study={study.directory.name}")
        wait_for_map_render(page)
        navigate_to_page(page, "Residents", "Walks")
        save_button = page.get_by_role("button", name="Save the walk")
        expect(save_button).to_be_disabled()
        click_vertices(page, (100, 300), (200, 300))
        expect(save_button).to_be_enabled()
        wait_for_map_render(page).get_by_text("Start again").click()
        expect(save_button).to_be_disabled()

        expected = click_vertices(page, (150, 200), (300, 200), (400, 300))[:2]
        wait_for_map_render(page).get_by_text("Undo the last click").click()
        wait_for_script_run(page)
        page.get_by_role("radio", name="Import a file").click()
        expect(save_button).to_be_hidden()
        page.get_by_role("radio", name="Draw on the map").click()
        expect(save_button).to_be_enabled()
        expect(wait_for_map_render(page).locator(".leaflet-editing-icon")).to_have_count(2)
        page.get_by_label("Name of the walk").fill("To *school*")
        save_button.click()
        expect(page.get_by_text("The walk is")).to_be_visible()
        assert_vertices(walks.read_walk_table(study).at["To *school*", "shape"], expected)

        navigate_to_page(page, "Study", "Area and points")
        page.get_by_role("radio", name="Draw on the map").click()
        expect(page.get_by_text("You have placed 0 so far")).to_be_visible()
        expected = click_vertices(page, (150, 200), (300, 200), (300, 350))
        wait_for_map_render(page).get_by_text("Finish", exact=True).click()
        expect(page.get_by_text("You have placed 3 so far")).to_be_visible()
        page.get_by_role("button", name="Use this area").click()
        expect(page.get_by_text("You have placed 0 so far")).to_be_visible()
        expect(wait_for_map_render(page).locator("path.leaflet-interactive")).to_have_count(0)
        assert_vertices(layers.read_layer(study, "area")["shape"].iloc[0], expected)
