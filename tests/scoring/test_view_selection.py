from dataclasses import replace

import pandas as pd
import pytest

from streetsafe.scoring.view_selection import select_scoring_photos
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results


@pytest.mark.parametrize(
    ("views", "expected_count"),
    [("L", 1), ("S", 1), ("LS", 1), ("SSSS", 4), ("LSSSSSSS", 8), ("LLLSSSSSSSSS", 3), ("LLSS", 2)],
)
def test_skewed_views_count_only_where_level_views_are_too_few(views, expected_count):
    positions = pd.DataFrame({"stretch": 1, "spot": range(len(views))})
    assert len(select_scoring_photos(positions, pd.Series(list(views)) == "S")) == expected_count


@pytest.mark.parametrize("is_tilted", [False, True])
def test_stretch_is_marked_if_its_score_rests_on_tilted_photos(ride_study, is_tilted):
    results = compute_study_results(ride_study)
    diagnosis = replace(results.diagnosis, is_whole_view_sideways=pd.Series(False, results.photos.index))
    records = {photo_id: replace(record, tilted=is_tilted) for photo_id, record in results.quality_records.items()}
    stretches = compute_stretch_scores(ride_study, replace(results, quality_records=records, diagnosis=diagnosis))
    assert set(stretches.table.dropna(subset="score")["skewed_views"]) == {is_tilted}
