import pytest

from streetsafe.evaluation.learning_curve import FROM_SCRATCH_SERIES, compute_learning_curve, select_training_sizes
from streetsafe.learning.fitting import fit_reward
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.progress import ignore_progress
from tests.support import synthetic_photos


@pytest.mark.parametrize(("max_size", "expected_sizes"), [(25, [16, 25]), (63, [21, 42, 63]), (256, [50, 100, 250])])
def test_training_sizes_scale_with_label_count(max_size, expected_sizes):
    assert select_training_sizes(max_size) == expected_sizes


@pytest.mark.slow
def test_small_study_yields_two_curve_points():
    recipe = TrainingConfig(["greenery", "wall"], steps=10)
    points = compute_learning_curve(
        synthetic_photos.generate_examples(32),
        recipe,
        fit_reward(synthetic_photos.generate_examples(200, 1), recipe),
        ignore_progress,
    )
    assert len({point.x for point in points if point.series == FROM_SCRATCH_SERIES}) == 2
