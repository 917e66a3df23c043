"""Distance accuracy at any latitude and longitude, against pyproj geodesics."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod
from scipy.spatial import KDTree

from streetsafe.plotting.map_viewport import fit_viewport
from streetsafe.spatial import projections, sampling, spatial_units
from streetsafe.spatial.photo_matching import match_photos

GEOD = Geod(ellps="WGS84")
CITIES = {
    "on the edge of two UTM zones": (114.0, 30.5),
    "southern hemisphere": (-46.6, -23.5),
    "on the equator": (-78.5, 0.0),
    "far north": (18.9, 69.6),
    "a quarter of the way round the equator": (11.5, 0.4),
}
parametrize_cities = pytest.mark.parametrize("city", CITIES.values(), ids=list(CITIES))


def offset_location(location, heading, metres):
    return GEOD.fwd(*location, heading, metres)[:2]


def make_location_table(locations):
    return pd.DataFrame(locations, columns=["lon", "lat"])


def make_road(location, heading=0):
    """Return a 1 km line centred on `location`, along `heading` in degrees."""
    return shapely.LineString([offset_location(location, heading, -500), offset_location(location, heading, 500)])


def make_square(location, metres):
    return shapely.box(
        *offset_location(location, 225, metres / 2**0.5), *offset_location(location, 45, metres / 2**0.5)
    )


WORLD_ROADS = np.array([make_road(city) for city in CITIES.values()])


@pytest.mark.parametrize(("metres", "expected"), [(29.5, [0, 1, 2, 3, 4]), (-29.5, [0, 1, 2, 3, 4]), (30.5, [-1] * 5)])
def test_snap_distance_is_uniform_across_cities(metres, expected):
    locations = make_location_table([offset_location(city, 90, metres) for city in CITIES.values()])
    assert spatial_units.find_nearest_shapes(locations, WORLD_ROADS, 30).tolist() == expected


def test_distant_outliers_are_unmatched_and_do_not_affect_others():
    locations = make_location_table([(114.0001, 30.5), (24.0, 0.0), (180.0, -90.0)])
    assert spatial_units.find_nearest_shapes(locations, WORLD_ROADS[:1], 30).tolist() == [0, -1, -1]


def test_nearest_shapes_accepts_empty_locations():
    assert spatial_units.find_nearest_shapes(make_location_table([]), WORLD_ROADS, 30).tolist() == []


def test_nearest_shapes_accepts_empty_roads():
    assert spatial_units.find_nearest_shapes(make_location_table([(114.0, 30.5)]), WORLD_ROADS[:0], 30).tolist() == [-1]


def test_street_crossing_utm_zones_is_one_street():
    halves = shapely.linestrings([[(113.99, 30.5), (113.9995, 30.5)], [(114.0005, 30.5), (114.01, 30.5)]])
    roads = pd.DataFrame({"name": "Long Road", "shape": halves})
    assert len(spatial_units.build_street_units(make_location_table([(114.005, 30.5)]), roads).table) == 1


@pytest.mark.parametrize(("metres", "count"), [(24.8, 5), (25.2, 0)])
def test_photo_match_radius_is_25_metres_across_cities(metres, count):
    before = make_location_table(list(CITIES.values())).assign(heading=0)
    after = make_location_table([offset_location(city, 90, metres) for city in CITIES.values()]).assign(heading=0)
    assert len(match_photos(before, after)) == count


def test_road_sampling_spacing_is_uniform_across_cities():
    assert len(sampling.sample_along_roads(np.array([make_road(city, 90) for city in CITIES.values()]), 10)) == 500


@parametrize_cities
def test_headings_are_relative_to_true_north(city):
    assert set(sampling.sample_along_roads(np.array([make_road(city, 40)]), 100)["heading"]) == {40}


@parametrize_cities
def test_point_snaps_perpendicularly_to_nearest_road(city):
    snapped_point = sampling.snap_to_roads(make_location_table([offset_location(city, 90, 80)]), WORLD_ROADS).iloc[0]
    assert GEOD.inv(*city, snapped_point["lon"], snapped_point["lat"])[2] < 0.5


@parametrize_cities
def test_grid_has_requested_spacing(city):
    grid = sampling.sample_grid(make_square(city, 2000), 100)
    points = projections.project_to_earth_centred(grid["lon"], grid["lat"])
    assert KDTree(points).query(points, [2])[0] == pytest.approx(100, rel=0.002)


def test_grid_covers_multiple_utm_zones():
    grid = sampling.sample_grid(shapely.box(-170, -10, 170, 10), 200_000)
    assert np.ptp(grid["lon"]) > 335


@parametrize_cities
def test_nearest_row_finds_nearest_photo(city):
    photos = make_location_table([*CITIES.values(), offset_location(city, 0, 110), offset_location(city, 90, 100)])
    photos = photos.drop(list(CITIES.values()).index(city))
    assert spatial_units.find_nearest_row(photos, city[1], city[0]) == 6


@parametrize_cities
def test_nearest_row_finds_nearest_geometry(city):
    shapes = pd.DataFrame(
        {"shape": [make_road(offset_location(city, 0, 110), 90), make_road(offset_location(city, 90, 100))]}
    )
    assert spatial_units.find_nearest_row(shapes, city[1], city[0]) == 1


@parametrize_cities
def test_static_map_scale_is_accurate(city):
    frame = fit_viewport(np.array([make_square(city, 1000)]), 170, (80, 120))
    start, end = frame.project_to_canvas(np.array([city, offset_location(city, 90, 400)]))
    assert np.linalg.norm(end - start) * frame.metres_per_mm == pytest.approx(400, rel=0.005)


def test_global_static_map_contains_all_cities():
    frame = fit_viewport(WORLD_ROADS, 170, (80, 120))
    assert frame.intersects_shapes(shapely.points(list(CITIES.values()))).all()


@pytest.mark.slow
def test_map_modules_do_not_import_geopandas():
    script = "import sys, streetsafe.ui.map_panel, streetsafe.ui.results.map_view; print('geopandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
