import numpy as np

from streetsafe.spatial.photo_matching import match_photos
from tests.support.synthetic_streets import create_locations


def test_two_rides_with_uneven_spacing_lose_no_pair():
    rng = np.random.default_rng(0)
    before, after = (
        create_locations(20 * np.arange(200) + shift + rng.uniform(-5, 5, 200), 0).assign(heading=90.0)
        for shift in (0, 10)
    )
    pairs = match_photos(before, after)
    assert sorted(pairs["before"]) == sorted(pairs["after"]) == list(range(200))


def test_pair_is_the_nearest_with_a_similar_heading():
    before = create_locations([0, 500], 0).assign(heading=350.0)
    after = create_locations([1, 12, 6, 500], 0).assign(heading=[170, 350, 355, 90]).set_axis([11, 12, 13, 14])
    assert match_photos(before, after).to_numpy().tolist() == [[0, 13]]
    assert match_photos(before, after.loc[[14]]).empty


def test_no_photo_is_used_twice_across_batches():
    before, after = (create_locations(5 * np.arange(1200) + shift, 0).assign(heading=np.nan) for shift in (0, 2))
    pairs = match_photos(before, after)
    assert pairs["before"].nunique() == pairs["after"].nunique() == len(pairs) == 1200
