import numpy as np
import pandas as pd
import pytest

from streetsafe.evaluation.folds import make_folds
from streetsafe.storage import photos
from streetsafe.workflows.training.labels import load_labelled_examples
from tests.support import synthetic_photos


@pytest.mark.slow
def test_folds_group_photos_by_location(study):
    locations = pd.DataFrame(np.random.default_rng(0).random((60, 2)) / 30 + [31, 103.6], columns=["lat", "lon"])
    synthetic_photos.populate_study(study, 240, locations=pd.concat([locations] * 4, ignore_index=True))
    lat, folds = photos.read_photo_table(study)["lat"], make_folds(load_labelled_examples(study)[0])
    assert sorted(photo for _, test in folds for photo in test.safe_probabilities.index) == lat.index.tolist()
    assert not any(
        set(lat[train.safe_probabilities.index]) & set(lat[test.safe_probabilities.index]) for train, test in folds
    )
