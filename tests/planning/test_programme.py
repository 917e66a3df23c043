import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.planning import programme_messages
from streetsafe.planning.default_rules import DEFAULT_RULES
from streetsafe.planning.priority import PEDESTRIAN_COLUMNS
from streetsafe.planning.problem_types import PROBLEM_TYPES
from streetsafe.planning.programme import build_candidates
from streetsafe.planning.programme_options import Catchment, ProgrammeOptions
from streetsafe.planning.programme_tables import describe_packages, describe_projects
from streetsafe.planning.projects import apply_rules
from streetsafe.planning.rules import MeasureRule
from streetsafe.planning.street_network import build_street_network

STEP_DEGREES = 0.0015
"""About 167 m at the equator."""


def create_stretch(name, start, end):
    return {"name": name, "shape": shapely.LineString(np.array([start, end]) * STEP_DEGREES)}


# Stretches 0 to 11 form Main Road. Three streets cross it, and stretches 15 to 18 are far from everything.
STRETCH_TABLE = pd.DataFrame(
    [
        *(create_stretch("Main Road", (x, 0), (x + 1, 0)) for x in range(12)),
        *(create_stretch(name, (x, 0), (x, 1)) for name, x in [("First St", 0), ("Second St", 3), ("Third St", 12)]),
        *(create_stretch(f"Far {y}", (0, y), (1, y)) for y in (20, 40, 60, 80)),
    ]
)
NETWORK = build_street_network(STRETCH_TABLE)
STRETCHES = SimpleNamespace(table=STRETCH_TABLE, format_titles=lambda ids: STRETCH_TABLE.loc[ids, "name"])
PROBLEM_DEFAULTS = {
    "stretch": 0, "condition": "no_footway", "street_type": "local", "source": "model", "decision": "open",
    "severity": 2, "metres": 100.0, "quantity": np.nan, "photos": [], "site_check": "", "forced": "", "measure": "",
    "status": "not_started",
}  # fmt: skip


def create_problems(rows):
    problems = pd.DataFrame([PROBLEM_DEFAULTS | row for row in [{}, *rows]]).iloc[1:]
    return problems.assign(problem=problems.index.astype("str"), shape=problems["stretch"].map(STRETCH_TABLE["shape"]))


def create_programme(rows, budget=1e9, rules=DEFAULT_RULES, scores=None, schools=(), **options):
    factors = pd.DataFrame(False, STRETCH_TABLE.index, [*PEDESTRIAN_COLUMNS, "is_rated"]).assign(
        score=pd.Series(scores, dtype=float).reindex(STRETCH_TABLE.index, fill_value=0.3),
        population=0.0,
        schools=STRETCH_TABLE.index.isin(schools),
    )
    candidates = build_candidates(
        create_problems(rows), PROBLEM_TYPES, rules, factors, NETWORK, ProgrammeOptions(**options)
    )
    return candidates.select_programme(budget, "¥", 2027)


def get_project(row, **arguments):
    return create_programme([row], **arguments).project_table.iloc[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "street_type", "measure", "cost"),
    [
        ("no_crossing", "arterial", "Build a crossing with a refuge", 200_000),
        ("poor_lighting", "lane", "Install lane lamps", 7 * 2500),
        ("cables", "lane", "Bundle overhead cables", 15_000),
        ("no_footway", "lane", "Calm traffic on a shared surface", 30_000),
        ("scooters", "local", "Enforce orderly parking", 0),
        ("construction", "arterial", "Require a safe, lit walkway past the site", 0),
    ],
)
def test_measure_depends_on_problem_and_street_type(condition, street_type, measure, cost):
    project = get_project({"condition": condition, "street_type": street_type})
    assert project[["measure", "cost", "chosen"]].tolist() == [measure, cost, cost > 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"street_type": "expressway"}, "expressway"),
        ({"site_check": "one_photo"}, "site_check"),
        ({"site_check": "one_photo", "forced": "in"}, "forced_in"),
        ({"forced": "out"}, "forced_out"),
        ({"condition": "industrial", "decision": "confirmed"}, "no_rule"),
        ({"condition": "cables"}, "safe"),
        ({"condition": "cables", "decision": "confirmed"}, "chosen"),
        ({"condition": "poor_lighting"}, "chosen"),
    ],
)
def test_problem_on_safe_stretch_is_listed_with_reason(row, reason):
    assert get_project(row, scores={0: 0.8})["reason"] == reason


def test_forced_project_uses_capital_rule_instead_of_enforcement():
    rules = [*DEFAULT_RULES, MeasureRule("Replace hoardings", "hoarding", "m", 1, 400, True, ())]
    problems = create_problems([{"condition": "hoarding", "forced": forced} for forced in ("", "in")])
    assert apply_rules(problems, rules)["cost"].tolist() == [0, 40_000]


@pytest.mark.slow
def test_measured_quantity_replaces_estimate():
    assert get_project({"condition": "poor_lighting", "quantity": 3.0})["cost"] == 3 * 8000


def test_own_price_precedes_placeholder_and_pick_precedes_both():
    rules = [
        *DEFAULT_RULES,
        MeasureRule("Duct", "cables", "m", 1, 900),
        MeasureRule("Box", "cables", "site", 1, 45_000),
    ]
    rows = [{"metres": 40.0}, {"metres": 60.0}, {"measure": "Bury overhead cables"}]
    projects = apply_rules(create_problems([row | {"condition": "cables"} for row in rows]), rules)
    assert projects["measure"].tolist() == ["Duct", "Box", "Bury overhead cables"]


@pytest.mark.slow
def test_memory_does_not_grow_with_problems_times_rules():
    rules = [MeasureRule(f"Item {index}", "cables", "m", 1 + index / 1000, 6000 - index) for index in range(5000)]
    problems = create_problems([{"condition": "cables", "metres": index % 200} for index in range(16_288)])
    tracemalloc.start()
    apply_rules(problems, rules)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 100e6


@pytest.mark.slow
def test_basic_on_safer_stretch_precedes_improvement():
    rows = [{"stretch": 15, "condition": "blank_wall", "severity": 3}, {"stretch": 16, "severity": 1}]
    programme = create_programme(rows, 100_000, scores={15: 0.1, 16: 0.5})
    assert programme.funded_projects["stretch"].tolist() == [16]
    assert "because the cheapest remaining package costs ¥95,040" in str(programme_messages.explain_unspent(programme))


@pytest.mark.slow
def test_reserved_share_funds_school_package_of_lower_rank():
    rows = [{"stretch": 15}, {"stretch": 16}, {"stretch": 17, "condition": "cables", "street_type": "lane"}]
    arguments = {"budget": 120_000, "schools": [17], "min_package_cost": 0}
    assert create_programme(rows, **arguments).funded_projects["stretch"].tolist() == [15, 16]
    catchments = ProgrammeOptions().catchments | {"schools": Catchment(500, 10)}
    assert create_programme(rows, catchments=catchments, **arguments).funded_projects["stretch"].tolist() == [15, 17]


@pytest.mark.slow
def test_corridors_are_named_from_junction_to_junction():
    programme = create_programme([{"stretch": stretch} for stretch in range(6)], scores={0: 0.1}, year_count=2)
    packages = describe_packages(programme, STRETCHES)
    assert packages["package_name"].tolist() == ["Main Road, from First St to Second St", "Main Road, near Second St"]
    assert packages["year"].tolist() == [2027, 2028]
    assert packages.loc[1, ["works", "fees", "contingency", "cost"]].tolist() == [150_000, 15_000, 13_200, 178_200]


@pytest.mark.slow
def test_small_projects_are_pooled_into_area_and_small_works():
    programme = create_programme([{"stretch": stretch} for stretch in (0, 12, 15, 16, 17)])
    groups = programme.project_table.groupby("package")["stretch"].agg(sorted)
    assert dict(zip(programme.package_table["kind"], groups, strict=True)) == {
        "area": [0, 12],
        "scattered": [15, 16, 17],
    }


@pytest.mark.slow
def test_remainder_under_minimum_is_pooled_with_cheapest_package():
    programme = create_programme([{"stretch": stretch} for stretch in (0, 1, 2, 10, 11, 18)])
    groups = programme.project_table.groupby("package")["stretch"].agg(sorted)
    assert sorted(groups) == [[0, 1, 2], [10, 11, 18]]
    assert "minimum" not in str(programme_messages.list_programme_notes(programme))


@pytest.mark.slow
def test_tier_under_minimum_is_funded_and_explained():
    notes = programme_messages.list_programme_notes(create_programme([{}]))
    assert "Package 1 is under the minimum size" in str(notes[1])


@pytest.mark.slow
def test_packages_at_one_location_have_lot_numbers_in_any_selection():
    rows = [{"stretch": stretch, "condition": name} for stretch in (0, 1, 2) for name in ("no_footway", "blank_wall")]
    programme = create_programme(rows)
    names = describe_packages(programme, STRETCHES)["package_name"]
    assert names.tolist() == [f"Main Road, from First St to Second St, lot {number}" for number in (1, 2)]
    assert describe_packages(programme, STRETCHES, programme.package_table.tail(1))["package_name"].equals(
        names.tail(1)
    )


@pytest.mark.slow
def test_chinese_units_use_measure_word_of_counted_object(chinese_locale):
    programme = create_programme([{"condition": name} for name in ("poor_lighting", "little_greenery")])
    assert programme.build_bill_of_quantities()["unit"].tolist() == ["株", "盏"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_random_programme_is_within_budget_and_leaves_nothing_affordable(seed):
    random = np.random.default_rng(seed)
    rows = [
        {"stretch": stretch, "condition": str(condition), "metres": random.uniform(10, 160)}
        for stretch in STRETCH_TABLE.index
        for condition in random.choice(list(PROBLEM_TYPES), 4, replace=False)
    ]
    programme = create_programme(rows, random.uniform(2e5, 2e6))
    packages = programme.package_table
    assert len(programme.project_table) == len(rows)
    assert programme.cost <= programme.budget
    assert (packages.loc[~packages["chosen"], "cost"] > programme.budget - programme.cost).all()
    assert packages["works"].sum() == pytest.approx(programme.project_table["cost"].sum())
    tier_works = packages.groupby("tier")["works"].transform("sum")
    assert ((packages["works"] >= 100_000) | (tier_works < 100_000)).all()
    assert describe_packages(programme, STRETCHES)["package_name"].is_unique


def test_pending_site_checks_are_reported_when_budget_is_exhausted():
    programme = create_programme([{"condition": "cables"}, {"site_check": "one_photo"}], 0)
    assert list(map(str, programme_messages.list_programme_notes(programme))) == [
        "Measures that are not priced until their problem is confirmed: 1."
    ]


@pytest.mark.slow
def test_forced_projects_over_budget_report_excess():
    programme = create_programme([{"forced": "in"}, {"stretch": 1}], 58_900)
    with pytest.raises(InputError, match=r"¥500 \(placeholder\) more than the budget"):
        programme_messages.require_within_budget(programme)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("decision", "placeholder", "is_draft"),
    [("open", False, True), ("confirmed", True, True), ("confirmed", False, False)],
)
def test_draft_status_requires_confirmation_and_own_prices(decision, placeholder, is_draft):
    rules = [replace(rule, placeholder=placeholder) for rule in DEFAULT_RULES]
    assert create_programme([{"decision": decision}], rules=rules).is_draft == is_draft


@pytest.mark.slow
def test_explanation_names_problem_need_and_pedestrians():
    assert describe_projects(create_programme([{}], schools=[0]), STRETCHES)["why"].item() == (
        "Chosen because it mends a failed basic (“No footway”), the stretch feels unsafe (score 0.30), and it is "
        "within walking distance of a school."
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "rules"), [([], DEFAULT_RULES), ([{}], []), ([{"site_check": "one_photo"}], DEFAULT_RULES)]
)
def test_programme_without_priced_work_is_empty_and_explained(rows, rules):
    programme = create_programme(rows, rules=rules)
    assert programme.build_bill_of_quantities().empty
    assert describe_packages(programme, STRETCHES).empty
    assert len(describe_projects(programme, STRETCHES)) == len(rows)
    assert "no further priced work" in str(programme_messages.explain_unspent(programme))
