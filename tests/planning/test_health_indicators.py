import pandas as pd
import pytest
import shapely

from streetsafe.reports.ledger import build_indicator_table
from streetsafe.storage import layers
from streetsafe.workflows.planning import audit, problem_edits
from streetsafe.workflows.reporting.report_data import load_report_data
from tests.support.audited_streets import create_street, diagnose_street, get_vertex

pytestmark = pytest.mark.slow


@pytest.fixture
def context(study):
    """A street of three stretches of 180 m. The first two lie in the district "West", and the third in "East"."""
    lat, lon = get_vertex(360)
    shapes = [shapely.box(lon - 1, lat - 1, lon, lat + 1), shapely.box(lon, lat - 1, lon + 1, lat + 1)]
    layers.store_layer(study, "districts", pd.DataFrame({"name": ["West", "East"], "shape": shapes}))
    return diagnose_street(create_street(study), unpaved=range(1, 4))


def add_problem(context, condition, east, metres=20):
    arguments = context.study, context.results, context.stretches
    problem_edits.add_problem(*arguments, condition, [get_vertex(east)], {"metres": metres})


def read_indicator(context, title):
    table = build_indicator_table(load_report_data(context.study, context.results, context.stretches))
    return table[table["indicator"] == title].set_index("district")


def test_footway_metres_count_overlap_once_and_unassessed_district_has_no_value(context):
    add_problem(context, "broken_paving", 30, metres=40)
    add_problem(context, "no_footway", 270, metres=100)
    table = read_indicator(context, "Substandard footway (m)")
    assert table.loc["West", ["value", "confirmed"]].tolist() == [160, 140]
    assert table["assessed_m"].tolist() == pytest.approx([360, 0, 360], abs=2)
    assert pd.isna(table.at["East", "value"])


def test_street_counts_once_in_each_district_and_once_in_total(context):
    for east in (90, 270, 450):
        add_problem(context, "poor_lighting", east)
    table = read_indicator(context, "Streets with lighting problems")
    assert table["value"].to_dict() == {"West": 1, "East": 1, "Whole study": 1}


def test_parking_is_zero_only_where_obstruction_was_assessed(context):
    add_problem(context, "scooters", 90)
    assert pd.isna(read_indicator(context, "Streets with disorderly parking").at["East", "value"])
    east_stretch = context.stretches.table["lon"].idxmax()
    audit.set_item_good(context.study, context.results, context.stretches, [east_stretch], "obstruction")
    assert read_indicator(context, "Streets with disorderly parking")["value"].tolist() == [1, 0, 1]
