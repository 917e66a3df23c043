"""Schema migration of studies, backups and models written by earlier releases."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import fields, replace

import pandas as pd
import pytest

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.learning.model import serialise_model
from streetsafe.storage import backups, feature_store, imports, judgements, layers, migrations, models, photos, votes
from streetsafe.storage.database import DATABASE_FILENAME, open_study_directory
from streetsafe.storage.study_settings import ExpertRule, LegacyScenario, StudySettings
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.labels import build_label_export
from streetsafe.workflows.training.model_files import find_model
from tests.support import frames
from tests.support.databases import dump_database, run_sql
from tests.support.legacy_studies import (
    EARLIER_SEGMENTER,
    RELEASE_0_5_0,
    copy_fixture_study,
    open_fixture_study,
    read_legacy_scores,
)

REJECTION_CODES_BY_0_5_0_MESSAGE = {
    "empty: the file has no content": "empty",
    "unreadable: the file is missing or locked": "unreadable",
    "not an image: the file is no JPEG, PNG, WebP, TIFF or HEIC": "not_an_image",
    "damaged: the file is cut short or corrupt": "damaged",
    "damaged: it cannot be unpacked, or needs a password": "not_unzipped",
    "too large: the file is over 300 MB": "file_too_large",
    "too large: the picture is over 250 megapixels": "picture_too_large",
    "too small: a side is under 64 pixels, or under a twelfth of the other": "too_small",
    "blank: the picture is all one tone": "blank",
    "too dark: little can be made out": "too_dark",
    "no street: it looks like a document, or is overexposed": "overexposed",
    "no street: it looks like a room or a close-up": "no_street",
    "blurred: no edge is sharp": "blurred",
}
parametrize_legacy_studies = pytest.mark.parametrize(
    "fixture", [EARLIER_SEGMENTER, RELEASE_0_5_0], ids=lambda path: path.name
)


def read_schema(study):
    """Return the tokenised SQL of each table, index and trigger, without comments, quotes or whitespace."""
    stored = study.query_rows("SELECT name, coalesce(sql, '') FROM sqlite_schema")
    return {name: re.findall(r"\w+|\S", re.sub(r'--.*|"', "", sql)) for name, sql in stored}


def assert_export_matches(study, path):
    """Assert that `study` exports the table at `path`.

    Rejection messages differ from 0.5.0, so the `problem` column is compared only up to the colon.
    """
    expected = read_legacy_scores(path).dropna(axis=1, how="all")
    actual = pd.DataFrame(api.read_study(study.directory))[list(expected)]
    for table in (expected, actual):
        table["problem"] = table["problem"].str.split(":").str[0]
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-12, atol=0)


@pytest.mark.slow
def test_legacy_segmenter_study_preserves_scores(tmp_path):
    expected = read_legacy_scores(EARLIER_SEGMENTER / "scores.csv")
    actual = compute_study_results(open_fixture_study(EARLIER_SEGMENTER, tmp_path)).photos
    pd.testing.assert_frame_equal(actual[list(expected)].reset_index(drop=True), expected, atol=1e-5)


@pytest.mark.slow
def test_legacy_segmenter_study_preserves_other_data(tmp_path):
    study = open_fixture_study(EARLIER_SEGMENTER, tmp_path)
    labels = build_label_export(study).reset_index(drop=True)
    pd.testing.assert_frame_equal(labels, pd.read_csv(EARLIER_SEGMENTER / "labels.csv"), atol=1e-5)
    assert serialise_model(find_model(str(EARLIER_SEGMENTER / "model.zip"))) == serialise_model(
        models.load_active_model(study)
    )
    assert len(votes.read_vote_table(study)) == 40
    assert list(study.settings.scenarios) == ["More trees"]
    assert list(layers.read_layer(study, "roads")["name"]) == ["幸福路"]
    assert feature_store.read_mask(study, 1).ndim == 2


@pytest.mark.slow
@parametrize_legacy_studies
def test_migrated_study_generates_report(fixture, tmp_path, cli):
    assert cli("report", copy_fixture_study(fixture, tmp_path), "--out", tmp_path / "report.html").status == 0


def test_0_5_0_study_exports_same_scores(tmp_path):
    assert_export_matches(open_fixture_study(RELEASE_0_5_0, tmp_path), RELEASE_0_5_0 / "scores.csv")


def test_0_5_0_model_keeps_its_key_when_activated_again(tmp_path):
    study = open_fixture_study(RELEASE_0_5_0, tmp_path)
    history, keys = models.get_model_history(study), models.list_model_keys(study)
    models.activate_model(study, models.load_active_model(study))
    assert (models.get_model_history(study), models.list_model_keys(study)) == (history, keys)


@pytest.mark.slow
def test_0_5_0_photo_keeps_its_file_after_undone_move(tmp_path):
    study = open_fixture_study(RELEASE_0_5_0, tmp_path)
    expected = photos.read_photo_table(study)
    with imports.record_import(study, "move", "") as importing:
        photos.set_locations(importing, pd.DataFrame({"lat": 31.0, "lon": 103.6}, expected.index))
    imports.undo_import(study, importing.import_id)
    pd.testing.assert_frame_equal(photos.read_photo_table(study), expected)


@pytest.mark.slow
def test_0_5_0_study_scores_new_photos_as_0_5_0(tmp_path):
    study = open_fixture_study(RELEASE_0_5_0, tmp_path)
    assert import_and_analyse(study, [frames.FRAMES_DIRECTORY], frames.LOCATIONS_CSV, "gcj02").added == 6
    expected = read_legacy_scores(RELEASE_0_5_0 / "scores-with-all-frames.csv").set_index("photo")["score"]
    actual = api.read_study(study.directory).set_index("photo")["score"]
    # The int8 segmenter may round differently on another CPU. 0.02 is the tolerance of its parity check.
    pd.testing.assert_series_equal(actual, expected, atol=0.02)
    assert compute_study_results(study).variables_only_ids.empty


@pytest.mark.slow
def test_0_5_0_backup_restores_scores_and_files():
    study = backups.restore_backup(RELEASE_0_5_0 / "backup.zip")
    assert study.name == "Guanggu 光谷"
    assert len(backups.list_photo_files(study)[0]) == 8
    assert_export_matches(study, RELEASE_0_5_0 / "scores.csv")


def test_0_5_0_study_preserves_statuses_labels_and_votes(tmp_path):
    study = open_fixture_study(RELEASE_0_5_0, tmp_path)
    assert photos.read_photo_table(study).set_index("name")["status"].to_dict() == {
        **{frame.name: "accepted" for frame in frames.FRAME_PATHS[:6]},
        "dark.jpg": "set_aside",
        "blurred.jpg": "put_back",
        "point-1": "planned",
        "point-2": "planned",
        frames.FRAME_PATHS[11].name: "named",
    }
    assert judgements.read_judgements(study).tolist() == [1, 0, 1]
    assert votes.read_vote_table(study)["winner"].tolist() == ["left", "equal"]


@pytest.mark.slow
def test_0_5_0_study_preserves_settings(tmp_path):
    directory = copy_fixture_study(RELEASE_0_5_0, tmp_path)
    run_sql(directory, "UPDATE settings SET value = ? WHERE key = 'segmenter'", json.dumps("someone/segformer"))
    stored = {key: json.loads(value) for key, value in run_sql(directory, "SELECT key, value FROM settings")}
    study = open_study_directory(directory)
    settings = study.settings
    assert {key for (key,) in study.query_rows("SELECT key FROM settings")} <= {
        field.name for field in fields(settings)
    }
    assert replace(settings, evaluation=None, expert={}) == StudySettings(
        name="Guanggu 光谷",
        example="dujiangyan",
        spacing=50,
        roads_credit="© OpenStreetMap contributors (ODbL)",
        segmenter="someone/segformer",
        adopted=stored["adopted"],
        raters="Students",
        scenarios={"More trees": LegacyScenario("鲁磨路", [1, 2], {"greenery": 10})},
        survey_photos=6,
        adaptive=False,
        consent={"en": "Do you agree?", "zh": "您同意吗？"},
        rating_method="bradley-terry",
    )
    assert settings.expert["wall"] == ExpertRule(0.1, -2)
    assert settings.evaluation.photos == stored["evaluation"]["photos"]
    assert [models.load_study_model(study, key).card.name for key in settings.adopted] == [
        "refined",
        "paper",
        "refined",
    ]


def migrate_photo_row(tmp_path, **columns):
    """Insert a `photos` row with `columns` into a format 1 study and return the migrated row."""
    directory = copy_fixture_study(RELEASE_0_5_0, tmp_path)
    placeholders = ", ".join("?" * len(columns))
    run_sql(
        directory, f"INSERT INTO photos (name, {', '.join(columns)}) VALUES ('new', {placeholders})", *columns.values()
    )
    return photos.read_photo_table(open_study_directory(directory)).set_index("name").loc["new"]


@pytest.mark.parametrize(
    ("message", "code"), REJECTION_CODES_BY_0_5_0_MESSAGE.items(), ids=REJECTION_CODES_BY_0_5_0_MESSAGE.values()
)
def test_0_5_0_rejection_message_maps_to_code(tmp_path, message, code):
    assert migrate_photo_row(tmp_path, digest="d", problem=message)["problem"] == code


@pytest.mark.parametrize(
    ("columns", "status"),
    [
        ({"planned": 0}, "named"),
        ({"planned": 1}, "planned"),
        ({"digest": "d", "planned": 0}, "accepted"),
        ({"digest": "d", "planned": 1}, "accepted"),
        ({"digest": "d", "planned": 0, "put_back": 1}, "put_back"),
        ({"digest": "d", "planned": 1, "problem": "blurred: no edge is sharp"}, "set_aside"),
        ({"digest": "d", "planned": 0, "put_back": 1, "problem": "empty: the file has no content"}, "set_aside"),
    ],
)
def test_0_5_0_flags_map_to_status(tmp_path, columns, status):
    photo = migrate_photo_row(tmp_path, **columns)
    assert photo["status"] == status
    assert photo["from_plan"] == columns["planned"]


@pytest.mark.slow
@parametrize_legacy_studies
def test_migrated_schema_matches_new_schema(fixture, tmp_path, study):
    migrated = open_fixture_study(fixture, tmp_path)
    assert read_schema(migrated) == read_schema(study)
    assert migrated.query_rows("PRAGMA user_version") == study.query_rows("PRAGMA user_version")
    assert migrated.query_rows("PRAGMA foreign_key_check") == []


@pytest.mark.slow
def test_failed_migration_rolls_back(tmp_path, monkeypatch):
    directory = copy_fixture_study(RELEASE_0_5_0, tmp_path)
    initial_dump = dump_database(directory)
    statements = migrations._read_migration_statements(2)
    failure_index = [statement.strip() for statement in statements].index("DROP TABLE photos") + 1
    with monkeypatch.context() as patch:
        patch.setattr(
            migrations, "_read_migration_statements", lambda _: [*statements[:failure_index], "SELECT no_such_column"]
        )
        with pytest.raises(InputError, match="no_such_column"):
            open_study_directory(directory)
    assert dump_database(directory) == initial_dump
    assert run_sql(directory, "PRAGMA user_version") == [(1,)]
    assert_export_matches(open_study_directory(directory), RELEASE_0_5_0 / "scores.csv")


CONCURRENT_MIGRATION_SCRIPT = """
import sqlite3, sys
from streetsafe.storage.migrations import migrate_database
connection = sqlite3.connect(sys.argv[1], timeout=120, isolation_level=None)
connection.set_trace_callback(lambda sql: sql.startswith("BEGIN") and print("waiting", flush=True))
migrate_database(connection)
"""


@pytest.mark.slow
def test_concurrent_processes_migrate_once(tmp_path):
    directory = copy_fixture_study(RELEASE_0_5_0, tmp_path)
    command = [sys.executable, "-c", CONCURRENT_MIGRATION_SCRIPT, directory / DATABASE_FILENAME]
    with closing(sqlite3.connect(directory / DATABASE_FILENAME, isolation_level=None)) as lock_holder:
        lock_holder.execute("BEGIN IMMEDIATE")
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
        assert [process.stdout.readline() for process in processes] == ["waiting\n"] * 3
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert dump_database(directory) == dump_database(open_fixture_study(RELEASE_0_5_0, tmp_path / "alone").directory)


def test_0_5_0_default_consent_is_not_migrated_as_custom(tmp_path):
    standard = (
        "We would like to know which streets feel safe to you. You will see two photos at a time; stop "
        "whenever you like. We keep your choices, how long they took, and any answers below, for street "
        "planning. We keep no name and no network address. You can erase your answers at any time."
    )
    directory = copy_fixture_study(RELEASE_0_5_0, tmp_path)
    run_sql(
        directory, "UPDATE settings SET value = ? WHERE key = 'consent'", json.dumps({"en": standard, "zh": "同意？"})
    )
    assert open_study_directory(directory).settings.consent == {"zh": "同意？"}
