import io

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from streetsafe.plotting.canvas import has_glyphs
from streetsafe.plotting.map_viewport import drop_outliers, fit_viewport
from streetsafe.plotting.static_map import StaticMapLayer, render_static_map
from tests.support.synthetic_streets import create_line, create_locations

STREET = np.array([create_line((0, 0), (1000, 0))])


def render_map_pixels(name, marks=()):
    roads = pd.DataFrame({"name": [name], "shape": STREET})
    return np.asarray(Image.open(io.BytesIO(render_static_map(fit_viewport(STREET, 60, (30, 30)), roads, marks))))


@pytest.mark.parametrize("name", ["硚口路", "邛崃大道", "Rue de l'Église", "Тверская"])
def test_bundled_font_covers_road_names(name):
    assert has_glyphs(name)


def test_chinese_road_name_is_rendered():
    assert (render_map_pixels("幸福路") != render_map_pixels("珞喻路")).any()


def test_name_with_missing_glyphs_is_omitted():
    assert (render_map_pixels("شارع") == render_map_pixels(None)).all()


def test_geometry_renders_at_expected_pixels():
    eastern_half = StaticMapLayer(np.array([create_line((500, 0), (1000, 0))]), "#ff0000", 0.5)
    pixels = render_map_pixels(None, [eastern_half])
    columns = np.flatnonzero((pixels == [255, 0, 0]).all(axis=2).any(axis=0)) / pixels.shape[1]
    assert [columns.min(), columns.max()] == pytest.approx([30 / 60, 50 / 60], abs=0.01)


@pytest.mark.parametrize(("corner", "direction"), [((1000, 0), [1, 0]), ((0, 1000), [0, -1])])
def test_scale_is_accurate_and_north_is_up(corner, direction):
    frame = fit_viewport(STREET, 170, (80, 135))
    start, end = frame.project_to_canvas(shapely.get_coordinates(create_line((0, 0), corner)))
    assert (end - start) * frame.metres_per_mm == pytest.approx(1000 * np.array(direction), abs=6)


@pytest.mark.parametrize("distance", [3e3, 5e4, 3e6])
def test_outlier_point_is_removed(distance):
    assert len(drop_outliers(create_locations([*range(0, 1000, 100), distance], 0))) == 10


@pytest.mark.parametrize("east", [[0], [0, 5000], [0, 10, 20, 9000, 9010, 9020], range(0, 20_000, 100)])
def test_inlier_points_are_retained(east):
    assert len(drop_outliers(create_locations(east, 0))) == len(east)
