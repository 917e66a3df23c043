import math

import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.storage import problem_records
from streetsafe.workflows.planning import problem_edits
from streetsafe.workflows.planning.problem_list import get_dismissed_terms
from tests.support.audited_streets import create_street, diagnose_street, get_vertex, store_street
from tests.support.synthetic_streets import add_photos_at

ALL_PHOTOS = range(1, 100)


def get_photo_decisions(context):
    return context.list_problems().explode("photos").set_index("photos")["decision"].sort_index().to_dict()


def add_problem(context, condition, *vertices, **changes):
    return problem_edits.add_problem(context.study, context.results, context.stretches, condition, vertices, changes)


@pytest.mark.slow
@pytest.mark.parametrize(("start", "end"), [(-100, 540), (100, 540), (-70, 700), (0, 190)])
def test_new_roads_change_no_decision(study, start, end):
    context = diagnose_street(create_street(study), rubble=ALL_PHOTOS)
    context.update_problems((1, "rubble"), decision="dismissed")
    context.update_problems((2, "rubble"), decision="confirmed")
    expected = get_photo_decisions(context)
    store_street(study, start, end)
    recut_context = diagnose_street(study, rubble=ALL_PHOTOS)
    assert list(expected.values()) == ["dismissed"] * 9 + ["confirmed"] * 9 + ["open"] * 9
    assert get_photo_decisions(recut_context) == expected
    assert recut_context.list_problems().query("decision == 'confirmed'")["metres"].tolist() == [
        pytest.approx(180, 0.01)
    ]


@pytest.mark.slow
def test_new_photos_of_dismissed_problem_ask_once_more(study):
    diagnose_street(create_street(study), rubble=[2, 4]).update_problems((1, "rubble"), decision="dismissed")
    assert len(diagnose_street(study, rubble=[2, 3, 4]).list_problems()) == 1
    add_photos_at(study, [45, 55], 3, seed=1)
    context = diagnose_street(study, rubble=[2, 4, 28, 29])
    context.update_problems((1, "rubble"), note="A note is not an answer")
    assert context.list_problems().query("decision == 'open'")[["photos", "site_check"]].to_numpy().tolist() == [
        [[28, 29], "reappeared"]
    ]
    context.update_problems((1, "rubble"), decision="dismissed")
    assert set(context.list_problems()["decision"]) == {"dismissed"}
    assert get_dismissed_terms(study, context.stretches) == {1: {"rubble"}}


@pytest.mark.slow
def test_new_photos_join_confirmed_problem(study):
    diagnose_street(create_street(study), rubble=[2, 4]).update_problems((1, "rubble"), decision="confirmed")
    add_photos_at(study, [45], 3, seed=1)
    assert get_photo_decisions(diagnose_street(study, rubble=[2, 4, 28])) == dict.fromkeys([2, 4, 28], "confirmed")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("photos", "sideways", "taken", "expected"),
    [
        ([1, 2], [], None, ""),
        ([1], [], None, "one_photo"),
        ([1, 2], [2], None, "one_photo"),
        ([1, 2], [1, 2], None, "sideways"),
        ([1, 2], [], "2017-03", "old_photos"),
    ],
)
def test_weak_evidence_needs_site_check_until_confirmed(study, photos, sideways, taken, expected):
    create_street(study).query_rows("UPDATE photos SET taken = ?", taken)
    context = diagnose_street(study, rubble=photos, sideways=sideways)
    assert context.list_problems()["site_check"].tolist() == [expected]
    context.update_problems((1, "rubble"), decision="unsure")
    assert context.list_problems()[["decision", "site_check"]].to_numpy().tolist() == [["open", "unsure"]]
    context.update_problems((1, "rubble"), decision="confirmed", judged_photos=[1])
    assert context.list_problems()[["site_check", "judged_photos"]].to_numpy().tolist() == [["", [1]]]


@pytest.mark.slow
def test_descriptive_conditions_are_not_proposed_but_can_be_decided(study):
    context = diagnose_street(create_street(study), wide_road=[1], alley=[1], scooters=[1, *range(10, 16)])
    assert context.list_problems().index.tolist() == [(2, "scooters")]
    context.update_problems((1, "wide_road"), decision="dismissed")
    assert context.list_problems().at[(1, "wide_road"), "decision"] == "dismissed"


@pytest.mark.slow
def test_added_problem_is_confirmed_and_replaces_model_proposal_there(study):
    context = diagnose_street(create_street(study), score=0.9, hoarding=[3, 4])
    key = add_problem(context, "hoarding", get_vertex(60, 8), metres=45, quantity=3, note="=x")
    problem = context.list_problems().squeeze()
    assert problem[["source", "decision", "metres", "quantity", "site_check"]].tolist() == [
        "planner",
        "confirmed",
        45,
        3,
        "",
    ]
    assert problem["shape"] == shapely.Point(get_vertex(60, 8)[::-1])
    problem_records.delete_planner_problems(study, [key])
    assert context.list_problems()["source"].tolist() == ["model"]


@pytest.mark.slow
def test_drawn_problem_has_its_length_and_a_custom_type(study):
    context = diagnose_street(create_street(study))
    problem_edits.define_problem_type(study, " Street {vendors} ", "obstruction")
    add_problem(context, "street {vendors}", get_vertex(150), get_vertex(400))
    assert context.list_problems()["metres"].to_dict() == {(2, "Street {vendors}"): pytest.approx(250, abs=1)}


@pytest.mark.parametrize("title", ["照明不足", "lamps", " ", "x" * 61])
def test_invalid_custom_type_is_rejected(study, title):
    with pytest.raises(InputError, match="name"):
        problem_edits.define_problem_type(study, title, "upkeep")


@pytest.mark.slow
def test_invalid_added_problem_is_rejected_without_writing(study):
    context = diagnose_street(create_street(study))
    vertex = get_vertex(50)
    for condition, position, changes, message in [
        ("dragons", vertex, {}, "not a problem that"),
        ("alley", vertex, {}, "describes a street"),
        ("rubble", vertex[::-1], {}, "not swapped"),
        ("rubble", (math.nan, 1), {}, "not within"),
        ("rubble", get_vertex(50, 2000), {}, "not within"),
        ("rubble", vertex, {"metres": 0}, "length must"),
        ("rubble", vertex, {"metres": math.nan}, "length must"),
        ("rubble", vertex, {"quantity": math.inf}, "quantity must"),
        ("rubble", vertex, {"severity": 4}, "severity must"),
    ]:
        with pytest.raises(InputError, match=message):
            add_problem(context, condition, position, **changes)
    assert problem_records.read_problem_records(study).empty
