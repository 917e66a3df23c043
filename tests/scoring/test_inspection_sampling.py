from types import SimpleNamespace

import pandas as pd

from streetsafe.scoring.inspection_sampling import select_inspection_sample

STRETCH_BY_PHOTO = pd.Series([1] * 20 + [2] * 3)
STRETCHES = SimpleNamespace(
    unit_by_photo=STRETCH_BY_PHOTO,
    photo_coverage_metres=pd.Series([8.0] * 20 + [1.0, 1.0, 50.0]),
    table=pd.DataFrame({"photos": [20, 3], "rank": [2.0, 1.0]}, index=[1, 2]),
)


def select_sample(inspected_ids):
    return select_inspection_sample(STRETCHES, STRETCH_BY_PHOTO.index.to_series().isin(inspected_ids)).tolist()


def test_sample_is_evenly_spaced_with_worst_stretch_first():
    assert select_sample([]) == [20, 21, 22, 2, 7, 12, 17]


def test_sample_skips_bins_with_an_inspected_photo():
    assert select_sample([0, 7, 21]) == [20, 22, 12, 17]
    assert select_sample(select_sample([])) == []
