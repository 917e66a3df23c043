from datetime import date
from xml.etree import ElementTree

import pandas as pd
import pytest
import shapely

from streetsafe import api
from streetsafe.storage import layers, photos
from streetsafe.workflows.ingestion.coverage_gaps import find_coverage_gaps
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.clips import convert_offset_to_lat_lon

DATES = {
    "Recent": ["2010", "2026-05-01T09:00:00"],
    "Old": ["2017-05", "2019"],
    "Undated": [None],
    "This year": ["2023"],
}
UNPHOTOGRAPHED_STREET = "幸福路 <b>&\x0b"
GPX_NAMESPACE = "{http://www.topografix.com/GPX/1/1}"


def build_street(index, length_metres=150):
    return shapely.LineString([convert_offset_to_lat_lon(north, 300 * index)[::-1] for north in (0, length_metres)])


@pytest.fixture
def dated_study(ride_study):
    """One single-stretch street per entry of `DATES`, and one 450 m street without photos."""
    shapes = [*map(build_street, range(len(DATES))), build_street(len(DATES), 450)]
    layers.store_layer(ride_study, "roads", pd.DataFrame({"name": [*DATES, UNPHOTOGRAPHED_STREET], "shape": shapes}))
    locations = [
        (*convert_offset_to_lat_lon(70, 300 * n), taken) for n, dates in enumerate(DATES.values()) for taken in dates
    ]
    photo_ids = compute_study_results(ride_study).reliable_photos.index[: len(locations)]
    photos.set_locations(ride_study, pd.DataFrame(locations, photo_ids, ["lat", "lon", "taken"]))
    return ride_study


def get_ride_reasons(study, years=3):
    results = compute_study_results(study)
    table = find_coverage_gaps(study, results, compute_stretch_scores(study, results), years, date(2026, 10, 1)).table
    return dict(zip(table["street"], table["reason"], strict=True))


def test_ride_list_includes_unphotographed_and_outdated_streets(dated_study):
    assert get_ride_reasons(dated_study) == {"Old": "old_photos", UNPHOTOGRAPHED_STREET: "no_photo"}


def test_age_threshold_is_configurable(dated_study):
    assert get_ride_reasons(dated_study, years=10) == {UNPHOTOGRAPHED_STREET: "no_photo"}


def test_roads_outside_area_are_excluded(dated_study):
    layers.store_layer(dated_study, "area", pd.DataFrame({"shape": [build_street(1).buffer(0.001)]}))
    assert get_ride_reasons(dated_study) == {"Old": "old_photos"}


def test_gpx_export_has_one_track_per_street(cli, dated_study, tmp_path):
    cli("where-to-ride", dated_study.name, "--older-than", 100, "--out", tmp_path / "ride.gpx")
    (track,) = ElementTree.parse(tmp_path / "ride.gpx").findall(f"{GPX_NAMESPACE}trk")
    (segment,) = track.findall(f"{GPX_NAMESPACE}trkseg")
    line = shapely.LineString([(float(point.get("lon")), float(point.get("lat"))) for point in segment])
    assert track.findtext(f"{GPX_NAMESPACE}name").strip() == UNPHOTOGRAPHED_STREET.strip()
    assert line.hausdorff_distance(build_street(len(DATES), 450)) < 2e-6


def test_api_returns_stretch_lengths(dated_study):
    assert api.where_to_ride(dated_study.name, older_than=100)["length_m"].sum() == pytest.approx(450, rel=0.01)


@pytest.mark.slow
def test_study_without_photos_lists_all_roads(cli, study):
    layers.store_layer(study, "roads", pd.DataFrame({"name": ["A"], "shape": [build_street(0)]}))
    assert "Stretches to ride: 1 of 1." in cli("where-to-ride", study.name).err


def test_missing_roads_error_suggests_get_roads(cli):
    assert "--get-roads" in cli("where-to-ride", "Dujiangyan").err
