import json
import zipfile

import numpy as np
import pytest
import shapely

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.planning.programme_options import ProgrammeOptions
from streetsafe.planning.walk_profiles import compute_walk_profile
from streetsafe.storage import imports, walks
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.ingestion.walk_import import import_walks, save_drawn_walk
from streetsafe.workflows.planning.programme import load_stretch_factors
from streetsafe.workflows.planning.walks import load_walks
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from tests.support.synthetic_streets import create_line, create_locations, create_street_grid


@pytest.fixture
def stretches(study):
    """Three streets, at eastings 0 to 180, 500 to 680 and 1,000 to 1,180 m."""
    return compute_stretch_scores(study, create_street_grid(study, [0.7, 0.2, 0.5], noise_std=0.01))


def build_vertices(east, north):
    return create_locations(east, north).to_numpy().tolist()


@pytest.mark.slow
def test_walk_profile_orders_scores_and_counts_unphotographed_length(study, stretches):
    save_drawn_walk(study, "To school", build_vertices([680, 0], 8))
    (walk,) = load_walks(study, stretches)
    assert walk.profile["score"].tolist() == pytest.approx([0.2, np.nan, 0.7], abs=0.03, nan_ok=True)
    assert walk.length_m == pytest.approx(680, abs=2)
    assert walk.unphotographed_m == pytest.approx(320, abs=10)
    assert walk.unsafe_m == pytest.approx(180, abs=10)
    assert stretches.format_title(walk.least_safe_stretch_id) == "Street 1"


@pytest.mark.slow
def test_crossed_street_is_excluded_from_profile(stretches):
    assert compute_walk_profile(create_line((90, -200), (90, 200)), stretches)["score"].isna().all()


@pytest.mark.slow
def test_track_jitter_does_not_change_length_or_coverage(stretches):
    east = np.arange(0, 181.0)
    profile = compute_walk_profile(
        create_line(*zip(east, np.random.default_rng(0).uniform(-2, 2, len(east)), strict=True)), stretches
    )
    assert profile["to_m"].tolist() == pytest.approx([180], abs=4)
    assert profile["score"].notna().all()


@pytest.mark.slow
def test_only_weighted_walk_changes_stretch_weights(study, stretches):
    save_drawn_walk(study, "A", build_vertices([500, 680], 0))
    is_on_walk = load_stretch_factors(study, stretches, ProgrammeOptions())["walk"]
    assert stretches.format_titles()[is_on_walk].tolist() == ["Street 1"]
    walks.set_walk_weighted(study, "A", False)
    assert not load_stretch_factors(study, stretches, ProgrammeOptions())["walk"].any()


@pytest.mark.slow
def test_gpx_route_without_timestamps_is_imported_listed_and_undone(study, stretches, tmp_path, cli):
    points = "".join(f'<rtept lat="{lat}" lon="{lon}"/>' for lat, lon in build_vertices([0, 90, 180], 0))
    (tmp_path / "上学路.gpx").write_text(f"<gpx><wpt lat='1' lon='1'/><rte>{points}</rte></gpx>", encoding="utf-8")
    assert cli("import", study.name, tmp_path / "上学路.gpx", "--layer", "walk").out == "Saved: 上学路\n"
    assert "上学路: The walk is 180 m long." in cli("walks", study.name).err
    assert api.read_walks(study.name)["name"].tolist() == ["Street 0"]
    imports.undo_import(study, imports.list_imports(study)[0].id)
    assert walks.read_walk_table(study).empty


def write_geojson(path, *named_shapes):
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": shapely.geometry.mapping(shape)}
        for name, shape in named_shapes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.slow
def test_import_merges_lines_by_name(study, stretches, tmp_path):
    named_shapes = [
        ("A", create_line((0, 0), (90, 0))),
        ("A", create_line((90, 0), (180, 0))),
        ("B", create_line((500, 0), (600, 0))),
    ]
    import_walks(study, write_geojson(tmp_path / "w.geojson", *named_shapes))
    assert {walk.name: round(walk.length_m) for walk in load_walks(study, stretches)} == {"A": 180, "B": 100}


@pytest.mark.parametrize(
    ("name", "east", "expected_message"),
    [
        ("A", [0, 100], "already has"),
        (" ", [0, 100], "a name"),
        ("B", [0, 0], "must be between"),
        ("B", [0], "two points"),
    ],
)
def test_invalid_walk_is_rejected_without_data_loss(study, name, east, expected_message):
    save_drawn_walk(study, "A", build_vertices([0, 50], 0))
    with pytest.raises(InputError, match=expected_message):
        save_drawn_walk(study, name, build_vertices(east, 0))
    assert walks.read_walk_table(study).index.tolist() == ["A"]


@pytest.mark.parametrize("names", [("W" * 90, "W" * 90), ("W" * 90 + "1", "W" * 90 + "2"), ("To  school", "To school")])
def test_walks_with_colliding_names_are_both_stored(study, tmp_path, names):
    shapes = [create_line((0, 0), (90, 0)), create_line((500, 0), (600, 0))]
    import_walks(study, write_geojson(tmp_path / "w.geojson", *zip(names, shapes, strict=True)))
    assert len(walks.read_walk_table(study)) == 2


@pytest.mark.slow
def test_empty_import_does_not_undo_earlier_import(study, tmp_path):
    for name in ("A", "B"):
        import_walks(study, write_geojson(tmp_path / "w.geojson", (name, create_line((0, 0), (90, 0)))))
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("cut off.jpg", b"not a photo")
    import_and_analyse(study, [tmp_path / "photos.zip"])
    assert walks.read_walk_table(study).index.tolist() == ["A", "B"]


@pytest.mark.slow
def test_pause_is_neither_measured_nor_scored(stretches):
    route = shapely.MultiLineString([create_line((0, 0), (60, 0)), create_line((120, 0), (180, 0))])
    profile = compute_walk_profile(route, stretches)
    assert profile["to_m"].tolist() == pytest.approx([60, 120], abs=1)
