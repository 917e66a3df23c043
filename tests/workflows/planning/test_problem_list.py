import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.planning.problem_states import filter_problems
from streetsafe.storage import backups, layers, problem_records, registry
from streetsafe.storage.database import DATABASE_FILENAME, open_study_directory
from streetsafe.workflows.planning.problem_edits import add_photo_problem
from tests.support import legacy_studies, synthetic_photos
from tests.support.planning import create_planning_context

pytestmark = pytest.mark.slow

LEGACY_SHAPE = shapely.LineString([(114.4, 30.5), (114.401, 30.5)])
RECORD = {"decision": "confirmed", "note": "=问 街道办", "owner": "Li", "status": "planned", "revisit": "2027-03-01"}


def test_problem_length_equals_condition_length(planning_context):
    metres = planning_context.stretches.condition_metres["run_down"]
    is_walked = planning_context.stretches.table["street_type"] != "expressway"
    problems = planning_context.list_problems().xs("run_down", level="condition")
    assert problems["metres"].to_dict() == pytest.approx(metres[(metres > 0) & is_walked].to_dict())


def test_problem_photos_are_sorted_by_probability(planning_context):
    stretch = planning_context.find_first_problem("run_down")[0]
    single_stretch = replace(
        planning_context.stretches, unit_by_photo=pd.Series(stretch, planning_context.stretches.unit_by_photo.index)
    )
    photos = replace(planning_context, stretches=single_stretch).list_problems().at[(stretch, "run_down"), "photos"]
    assert set(photos) == set(
        single_stretch.unit_by_photo.index.intersection(
            planning_context.results.diagnosis.detected.query("run_down").index
        )
    )
    assert planning_context.results.photos.loc[photos, "run_down"].is_monotonic_decreasing


def test_problems_exclude_positive_conditions_and_sort_by_rank(planning_context):
    problems = planning_context.list_problems().reset_index()
    assert not problems["condition"].isin(["trees", "lamps", "shops"]).any()
    assert problems["stretch"].map(planning_context.stretches.table["rank"]).is_monotonic_increasing


def test_single_bare_view_does_not_trigger_little_greenery(study):
    synthetic_photos.populate_study(
        study, 8, labels=None, locations=pd.DataFrame({"lat": [31 + n * 0.00015 for n in range(8)], "lon": 103.6})
    )
    context = create_planning_context(study, "paper")

    def list_conditions_with_bare_views(count):
        features = context.results.features.assign(
            vegetation=[0.0] * count + [0.4] * (8 - count), terrain=0.0, sky=0.3, road=0.2
        )
        problems = replace(context, results=replace(context.results, features=features)).list_problems()
        return set(problems.index.get_level_values("condition"))

    assert "little_greenery" not in list_conditions_with_bare_views(1)
    assert "little_greenery" in list_conditions_with_bare_views(6)


@pytest.mark.parametrize("model", ["refined", "paper"])
def test_record_persists_under_model_without_its_condition(planning_context, model):
    key = planning_context.find_first_problem("hoarding")
    planning_context.update_problems(key, **RECORD, quantity=2)
    initial_record = planning_context.list_problems().loc[key].to_dict()
    record = create_planning_context(planning_context.study, model).list_problems().loc[key].to_dict()
    # The street type is not part of the record: each model classifies the stretch itself.
    assert record == initial_record | {"seen": False, "street_type": record["street_type"]}
    assert planning_context.list_problems().loc[key].to_dict() == initial_record


def test_records_persist_through_backup_and_restore(planning_context, tmp_path):
    planning_context.update_problems(planning_context.find_first_problem("cables"), **RECORD, forced="in")
    backups.create_backup(planning_context.study, tmp_path / "backup.zip")
    restored_context = create_planning_context(backups.restore_backup(tmp_path / "backup.zip"))
    pd.testing.assert_frame_equal(restored_context.list_problems(), planning_context.list_problems())


def test_dismissal_persists_when_photos_move_to_another_road(planning_context):
    on_roads = planning_context.stretches.table.index[planning_context.stretches.table["on_road"]]
    key = next(key for key in planning_context.list_problems().index if key[1] == "cables" and key[0] in on_roads)
    planning_context.update_problems(key, decision="dismissed")
    photo = planning_context.list_problems().at[key, "photos"][0]
    planning_context.study.query_rows("UPDATE photos SET lat = lat + 0.004")
    moved_context = create_planning_context(planning_context.study)
    assert moved_context.list_problems().query("decision == 'dismissed'").index.tolist() == [
        (moved_context.stretches.unit_by_photo[photo], "cables")
    ]


def test_records_persist_after_road_import():
    ride = backups.duplicate_study(registry.open_study("Guanggu"), "Guanggu with other roads")
    context = create_planning_context(ride)
    notes = {key: f"Note {index}." for index, key in enumerate(context.list_problems().index)}
    for key, note in notes.items():
        context.update_problems(key, note=note)
    layers.store_layer(ride, "roads", layers.read_layer(ride, "roads")[::2])
    stored_notes = "\n".join(filter(None, create_planning_context(ride).list_problems()["note"]))
    assert sorted(stored_notes.splitlines()) == sorted(notes.values())


def test_concurrent_updates_to_different_fields_all_persist(planning_context):
    key = planning_context.find_first_problem("cables")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda field: planning_context.update_problems(key, **{field: RECORD[field]}), RECORD))
    assert planning_context.list_problems().loc[key, list(RECORD)].to_dict() == RECORD


@pytest.mark.parametrize(
    ("condition", "changes", "message"),
    [
        ("cables", {"revisit": "1/3/2027"}, "is not a date"),
        ("cables", {"decision": "yes"}, "not one of these: open, confirmed"),
        ("graffiti", {"note": "x"}, "has no problem"),
    ],
)
def test_invalid_update_is_rejected_without_writing(planning_context, condition, changes, message):
    with pytest.raises(InputError, match=message):
        planning_context.update_problems((planning_context.find_first_problem("cables")[0], condition), **changes)
    assert problem_records.read_problem_records(planning_context.study).empty


def test_due_filter_excludes_future_dates(planning_context):
    planning_context.update_problems(planning_context.find_first_problem("cables"), revisit="2020-01-01")
    planning_context.update_problems(planning_context.find_first_problem("blank_wall"), revisit="2999-01-01")
    assert filter_problems(planning_context.list_problems(), "due").index.tolist() == [
        planning_context.find_first_problem("cables")
    ]


def test_legacy_study_lists_problems_and_stores_records(tmp_path):
    context = create_planning_context(legacy_studies.open_fixture_study(legacy_studies.RELEASE_0_5_0, tmp_path))
    key = add_photo_problem(context.study, context.results, context.stretches, "poor_lighting", 1, {})
    context.update_problems(key, **RECORD)
    assert context.list_problems().iloc[0][list(RECORD)].to_dict() == RECORD


def test_format_2_decisions_migrate_whole(tmp_path):
    directory = legacy_studies.copy_fixture_study(legacy_studies.FORMAT_2, tmp_path)
    expected = RECORD | {"forced": "in", "measure": "Widen"}
    with closing(sqlite3.connect(directory / DATABASE_FILENAME)) as connection, connection:
        connection.execute("DELETE FROM problems")
        connection.execute("INSERT OR REPLACE INTO stretches (id, shape, retired) SELECT 900, ?, 1", [LEGACY_SHAPE.wkb])
        connection.execute(
            "INSERT INTO problems VALUES (900, 'alley', 42, '[1]', :decision, :note, :owner, :status, :revisit, "
            ":forced, :measure)",
            expected,
        )
    problems = create_planning_context(open_study_directory(directory)).list_problems().xs("alley", level="condition")
    assert problems[[*expected, "metres", "photos"]].to_dict("records") == [expected | {"metres": 42, "photos": [1]}]


def test_problem_free_study_has_empty_list_and_programme(study):
    synthetic_photos.populate_study(study, 5, labels=None)
    context = create_planning_context(study, "paper")
    problem_free_features = context.results.features.assign(vegetation=0.4, sidewalk=0.1, wall=0.0)
    context = replace(context, results=replace(context.results, features=problem_free_features))
    assert context.list_problems().empty
    assert context.build_programme().projects.empty
