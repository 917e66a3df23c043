from datetime import date

import pandas as pd
import pytest

from streetsafe.planning.complaint_counts import count_complaints
from streetsafe.planning.problem_types import merge_problem_types
from streetsafe.planning.targets import compute_targets, count_works, select_works

PROJECTS = pd.DataFrame(
    [
        ("a", 1, 1, "poor_lighting", 120.4),
        ("b", 1, 1, "no_footway", 100),
        ("c", 1, 1, "unpaved", 80),
        ("d", 2, 2, "Broken lamp", 30),
        ("e", 2, 2, "no_crossing", 20),
    ],
    columns=["problem", "stretch", "package", "condition", "metres"],
)
WORKS = select_works(PROJECTS, merge_problem_types({"Broken lamp": "lighting"}))
KM = pd.Series([0.2, 0.3, 2.0], [1, 2, 3])
UNTIL = date(2026, 6, 1)


def create_records(*rows):
    return pd.DataFrame(rows, columns=["day", "stretch"]).astype({"day": "str"})


def test_targets_count_overlapping_metres_once_and_include_custom_types():
    values = {target.name: target.value for target in compute_targets(WORKS)}
    assert values == {"packages": 2, "problems": 5, "lighting": 150, "footway": 100, "crossings": 1}


def test_empty_programme_has_no_targets():
    assert compute_targets(select_works(PROJECTS[:0], {})) == []


def test_package_is_finished_only_when_all_its_works_are_done():
    amounts = count_works(WORKS, pd.Series([True, False, False, True, True], WORKS.index))
    assert [amounts[name] for name in ("packages", "problems", "lighting", "footway")] == [1, 3, 150, 0]


@pytest.mark.parametrize(("other_count", "expected"), [(2, "at most 1.0, from 4.0"), (20, "at most 4.0, from 4.0")])
def test_complaint_target_is_rate_of_other_streets_unless_higher(other_count, expected):
    ignored = [("2023-05-01", 1), ("2026-07-01", 1), (None, 1), ("2025-06-01", -1)]
    records = create_records(("2025-01-01", 1), ("2025-12-31", 2), *[("2025-03-01", 3)] * other_count, *ignored)
    assert compute_targets(WORKS, count_complaints(records, KM, None, UNTIL))[-1].format_value() == expected


@pytest.mark.parametrize("rows", [[], [(None, 1)], [("2025-01-01", 1), ("2025-02-01", 1)]])
def test_short_or_undated_records_give_no_rate(rows):
    assert count_complaints(create_records(*rows), KM, None, UNTIL) is None
