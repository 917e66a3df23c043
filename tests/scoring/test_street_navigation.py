import numpy as np
import pytest

from streetsafe.scoring.street_navigation import create_cursor, move_cursor
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.synthetic_streets import add_photos_at, create_line, store_roads

pytestmark = pytest.mark.slow

EASTINGS = np.arange(15, 600, 30)


def traverse_photos(study, start_photo_id, *, forwards=True):
    stretches = compute_stretch_scores(study, compute_study_results(study))
    position, visited_ids = create_cursor(stretches, start_photo_id), []
    while position and len(visited_ids) < 100:
        visited_ids.append(position.photo)
        position = move_cursor(stretches, position, forwards=forwards)
    return visited_ids


@pytest.mark.parametrize(
    "streets",
    [
        [],
        [("Long Road", create_line((0, 0), (600, 0)))],
        [("Long Road", create_line((600, 0), (0, 0)))],
        [("West Road", create_line((0, 0), (300, 0))), ("East Road", create_line((600, 0), (300, 0)))],
    ],
    ids=["no road", "one road", "drawn the other way", "two roads that meet head on"],
)
def test_navigation_visits_photos_in_order_in_both_directions(study, streets):
    if streets:
        store_roads(study, *streets)
    add_photos_at(study, EASTINGS, 3)
    photo_ids = list(range(1, len(EASTINGS) + 1))
    assert traverse_photos(study, 1) == photo_ids
    assert traverse_photos(study, photo_ids[-1], forwards=False) == photo_ids[::-1]


def test_navigation_stays_on_street_at_junction(study):
    store_roads(study, ("Long Road", create_line((0, 0), (600, 0))), ("Side Road", create_line((200, 0), (200, 150))))
    add_photos_at(study, EASTINGS, 3)
    add_photos_at(study, 203, np.array([50, 90, 130]), seed=1)
    assert traverse_photos(study, 1) == list(range(1, len(EASTINGS) + 1))


def test_navigation_crosses_gap_within_street(study):
    store_roads(study, ("Long Road", create_line((0, 0), (1000, 0))))
    add_photos_at(study, [20, 60, 900, 940], 3)
    assert traverse_photos(study, 1) == [1, 2, 3, 4]


def test_navigation_excludes_distant_street(study):
    store_roads(study, ("West Road", create_line((0, 0), (150, 0))), ("East Road", create_line((400, 0), (550, 0))))
    add_photos_at(study, [20, 60, 450, 500], 3)
    assert traverse_photos(study, 1) == [1, 2]
