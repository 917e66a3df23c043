import numpy as np
import pandas as pd
from esda.getisord import G_Local
from libpysal.weights import W

from streetsafe.spatial import spatial_units
from streetsafe.spatial.hot_spots import compute_gi_star, detect_hot_spots


def test_hot_spots_detect_synthetic_cluster_with_few_false_positives():
    rng = np.random.default_rng(0)
    locations = pd.DataFrame(rng.random((5000, 2)) / 12 + [31, 103.6], columns=["lat", "lon"])
    distance = np.hypot(locations["lat"] - 31.04, locations["lon"] - 103.64).to_numpy()
    scores, cells = (
        rng.normal(0.5, 0.12, 5000) - 0.15 * (distance < 0.008),
        spatial_units.build_hexagon_units(locations),
    )
    neighbours = spatial_units.find_hexagon_neighbours(cells.table["name"])
    unsafe = (detect_hot_spots(scores, cells.unit_indices, neighbours)["cluster"] == "unsafe").to_numpy()[
        cells.unit_indices
    ]
    assert unsafe[distance < 0.006].mean() > 0.95
    assert unsafe[distance > 0.016].mean() < 0.01
    false_positive_counts = [
        (detect_hot_spots(rng.permutation(scores), cells.unit_indices, neighbours)["cluster"] != "none").sum()
        for _ in range(20)
    ]
    assert np.mean(false_positive_counts) < 0.5


def test_gi_star_matches_esda():
    values = np.random.default_rng(0).random(30) + 1
    neighbours = {
        cell: [other for other in range(25) if 0 < abs(cell - other) <= 2 and cell < 25] for cell in range(30)
    }
    weights = W({cell: [cell, *others] for cell, others in neighbours.items()}, silence_warnings=True)
    expected = G_Local(values, weights, transform="B", permutations=0, star=None).Zs
    np.testing.assert_allclose(compute_gi_star(values, neighbours), expected)
