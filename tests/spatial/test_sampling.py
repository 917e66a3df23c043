import numpy as np
from scipy.spatial import KDTree

from streetsafe.spatial import sampling


def test_even_subset_is_independent_of_point_density():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.random((500, 2)), rng.normal(0.5, 0.01, (5000, 2))]) / 10
    selected_points = points[sampling.sample_farthest_points(*points.T, 50)]
    assert (
        KDTree(selected_points).query(selected_points, 2)[0][:, 1].min()
        >= KDTree(selected_points).query(points)[0].max() * 0.99
    )
