"""Undoing and correcting imports."""

import shutil
from itertools import permutations

import pandas as pd
import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.spatial.datums import convert_from_wgs84
from streetsafe.storage import feature_store, imports, judgements, layers, photos, provenance, registry, votes
from streetsafe.storage.database import Study
from streetsafe.workflows.ingestion import file_import as intake
from streetsafe.workflows.ingestion import import_history, photo_edits, sampling_plan
from streetsafe.workflows.ingestion.file_import import import_and_analyse, import_files
from streetsafe.workflows.ingestion.layer_import import import_layer
from streetsafe.workflows.ingestion.photo_import import import_photos

pytestmark = pytest.mark.slow

SQUARE = list(shapely.box(103.6, 31.0, 103.62, 31.02).exterior.coords)


def get_latitudes(study):
    return photos.read_photo_table(study).set_index("name")["lat"].dropna().to_dict()


def snapshot_study(study):
    """Return all study state that an import can modify, keyed by photo name."""
    table = photos.read_photo_table(study).assign(safe=judgements.read_judgements(study))
    vote_table = votes.read_vote_table(study)
    return {
        "photos": table.set_index("name").sort_index().to_csv(),
        "votes": sorted(
            zip(vote_table["left"].map(table["name"]), vote_table["winner"], vote_table["voter"], strict=True)
        ),
        "voters": study.query_rows("SELECT id FROM voters ORDER BY id"),
        "files": sorted(path.name for path in study.directory.glob("photos/*/*")),
    }


def copy_study(study, directory):
    return Study(shutil.copytree(study.directory, directory))


def test_undo_in_any_order_matches_fresh_import(study, photo_directory_factory, csv_factory, tmp_path):
    sources = [
        photo_directory_factory("some", 0, 1),
        photo_directory_factory("more", 0, 1, 2),
        csv_factory("first.csv", "photo,lat,lon,label IMG_1.jpg,31,103.6,safe IMG_2.jpg,31.001,103.6,safe"),
        csv_factory("second.csv", "photo,lat,lon,label IMG_2.jpg,31.002,103.6,unsafe IMG_9.jpg,31.003,103.6,safe"),
        csv_factory("votes.csv", "left,right,winner,voter IMG_1.jpg,IMG_3.jpg,left,1"),
    ]
    # Reach each subset of imports by every possible final undo.
    expected_studies = {(): study}
    for import_id, source in enumerate(sources, 1):
        for import_ids, base_study in list(expected_studies.items()):
            expected_studies[*import_ids, import_id] = copy_study(
                base_study, tmp_path / f"fresh {import_ids} {import_id}"
            )
            import_files(expected_studies[*import_ids, import_id], [source])
    all_import_ids = (1, 2, 3, 4, 5)
    undone_studies = {all_import_ids: expected_studies[all_import_ids]}
    for import_ids in sorted(expected_studies, key=len, reverse=True):
        for import_id in import_ids:
            remaining_ids = tuple(other_id for other_id in import_ids if other_id != import_id)
            undone_studies[remaining_ids] = copy_study(
                undone_studies[import_ids], tmp_path / f"undone {import_ids} {import_id}"
            )
            imports.undo_import(undone_studies[remaining_ids], import_id)
            assert snapshot_study(undone_studies[remaining_ids]) == snapshot_study(expected_studies[remaining_ids]), (
                import_ids,
                import_id,
            )


def test_undo_preserves_data_without_import(ride_study, csv_factory):
    with ride_study.open_transaction() as connection:  # Simulate a migrated 0.5.0 study, whose rows have no import.
        connection.execute("DELETE FROM claims")
        provenance.add_initial_provenance(connection)
    initial_snapshot = snapshot_study(ride_study)
    first, second = photos.read_photo_table(ride_study).head(2).itertuples()
    import_files(ride_study, [csv_factory("a.csv", f"photo,lat,lon {first.name},{first.lat + 0.001},{first.lon}")])
    import_files(ride_study, [csv_factory("b.csv", f"photo,label {second.name},safe")])
    for record in imports.list_imports(ride_study):
        imports.undo_import(ride_study, record.id)
    assert snapshot_study(ride_study) == initial_snapshot


def cast_survey_vote(study):
    votes.register_voter(study, "0123456789ab", {})
    offer = votes.record_answer_and_offer_pair(study, "0123456789ab", None, lambda _: (1, 2))
    votes.record_answer_and_offer_pair(study, "0123456789ab", (offer.id, "left"), lambda _: (1, 2))


def test_votes_persist_after_undo_and_relink_by_digest(study, photo_directory_factory):
    original_directory = photo_directory_factory("right", 0, 1)
    import_files(study, [original_directory])
    cast_survey_vote(study)
    imports.undo_import(study, 1)
    assert photos.read_photo_table(study)["status"].tolist() == ["named", "named"]
    import_files(study, [photo_directory_factory("other", 2, 3)])
    assert photos.read_photo_table(study).loc[[1, 2], "digest"].isna().all()
    import_files(study, [original_directory])
    winner = photos.read_photo_table(study).loc[votes.read_vote_table(study)["left"].item()]
    assert winner["digest"] == photos.compute_digest((original_directory / "IMG_1.jpg").read_bytes())


@pytest.mark.parametrize("order", list(permutations([2, 3, 4])))
def test_latest_remaining_plan_is_active(study, order):
    sampling_plan.set_area_by_vertices(study, SQUARE)
    spacings = {2: 200, 3: 300, 4: 400}
    points = {}
    for import_id, spacing in spacings.items():
        sampling_plan.plan_points(study, spacing, import_id)
        points[import_id] = get_latitudes(study)
    for import_id in order:
        imports.undo_import(study, import_id)
        del points[import_id]
        latest_id = max(points, default=None)
        assert get_latitudes(study) == points.get(latest_id, {})
        assert study.settings.spacing == spacings.get(latest_id, 100)


def test_undo_plan_preserves_photo_location(study, photo_directory_factory):
    sampling_plan.set_area_by_vertices(study, SQUARE)
    sampling_plan.plan_points(study, 200, 3)
    planned_latitudes = get_latitudes(study)
    photo_directory = photo_directory_factory("field", 0)
    import_files(study, [(photo_directory / "IMG_1.jpg").rename(photo_directory / "point-001.jpg")])
    imports.undo_import(study, 2)
    assert get_latitudes(study) == {"point-001": planned_latitudes["point-001"]}


def write_roads_file(path, lon, lat):
    path.write_text(shapely.to_geojson(shapely.LineString([(lon, lat), (lon + 0.01, lat)])))
    return path


def get_first_vertex(study):
    return layers.read_layer(study, "roads")["shape"][0].coords[0]


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_undo_restores_replaced_layer_and_attribution(study, tmp_path, order):
    layers.store_layer(study, "roads", pd.DataFrame({"shape": [shapely.LineString([(103, 31), (103.1, 31)])]}))
    with study.edit_settings() as settings:
        settings.roads_credit = "OpenStreetMap"
    for import_id in (1, 2):
        import_layer(study, "roads", write_roads_file(tmp_path / "roads.geojson", 103 + import_id, 31))
    imports.undo_import(study, order[0])
    assert get_first_vertex(study) == (103 + order[1], 31)
    assert study.settings.roads_credit is None
    imports.undo_import(study, order[1])
    assert get_first_vertex(study) == (103, 31)
    assert study.settings.roads_credit == "OpenStreetMap"


def test_correction_converts_layer_datum(study, tmp_path):
    import_layer(study, "roads", write_roads_file(tmp_path / "roads.geojson", *convert_from_wgs84(103.6, 31, "gcj02")))
    import_history.correct_import(study, 1, "gcj02")
    assert get_first_vertex(study) == pytest.approx((103.6, 31), abs=1e-6)


def test_datum_correction_skips_photos_relocated_later(study, photo_directory_factory, csv_factory, cli):
    lon, lat = convert_from_wgs84(103.6, 31, "bd09")
    locations_csv = csv_factory("bd09.csv", f"photo,lat,lon IMG_1.jpg,{lat},{lon} IMG_2.jpg,{lat},{lon}")
    cli("import", study.name, photo_directory_factory("day", 0, 1), "--locations", locations_csv, "--datum", "gcj02")
    cli("move", study.name, "img_2", "--lat", 31.01, "--lon", 103.6)
    assert "Positions changed: 1." in cli("correct", study.name, 1, "--datum", "bd09").out
    assert get_latitudes(study) == pytest.approx({"IMG_1.jpg": 31, "IMG_2.jpg": 31.01}, abs=1e-6)
    assert 'photos: 2, positions: 2",BD-09 (Baidu)' in cli("imports", study.name).out
    cli("undo", study.name, 2)
    assert get_latitudes(study)["IMG_2.jpg"] == pytest.approx(31, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["correct", 1, "--utc-offset", 8], "only its datum"),
        (["correct", 1], "only its datum"),
        (["correct", 1, "--datum", "EPSG:4543"], "cannot be in EPSG:4543"),
        (["undo", 2], "no import 2"),
        (["remove", "IMG_1.jpg", "IMG_7.jpg"], 'no photo named "IMG_7.jpg"'),
        (["move", "IMG_1.jpg", "--lat", 103, "--lon", 31], "between -90 and 90"),
    ],
)
def test_invalid_command_leaves_study_unchanged(
    study, photo_directory_factory, csv_factory, cli, arguments, expected_message
):
    import_files(study, [photo_directory_factory("day", 0)], csv_factory("day.csv", "photo,lat,lon IMG_1.jpg,31,103.6"))
    initial_snapshot = snapshot_study(study)
    assert expected_message in cli(arguments[0], study.name, *arguments[1:]).err
    assert snapshot_study(study) == initial_snapshot


def test_undone_import_id_is_not_reused(study, csv_factory):
    import_files(study, [csv_factory("a.csv", "photo,label a,safe")])
    imports.undo_import(study, 1)
    import_files(study, [csv_factory("b.csv", "photo,label b,safe")])
    with pytest.raises(InputError, match="undone already"):
        imports.undo_import(study, 1)


def test_interrupted_import_reports_progress_and_resumes(study, photo_directory_factory, cli, monkeypatch):
    photo_directory = photo_directory_factory("day", 0, 1)

    def interrupt_after_first_photo(study, source, *_):
        import_photos(study, source / "IMG_1.jpg")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(intake, "import_photos", interrupt_after_first_photo)
        assert "kept as import 1 (photos: 1)" in cli("import", study.name, photo_directory).err
    import_and_analyse(study, [photo_directory])
    import_and_analyse(study, [photo_directory])
    assert [record.content_counts for record in imports.list_imports(study)] == [{"photos": 2}]


def test_photos_are_rejected_restored_and_removed(ride_study, cli):
    table = photos.read_photo_table(ride_study)
    cli("set-aside", ride_study.name, *table.loc[[1, 2], "name"])
    cli("put-back", ride_study.name, table.at[1, "name"])
    cli("remove", ride_study.name, table.at[3, "name"])
    assert feature_store.read_features(ride_study).index.tolist() == table.index.drop([2, 3]).tolist()
    assert not photos.get_photo_path(ride_study, table.at[3, "file"]).exists()


def test_removed_photo_id_is_not_reused(study, photo_directory_factory):
    import_files(study, [photo_directory_factory("one", 0)])
    photos.delete_photos(study, photo_edits.find_photo_ids(study, ["IMG_1.jpg"]))
    import_files(study, [photo_directory_factory("two", 1)])
    assert photos.read_photo_table(study).index.tolist() == [2]


def test_rename_study_rejects_duplicate_name(study, csv_factory, cli):
    name = study.name
    import_files(study, [csv_factory("a.csv", "photo,label a,safe")])
    assert "already a study" in cli("rename", name, "wuhan").err
    cli("rename", name, f"{name} 改名")
    assert judgements.read_judgements(registry.open_study(f"{name} 改名")).tolist() == [1]
    assert name not in registry.list_studies().values()
