import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from streetsafe.spatial import lines, stretch_geometry
from streetsafe.spatial.projections import create_points
from streetsafe.storage import stretches as stored
from streetsafe.workflows.planning.shortlist import build_shortlist
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.synthetic_streets import (
    add_photos_at,
    build_results_with_scores,
    create_line,
    create_locations,
    create_street_grid,
    store_roads,
)

pytestmark = pytest.mark.slow

RIDE_EASTINGS = np.arange(5, 900, 10)


def load_stretches(study):
    return compute_stretch_scores(study, compute_study_results(study))


def test_short_segments_are_merged_and_split_evenly(study):
    segments = [("人民路", create_line((east, 0), (east + 75, 0))) for east in range(0, 900, 75)]
    store_roads(
        study, *segments, ("Side", create_line((300, 0), (300, 150))), ("人民路", create_line((450, 0), (450, -120)))
    )
    stretches = load_stretches(study)
    assert stretches.format_titles().tolist() == [*(f"人民路 ({n})" for n in range(1, 6)), "Side", "人民路 (6)"]
    assert stretches.table["length_m"].tolist() == pytest.approx([180] * 5 + [150, 120], rel=0.002)
    assert stretches.table["shape"].map(Geod(ellps="WGS84").geometry_length).tolist() == pytest.approx(
        stretches.table["length_m"].tolist(), rel=0.002
    )


def test_parallel_carriageways_merge_into_one_street(study):
    store_roads(
        study,
        ("A", create_line((0, 0), (400, 0))),
        ("A", create_line((390, 15), (0, 15))),
        (None, create_line((0, -15), (399, -15))),
    )
    assert len(load_stretches(study).table) <= 3


def test_ride_photos_are_not_assigned_to_side_streets(study):
    store_roads(study, ("Main", create_line((0, 0), (900, 0))), ("Side", create_line((305, 0), (305, 150))))
    table = load_stretches(add_photos_at(study, RIDE_EASTINGS, 12)).table
    assert table.groupby("name")["photos"].sum().to_dict() == {"Main": 90, "Side": 0}


def test_off_road_photos_get_traced_stretches(study):
    store_roads(study, ("Main", create_line((0, 0), (900, 0))))
    stretches = load_stretches(
        add_photos_at(study, [*RIDE_EASTINGS, *RIDE_EASTINGS, 5000], [*[3] * 90, *[200] * 90, 5000])
    )
    traced_stretches = stretches.table[~stretches.table["on_road"]]
    assert len(stretches.unit_by_photo) == 181
    assert traced_stretches["length_m"].between(100, 200).tolist() == [True] * 5 + [False]
    assert stretches.format_titles(traced_stretches.index[[0, -1]]).tolist() == [
        "Street 6, near Main",
        "Unnamed street 11",
    ]


def test_second_pass_adds_photos_without_new_stretches(study):
    first = load_stretches(add_photos_at(study, RIDE_EASTINGS, 0)).table
    second = load_stretches(add_photos_at(study, RIDE_EASTINGS[::-1], 14, seed=1)).table
    assert second["shape"].equals(first["shape"])
    assert second["photos"].sum() == 180


def test_stretch_ids_are_stable_across_imports(study):
    first = load_stretches(add_photos_at(study, [*RIDE_EASTINGS, 3000], 0))
    second = load_stretches(add_photos_at(study, [-4000, *np.arange(2950, 3100, 10)], 0, seed=1))
    assert second.unit_by_photo[first.unit_by_photo.index].equals(first.unit_by_photo)
    assert second.table.at[first.unit_by_photo[91], "length_m"] > 100
    stored.rename_stretch(study, first.unit_by_photo[45], "Market")
    store_roads(study, ("Main", create_line((0, 8), (900, 8))))
    third = load_stretches(study)
    midpoint_photo_ids = [10, 27, 45, 63, 80, 91]
    assert third.unit_by_photo[midpoint_photo_ids].equals(first.unit_by_photo[midpoint_photo_ids])
    assert third.format_titles(pd.Index(first.unit_by_photo[[10, 45]])).tolist() == ["Main (1)", "Market"]


def test_replaced_stretch_has_successor_and_id_is_not_reused(study):
    store_roads(
        study,
        ("A", create_line((0, 0), (90, 0))),
        ("B", create_line((90, 0), (170, 0))),
        ("Gone", create_line((0, 900), (50, 900))),
    )
    load_stretches(study)
    store_roads(study, ("A", create_line((0, 0), (170, 0))), ("New", create_line((0, 2000), (50, 2000))))
    stretches = load_stretches(study)
    assert stretches.table["name"].to_dict() == {1: "A", 4: "New"}
    assert stretches.successor_ids == {2: 1}


@pytest.mark.parametrize("had_roads", [False, True])
def test_restoring_roads_restores_stretches(study, had_roads):
    original_roads = [("Main", create_line((0, 0), (500, 0)))] if had_roads else []
    store_roads(study, *original_roads)
    original_stretches = load_stretches(add_photos_at(study, RIDE_EASTINGS, 0))
    store_roads(study, ("A", create_line((-70, 0), (250, 0))), ("B", create_line((250, 0), (640, 0))))
    assert not load_stretches(study).unit_by_photo.equals(original_stretches.unit_by_photo)
    store_roads(study, *original_roads)
    pd.testing.assert_frame_equal(load_stretches(study).table, original_stretches.table)


@pytest.mark.parametrize(("names", "expected_name"), [({2: "Market"}, "Market"), ({1: "Gate", 2: "Market"}, "Gate")])
def test_unnamed_successor_inherits_custom_name(study, names, expected_name):
    store_roads(study, ("A", create_line((0, 0), (90, 0))), ("B", create_line((90, 0), (170, 0))))
    load_stretches(study)
    for stretch, name in names.items():
        stored.rename_stretch(study, stretch, name)
    store_roads(study, ("A", create_line((0, 0), (170, 0))))
    assert load_stretches(study).format_titles().to_dict() == {1: expected_name}
    stored.rename_stretch(study, 1, "")
    assert load_stretches(add_photos_at(study, [5000], 0)).format_title(1) == "A"


def test_traced_stretch_is_removed_when_photos_move(study):
    load_stretches(add_photos_at(study, RIDE_EASTINGS, 0))
    study.query_rows("UPDATE photos SET lat = lat + 0.004")
    assert (load_stretches(study).table["photos"] > 0).tolist() == [True] * 5


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 150)), min_size=1, max_size=60))
def test_traced_stretches_cover_every_photo(positions):
    points = lines.project_to_mercator(create_points(create_locations(*zip(*positions, strict=True))))
    traced_stretches = stretch_geometry.build_stretches_from_photos(points, np.full(len(points), np.nan))
    assert (lines.find_nearest(points, traced_stretches, 51) >= 0).all()
    assert lines.compute_lengths_metres(traced_stretches).max() <= 200.1


def test_colocated_photos_share_coverage_length(study):
    store_roads(study, ("Main", create_line((0, 0), (200 - 1, 0))))
    stretches = load_stretches(add_photos_at(study, [15, 35, *[55] * 10, 75], 0))
    assert stretches.photo_coverage_metres.loc[list(range(3, 13))].sum() == pytest.approx(20, abs=0.1)
    assert stretches.photo_coverage_metres.sum() == pytest.approx(100, abs=0.2)


def test_shortlist_ranks_lowest_scores_first(study):
    results = create_street_grid(study, [0.15, 0.2, *np.linspace(0.4, 0.7, 18)])
    stretches = compute_stretch_scores(study, results)
    shortlist_table = build_shortlist(study, results, stretches, 20).table
    assert stretches.can_rank
    assert shortlist_table.loc[shortlist_table["tier"] == "first", "title"].tolist() == ["Street 0", "Street 1"]
    assert stretches.table["worst_tenth"].sum() == pytest.approx(2)


def test_shortlist_excludes_safe_stretches(study):
    results = create_street_grid(study, np.linspace(0.7, 0.95, 20), noise_std=0.02)
    study_shortlist = build_shortlist(study, results, compute_stretch_scores(study, results), 20)
    assert (len(study_shortlist.table), len(study_shortlist.sites), len(study_shortlist.undersampled_stretches)) == (
        0,
        0,
        0,
    )


@pytest.mark.parametrize(
    ("true_scores", "spacing", "expected_message"),
    [([0.35] * 30, 45, "due to chance"), (np.linspace(0.1, 0.6, 30), 180, "one spot")],
)
def test_unrankable_study_reports_reason_and_lists_sites(study, true_scores, spacing, expected_message):
    results = create_street_grid(study, true_scores, noise_std=0.1, spacing_metres=spacing)
    stretches = compute_stretch_scores(study, results)
    study_shortlist = build_shortlist(study, results, stretches, 5)
    assert expected_message in stretches.format_rank_note()
    assert "first" not in set(stretches.table["tier"])
    assert study_shortlist.sites["score"].iloc[0] == results.scored_photos["score"].min()
    assert study_shortlist.sites["stretch"].is_unique
    assert len(study_shortlist.undersampled_stretches)


def test_study_without_locations_lists_sites(study):
    add_photos_at(study, [0, 1], 0).query_rows("UPDATE photos SET lat = NULL, lon = NULL")
    results = build_results_with_scores(study, [0.2, 0.9])
    assert build_shortlist(study, results, compute_stretch_scores(study, results), 5).sites.index.tolist() == [1]


def test_photographed_stretches_get_lowest_ids(study):
    with study.defer_stretch_sync() as deferring:
        store_roads(deferring, (None, create_line((0, 5000), (9000, 5000))), (None, create_line((0, 0), (150, 0))))
        add_photos_at(deferring, [10, 90], 0)
    stretches = load_stretches(study)
    assert stretches.format_title(stretches.unit_by_photo[1]) == "Unnamed street 1"
