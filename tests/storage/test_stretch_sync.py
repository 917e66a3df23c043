"""Stretches are stored by the writes that change their inputs, and depend only on the current roads and photos."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from streetsafe.geolocation import CaptureMetadata
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import imports, photos, registry, stretch_sync, stretches
from streetsafe.storage.database import open_study_directory
from tests.support.databases import dump_database, run_sql
from tests.support.legacy_studies import FORMAT_2, RELEASE_0_5_0, copy_fixture_study
from tests.support.synthetic_streets import create_line, create_locations, store_roads

RIDE = create_locations(np.arange(5, 900, 10), 0)
SPLIT_ROADS = [("A", create_line((0, 0), (90, 0))), ("B", create_line((90, 0), (170, 0)))]


def add_ride_photos(study, indices):
    photos.add_photos(
        study,
        [
            photos.PendingPhoto(
                f"{index}.jpg", f"{index:032x}", "a.jpg", CaptureMetadata(**RIDE.loc[index].to_dict()), None
            )
            for index in indices
        ],
    )


def import_ride_photos(study, indices):
    with imports.record_import(study, "photos", str(indices)) as importing:
        add_ride_photos(importing, indices)
    return importing.import_id


def read_active_stretches(study):
    """Return the stored active stretches, after asserting that they are not stale."""
    with study.open_connection() as connection:
        assert not stretch_sync.are_stretches_stale(connection)
        return stretch_sync.read_stored_stretches(connection).query("not retired")


def read_shapes(study):
    return sorted(shape.wkb for shape in read_active_stretches(study)["shape"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "batches",
    [(range(45), range(45, 90)), (range(45, 90), range(45)), (range(1, 90, 2), range(0, 90, 2))],
    ids=["consecutive", "reversed", "interleaved"],
)
def test_geometry_does_not_depend_on_batches(study, batches):
    single_batch_study = registry.open_study(f"{study.name} single", create=True)
    import_ride_photos(single_batch_study, range(90))
    for batch in batches:
        import_ride_photos(study, batch)
        stretches.read_stretch_table(study)
    assert len(read_shapes(study)) == 5
    assert read_shapes(study) == read_shapes(single_batch_study)


@pytest.mark.slow
def test_undo_restores_geometry(study):
    import_ride_photos(study, range(45))
    expected = read_shapes(study)
    imports.undo_import(study, import_ride_photos(study, range(45, 90)))
    assert read_shapes(study) == expected


@pytest.mark.slow
def test_rejection_retires_stretch_and_reinstatement_restores_id(study):
    import_ride_photos(study, [0, 89])
    stretches.rename_stretch(study, 2, "Market")
    expected = read_active_stretches(study)
    photos.reject_photos(study, {2: RejectionReason.BY_USER})
    assert read_active_stretches(study).index.tolist() == [1]
    photos.reinstate_photos(study, [2])
    pd.testing.assert_frame_equal(read_active_stretches(study), expected)


@pytest.mark.slow
@pytest.mark.parametrize("named_id", [1, 2])
def test_restored_roads_keep_custom_names(study, named_id):
    store_roads(study, *SPLIT_ROADS)
    stretches.rename_stretch(study, named_id, "Market")
    store_roads(study, ("A", create_line((0, 0), (170, 0))))
    store_roads(study, *SPLIT_ROADS)
    assert read_active_stretches(study)["own_name"].dropna().to_dict() == {named_id: "Market"}


@pytest.mark.slow
def test_killed_import_is_read_without_writing_and_stored_by_next_write(study):
    add_ride_photos(replace(study, defers_stretches=True), range(90))
    initial_dump = dump_database(study.directory)
    derived = stretches.read_stretch_table(study)
    assert len(derived) == 5
    assert dump_database(study.directory) == initial_dump
    stretches.rename_stretch(study, 3, "Market")
    stored = read_active_stretches(study)
    assert stored["shape"].equals(derived["shape"])
    assert stored["own_name"].dropna().to_dict() == {3: "Market"}


def test_migration_stores_missing_stretches(tmp_path):
    assert len(read_active_stretches(open_study_directory(copy_fixture_study(RELEASE_0_5_0, tmp_path))))


def test_migration_keeps_stored_stretches(tmp_path):
    directory = copy_fixture_study(FORMAT_2, tmp_path)
    sql = "SELECT id, name, own_name, shape, retired FROM stretches"
    expected = run_sql(directory, sql)
    assert expected
    assert open_study_directory(directory).query_rows(sql) == expected


def test_migration_recuts_stretches_if_photos_moved_after_last_read(tmp_path):
    directory = copy_fixture_study(FORMAT_2, tmp_path)
    run_sql(directory, "UPDATE photos SET lat = lat + 1")
    max_id = run_sql(directory, "SELECT max(id) FROM stretches")[0][0]
    assert read_active_stretches(open_study_directory(directory)).index.max() > max_id
