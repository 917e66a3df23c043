"""Accuracy on real photos and votes that cannot be redistributed. Only these tests need ../shared."""

import pandas as pd
import pytest
import shapely

from streetsafe.evaluation.metrics import estimate_vote_agreement
from streetsafe.spatial.datums import convert_to_wgs84
from streetsafe.storage import models, registry
from streetsafe.survey import ratings
from streetsafe.workflows.ingestion.sampling_plan import get_study_boundary
from training import parity
from training.quality import compute_camera_sensitivity, evaluate_kitti_variables


@pytest.mark.parametrize("method", ratings.RATING_METHODS)
def test_ratings_predict_held_out_votes(shared_data_directory, method):
    votes = pd.read_csv(shared_data_directory / "data/bogota/votes.csv").query("left != right")
    held_out = votes.sample(frac=0.1, random_state=0)
    assert (
        estimate_vote_agreement(ratings.compute_ratings(votes.drop(held_out.index), method)["rating"], held_out).low
        > 0.55
    )


def test_optimised_inference_matches_transformers(shared_data_directory):
    paths = [
        *sorted((shared_data_directory / "data/kitti/images").iterdir())[::3],
        *sorted(shared_data_directory.glob("data/wuhan-ride/*.jpg"))[::10],
    ]
    differences = parity.compute_mean_differences(
        *parity.run_fast_and_reference(paths, models.load_bundled_model("refined"))
    )
    assert differences["share"] < 0.01
    assert differences["score"] < 0.02


def test_kitti_class_shares_match_ground_truth(shared_data_directory):
    table = evaluate_kitti_variables(shared_data_directory / "data/kitti")
    assert table.loc[["greenery", "sky", "sidewalk", "wall", "fence"], "error"].max() < 0.02
    assert (table.loc[["greenery", "sky"], "correlation"] > 0.9).all()


@pytest.mark.parametrize("model", ["detailed", "refined"])
def test_score_is_robust_to_camera_changes(shared_data_directory, installed_detailed_network, model):
    paths = [
        *sorted((shared_data_directory / "data/kitti/images").iterdir())[:8],
        *sorted((shared_data_directory / "data/wuhan-ride").glob("*.jpg"))[::12],
    ]
    assert (compute_camera_sensitivity(paths, models.load_bundled_model(model)) < 0.05).all()


def test_dujiangyan_area_is_inside_city_by_photo_search_radius(shared_data_directory):
    city = shapely.from_geojson((shared_data_directory / "data/dujiangyan/boundary-gcj02.geojson").read_bytes())
    city = shapely.transform(city, lambda lon, lat: convert_to_wgs84(lon, lat, "gcj02"), interleaved=False)
    area = get_study_boundary(registry.open_study("Dujiangyan"))
    assert city.contains(area.buffer(0.00055))
    assert area.area / city.area == pytest.approx(0.75, abs=0.02)
