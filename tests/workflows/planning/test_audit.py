from dataclasses import replace

import pandas as pd
import pytest

from streetsafe.errors import InputError
from streetsafe.workflows.planning import audit, problem_edits
from streetsafe.workflows.planning.shortlist import build_shortlist
from tests.support.audited_streets import create_street, diagnose_street, get_vertex, store_street

ALL_PHOTOS = range(1, 28)


def load_audit(context):
    return audit.load_audit(context.study, context.results, context.stretches).set_index("stretch").sort_index()


def list_results(context, item):
    return load_audit(context)[[item, f"{item}_source"]].agg(" ".join, axis=1).str.strip().tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("attributes", "photo_type", "expected"),
    [
        ({"road_class": "motorway_link"}, "local", "expressway roads"),
        ({"road_class": "快速路"}, None, "expressway roads"),
        ({"road_class": "trunk"}, "arterial", "arterial roads"),
        ({"road_class": "trunk"}, "expressway", "expressway model"),
        ({"road_class": "trunk", "bridge": "viaduct"}, "arterial", "expressway roads"),
        ({"road_class": "trunk", "bridge": "T", "sidewalk": "both"}, "expressway", "arterial roads"),
        ({"road_class": "trunk", "name": "三环线"}, None, "expressway roads"),
        ({"road_class": "primary", "foot": "no"}, None, "expressway roads"),
        ({"road_class": "primary", "foot": "no", "sidewalk": "separate"}, None, "arterial roads"),
        ({"road_class": "residential", "bridge": "yes"}, "expressway", "local roads"),
        ({"road_class": "residential"}, "lane", "lane model"),
        ({"road_class": "footway"}, "arterial", "arterial model"),
        ({}, None, "local"),
    ],
)
def test_street_type_combines_road_attributes_and_photos(study, attributes, photo_type, expected):
    context = diagnose_street(create_street(study, **attributes), street_type=photo_type)
    assert list_results(context, "street_type") == [expected] * 3


@pytest.mark.slow
def test_photos_with_crossing_are_not_an_expressway(study):
    context = diagnose_street(create_street(study), street_type="expressway", crossing=[2])
    assert load_audit(context)["street_type"].tolist() == ["arterial", "expressway", "expressway"]


@pytest.mark.slow
def test_expressway_is_scored_but_has_no_problems_and_is_not_shortlisted(study):
    context = diagnose_street(create_street(study, road_class="motorway"), cables=ALL_PHOTOS, lamps=[])
    shortlist = build_shortlist(study, context.results, context.stretches, 10)
    assert context.stretches.table["score"].notna().all()
    assert [len(context.list_problems()), len(shortlist.table), len(shortlist.sites)] == [0, 0, 0]


@pytest.mark.slow
def test_latest_street_type_correction_survives_new_roads_and_can_be_removed(study):
    stretches = diagnose_street(create_street(study, road_class="primary")).stretches
    audit.set_street_type(study, stretches, stretches.table.index, "街巷")
    audit.set_street_type(study, stretches, [1], "expressway")
    audit.set_street_type(study, stretches, [3], "")
    store_street(study, start=-30, road_class="primary")
    assert sorted(list_results(diagnose_street(study), "street_type")) == [
        "arterial roads",
        "expressway planner",
        "lane planner",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stretch", "street_type", "message"), [(1, "x", "not a street type"), (9, "lane", "no stretch")]
)
def test_invalid_street_type_correction_is_rejected(study, stretch, street_type, message):
    with pytest.raises(InputError, match=message):
        audit.set_street_type(study, diagnose_street(create_street(study)).stretches, [stretch], street_type)


@pytest.mark.slow
def test_model_without_conditions_assesses_nothing(study):
    table = load_audit(diagnose_street(create_street(study)))
    assert set(table[["lighting", "footway", "crossings", "obstruction", "frontage", "upkeep"]].stack()) == {
        "not_assessed"
    }


@pytest.mark.slow
def test_lighting_is_questioned_only_after_150_metres_without_lamps(study):
    create_street(study, end=240)
    assert list_results(diagnose_street(study, lamps=[1, *range(14, 28)]), "lighting")[:2] == [
        "good model",
        "not_assessed",
    ]
    context = diagnose_street(study, lamps=range(14, 28))
    assert list_results(context, "lighting")[:2] == ["problem model"] * 2
    assert set(context.list_problems()["site_check"]) == {"absence"}


@pytest.mark.slow
def test_sideways_views_do_not_show_that_lamps_are_absent(study):
    assert diagnose_street(create_street(study), lamps=[], sideways=ALL_PHOTOS).list_problems().empty


@pytest.mark.slow
@pytest.mark.parametrize(("road_class", "expected"), [("primary", ["no_crossing"] * 2), ("residential", [])])
def test_missing_crossing_is_proposed_only_on_arterials(study, road_class, expected):
    problems = diagnose_street(create_street(study, road_class=road_class), crossing=[1]).list_problems()
    assert problems.reset_index()["condition"].tolist() == expected


@pytest.mark.slow
def test_crossing_is_not_missing_where_road_is_out_of_view_or_bridged(study):
    context = diagnose_street(create_street(study, road_class="primary"), crossing=[])
    upward_results = replace(context.results, features=context.results.features.assign(road=0.03))
    assert len(context.list_problems()) == 3
    assert replace(context, results=upward_results).list_problems().empty
    assert diagnose_street(study, crossing=[], flyover=[14]).list_problems().empty


@pytest.mark.slow
def test_road_data_supplies_lighting_and_footway(study):
    context = diagnose_street(create_street(study, lit="no", sidewalk="both"))
    assert (
        list_results(context, "lighting") + list_results(context, "footway")
        == ["problem roads"] * 3 + ["good roads"] * 3
    )
    assert context.list_problems()["metres"].tolist() == pytest.approx([180] * 3, abs=1)
    assert set(context.list_problems()["site_check"]) == {"road_data"}


@pytest.mark.slow
def test_planner_overrules_model_on_every_stretch_of_drawn_line(study):
    context = diagnose_street(create_street(study), lamps=ALL_PHOTOS, cables=[1, 2, 3])
    arguments = (study, context.results, context.stretches)
    problem_edits.add_problem(*arguments, "照明不足", [get_vertex(100), get_vertex(350)], {})
    audit.set_item_good(*arguments, [1], "upkeep")
    assert list_results(context, "lighting") == ["problem planner", "problem planner", "good model"]
    assert list_results(context, "upkeep")[0] == "good planner"
    assert context.list_problems().at[(1, "cables"), "decision"] == "dismissed"


@pytest.mark.slow
def test_night_photos_are_counted_on_their_stretch(study):
    create_street(study).query_rows(
        "UPDATE photos SET status = 'set_aside', problem = 'night', file = 'a.jpg' WHERE id < 3"
    )
    pd.testing.assert_series_equal(
        load_audit(diagnose_street(study))["night_photos"], pd.Series([2, 0, 0]), check_index=False, check_names=False
    )


ALL_PHOTOS = range(1, 28)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "seen", "unseen", "is_expected"),
    [
        ("no_footway", ["no_footway", "shops"], [], True),
        ("no_footway", ["no_footway"], ["shops"], False),
        ("no_footway", ["no_footway", "shops", "planting"], [], False),
        ("no_footway", ["no_footway", "shops", "hoarding"], [], False),
        ("construction", ["construction", "rubble"], [], True),
        ("construction", ["construction"], ["rubble"], False),
        ("poor_lighting", [], ["lamps", "trees"], True),
        ("poor_lighting", ["trees"], ["lamps"], False),
    ],
)
def test_proposal_depends_on_other_conditions_in_photo(study, condition, seen, unseen, is_expected):
    context = diagnose_street(create_street(study), **dict.fromkeys(seen, ALL_PHOTOS), **dict.fromkeys(unseen, ()))
    assert (condition in context.list_problems().index.get_level_values(1)) == is_expected


@pytest.mark.slow
def test_hidden_length_does_not_count_towards_absence(study):
    assert (
        diagnose_street(create_street(study), lamps=(), trees=ALL_PHOTOS[::4], street_type="local").list_problems().size
    )
    trees = [photo for photo in ALL_PHOTOS if photo % 5]
    assert diagnose_street(study, lamps=(), trees=trees).list_problems().empty


@pytest.mark.slow
def test_expressway_photo_on_local_street_proposes_nothing_until_type_is_corrected(study):
    create_street(study, road_class="residential")
    context = diagnose_street(study, street_type="expressway", rubble=ALL_PHOTOS)
    assert context.list_problems().empty
    audit.set_street_type(study, context.stretches, context.stretches.table.index[:1], "local")
    assert len(diagnose_street(study, street_type="expressway", rubble=ALL_PHOTOS).list_problems()) == 1
