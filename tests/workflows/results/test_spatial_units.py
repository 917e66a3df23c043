import numpy as np
import pandas as pd
import pytest
import shapely

from streetsafe.planning.priority import compute_exposure
from streetsafe.storage import feature_store, layers
from streetsafe.workflows.ingestion import layer_import
from streetsafe.workflows.results import spatial_units
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_photos

pytestmark = pytest.mark.slow


@pytest.fixture
def grid_study(study):
    """Eight two-segment streets, the last without photos, and a distant street with the same name as the first."""
    lines = [
        shapely.LineString([(103.6 + segment_index / 200, 31 + n / 100), (103.605 + segment_index / 200, 31 + n / 100)])
        for n in range(8)
        for segment_index in range(2)
    ]
    names = [f"路{n}" for n in range(8) for _ in range(2)]
    layers.store_layer(
        study,
        "roads",
        pd.DataFrame({"name": [*names, "路0"], "shape": [*lines, shapely.LineString([(104, 31), (104.1, 31)])]}),
    )
    locations = pd.DataFrame(
        [(31.0001 + n / 100, 103.6005 + k / 1000) for n in range(7) for k in range(10)], columns=["lat", "lon"]
    )
    return synthetic_photos.populate_study(
        study,
        141,
        locations=pd.concat([locations, locations, pd.DataFrame({"lat": [31.005], "lon": [103.6]})], ignore_index=True),
    )


def test_streets_merge_segments_and_deduplicate_locations(grid_study):
    results = compute_study_results(grid_study)
    table = spatial_units.aggregate_scores(grid_study, results, "streets").table
    assert table[["photos", "spots"]].to_numpy().tolist() == [[20, 10]] * 7 + [[0, 0]] * 2
    assert table["score"].isna().tolist() == [False] * 7 + [True] * 2
    assert spatial_units.aggregate_scores(grid_study, results, "segments").table["spots"].tolist() == [5] * 14 + [0] * 3
    layers.store_layer(
        grid_study, "districts", pd.DataFrame({"name": ["南"], "shape": [shapely.box(103.5, 30.9, 103.7, 31.015)]})
    )
    assert spatial_units.aggregate_scores(grid_study, results, "districts").table["photos"].tolist() == [41]


def test_school_increases_weight_of_nearby_street(grid_study, tmp_path):
    streets = spatial_units.aggregate_scores(grid_study, compute_study_results(grid_study), "streets").table
    (tmp_path / "schools.csv").write_text(f"纬度,经度\n{streets['lat'].iloc[3]},103.605\n", encoding="utf-8")
    layer_import.import_layer(grid_study, "weights", tmp_path / "schools.csv")
    exposures = compute_exposure(streets["shape"], layers.read_layer(grid_study, "weights"))
    assert exposures.tolist() == [0, 0, 0, 1, 0, 0, 0, 0, 0]


def test_out_of_distribution_photos_are_excluded_from_aggregates(grid_study):
    network, outlier_id = compute_study_results(grid_study).model.card.embedding, 1
    vector = feature_store.read_embeddings(grid_study, network).loc[outlier_id].to_numpy() + np.resize([9, -9], 256)
    feature_store.store_feature_arrays(grid_study, {}, {}, [(network, outlier_id, vector)])
    results = compute_study_results(grid_study)
    assert results.photos.index[results.photos["unfamiliar"]].tolist() == [outlier_id]
    assert outlier_id not in spatial_units.aggregate_scores(grid_study, results, "streets").unit_by_photo
