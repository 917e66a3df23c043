import shutil
from dataclasses import replace

import pytest

from streetsafe import api, settings
from streetsafe.errors import InputError
from streetsafe.planning.default_rules import DEFAULT_RULES
from streetsafe.storage import examples, feature_store, layers, photos, registry, trash
from streetsafe.workflows.ingestion.study_creation import select_default_study
from streetsafe.workflows.planning.readout_refits import read_decision_labels
from streetsafe.workflows.results.photo_images import load_display_image
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training import labels
from tests.support import legacy_studies
from tests.support.frames import FRAME_PATHS, LOCATIONS_CSV
from tests.support.pages import assert_no_errors, find_by_label, run_page


@pytest.mark.slow
def test_examples_without_image_files_load():
    planned = compute_study_results(registry.open_study("dujiangyan"))
    assert len(planned.mappable_photos) == 522
    assert len(planned.scored_photos) == 0
    assert planned.mappable_photos["lon"].between(103.42, 103.79).all()
    wuhan = compute_study_results(registry.open_study("Wuhan"))
    assert len(wuhan.mappable_photos) == len(wuhan.scored_photos) >= 395
    assert wuhan.variables_only_ids.empty
    assert len(labels.load_labelled_examples(registry.open_study("place-pulse"))[0].safe_probabilities) > 9000


@pytest.fixture
def isolated_home(tmp_path, monkeypatch):
    """An isolated STREETSAFE_HOME without the large Place Pulse example, which these tests do not use."""
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "home"))
    sources = [source for source in examples.list_example_directories() if source.name != "place-pulse"]
    monkeypatch.setattr(examples, "list_example_directories", lambda: sources)


def test_ride_example_loads_offline_with_scores_conditions_and_photos():
    ride = registry.open_study("Guanggu")
    results = compute_study_results(ride)
    assert results.model.card.name == "detailed"
    assert len(results.scored_photos) == 365
    assert results.variables_only_ids.empty
    assert results.scored_photos[results.model.condition_names].notna().all(axis=None)
    assert all(quality_record.tilted for quality_record in feature_store.read_quality_records(ride).values())
    assert load_display_image(ride, 365, results.photos.at[365, "file"]).size == (480, 410)


@pytest.mark.slow
def test_ride_example_has_problems_on_named_streets_and_only_example_decisions():
    problems = api.read_problems("Guanggu")
    assert problems["name"].str.startswith("珞喻路").any()
    assert problems["decision"].value_counts().to_dict() == {"example_confirmed": 12, "example_dismissed": 4, "open": 1}
    projects = api.programme("Guanggu").query("chosen")
    assert len(projects) == 8
    assert projects["why"].str.contains("model-labelled example").all()


@pytest.mark.slow
@pytest.mark.usefixtures("isolated_home")
def test_example_decisions_are_no_labels_and_cannot_be_adopted():
    study = registry.open_study("Guanggu")
    assert read_decision_labels(study, compute_study_results(study)) == {}
    with study.edit_settings() as study_settings:
        study_settings.rules = [replace(rule, placeholder=False) for rule in DEFAULT_RULES]
    with pytest.raises(InputError, match="draft"):
        api.adopt("Guanggu")
    project = api.programme("Guanggu").query("chosen").iloc[0]
    with pytest.raises(InputError, match="not one of these"):
        api.decide("Guanggu", project["stretch"], project["condition"], decision="example_confirmed")
    api.decide("Guanggu", project["stretch"], project["condition"], decision="confirmed")
    assert list(read_decision_labels(study, compute_study_results(study))) == [project["condition"]]


def test_ride_example_files_fit_size_limit_and_match_digests():
    source = settings.BUNDLE_DIRECTORY / "data" / "guanggu"
    assert sum(path.stat().st_size for path in source.rglob("*")) < 12_000_000
    digests = {path.name: photos.compute_digest(path.read_bytes()) for path in (source / "photos").iterdir()}
    assert digests == dict(registry.open_study("Guanggu").query_rows("SELECT name, digest FROM photos"))


@pytest.mark.parametrize("name", ["Guanggu", "Wuhan"])
def test_example_roads_have_attribution(name):
    assert layers.count_layer_features(registry.open_study(name), "roads") > 100
    assert "ODbL" in registry.open_study(name).settings.roads_credit


@pytest.mark.slow
def test_default_study_precedence(isolated_home, cli):
    assert select_default_study().name == "Guanggu"
    cli("import", "Mine", FRAME_PATHS[0])
    cli("reset", "Guanggu")
    assert select_default_study().name == "Mine"
    cli("import", "Dujiangyan", FRAME_PATHS[1])
    cli("import", "Later", FRAME_PATHS[2])
    assert select_default_study().name == "Dujiangyan"


@pytest.mark.parametrize(
    "arguments",
    [
        ["import", FRAME_PATHS[0]],
        ["import", LOCATIONS_CSV],
        ["import", LOCATIONS_CSV, "--layer", "weights"],
        ["plan"],
        ["move", "13_35_13_170.jpg", "--lat", 30.5, "--lon", 114.4],
        ["set-aside", "13_35_13_170.jpg"],
        ["remove", "13_35_13_170.jpg"],
        ["analyse", "--segmenter", settings.SEGMENTER_DIRECTORY],
    ],
)
def test_commands_do_not_modify_example(cli, arguments):
    ride = registry.open_study("Guanggu")
    initial_revision = ride.get_revisions("photos", "labels", "layers", "settings")
    result = cli(arguments[0], ride.directory, *arguments[1:])
    assert result.status == 2
    assert 'streetsafe copy "Guanggu"' in result.err
    assert ride.get_revisions("photos", "labels", "layers", "settings") == initial_revision


@pytest.mark.slow
def test_example_decision_survives_in_copy_and_trash_after_reset(isolated_home, cli):
    problem = api.read_problems("Guanggu").iloc[0]
    api.decide("Guanggu", problem["stretch"], problem["condition"], decision="confirmed")
    cli("copy", "Guanggu", "Mine")
    cli("reset", "Guanggu")
    assert "confirmed" not in set(api.read_problems("Guanggu")["decision"])
    assert "confirmed" in set(api.read_problems("Mine")["decision"])
    assert "confirmed" in set(api.read_problems(trash.find_deleted_study("Guanggu").directory)["decision"])
    assert cli("remove", "Mine", "13_35_13_170.jpg").status == 0
    assert "not an example" in cli("reset", "Mine").err
    assert "already a study" in cli("copy", "Mine", "Guanggu").err


@pytest.mark.slow
def test_example_page_offers_copy(isolated_home):
    app = run_page(registry.open_study("Guanggu"), "ingestion/study?tab=area")
    assert_no_errors(find_by_label(app.button, "Make my own copy").click().run())
    assert app.session_state["study"] == str(registry.get_study_directory("My Guanggu"))
    assert "Make my own copy" not in [button.label for button in app.button]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "example"), [("Wuhan", "wuhan"), ("Guanggu", None)])
def test_legacy_study_with_example_name_retains_photos(isolated_home, cli, name, example):
    shutil.copytree(legacy_studies.RELEASE_0_5_0 / "study", registry.get_study_directory(name))
    study = registry.open_study(name)
    with study.edit_settings() as study_settings:
        study_settings.name = name
        study_settings.example = example
    expected = legacy_studies.read_legacy_scores(legacy_studies.RELEASE_0_5_0 / "scores.csv")["score"].count()
    assert select_default_study() == study
    cli("copy", name, "Mine")
    assert api.read_study("Mine")["score"].count() == expected
    assert examples.is_example(study) == bool(example)
