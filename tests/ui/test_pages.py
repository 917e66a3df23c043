import shutil
import subprocess
import sys

import pytest
import streamlit as st

from streetsafe import settings
from streetsafe.jobs import queue
from streetsafe.storage import judgements, models, registry
from streetsafe.ui.shell import PAGES
from streetsafe.workflows.ingestion.table_import import import_votes
from tests.support import synthetic_photos
from tests.support.pages import assert_no_errors, create_app_test, find_by_label, run_page

pytestmark = pytest.mark.slow

PATHS = [path for pages in PAGES.values() for path in pages]
NO_SCORES = "This study has no scored photos yet."
EMPTY_STATE_MESSAGES = {
    "results/map": NO_SCORES,
    "results/gallery": NO_SCORES,
    "results/photo": "Upload one or more photos",
    "results/photo?tab=compare": "Upload two photos",
    "planning/audit": NO_SCORES,
    "planning/programme": NO_SCORES,
    "reporting/report": NO_SCORES,
    "survey/residents": "no photo files to show to voters",
    "survey/residents?tab=records": NO_SCORES,
    "survey/residents?tab=walks": NO_SCORES,
    "training/rewards": NO_SCORES,
    "training/train": "Run a survey, rate photos yourself",
    "training/train?tab=evaluation": "Collect some labels",
    "ingestion/study": "you only need to give the study a name",
}


def test_menu_has_at_most_ten_pages_and_lists_every_page_file():
    page_directory = settings.BUNDLE_DIRECTORY / "pages"
    assert len(PATHS) <= 10
    assert {page_directory / f"{path}.py" for path in PATHS} == set(page_directory.rglob("*.py"))


@pytest.mark.parametrize("path", EMPTY_STATE_MESSAGES)
def test_empty_study_page_shows_guidance(study, path):
    main = run_page(study, path).main
    page_text = " ".join(element.value for element in (*main.info, *main.caption, *main.markdown))
    assert EMPTY_STATE_MESSAGES[path] in page_text.replace("\\", "")


@pytest.fixture(params=["Wuhan", "Place Pulse", "Dujiangyan", "a ride with votes"])
def any_study(request, edge_case_table_directory):
    if request.param != "a ride with votes":
        return registry.open_study(request.param)
    ride = request.getfixturevalue("ride_study")
    import_votes(ride, edge_case_table_directory / "votes-two-groups.csv")
    return ride


def iterate_options(app, label):
    """Run `app` with each option of the segmented control `label`, and yield after each. Yield once if it has none."""
    yield
    controls = [control for control in app.main.button_group if control.label == label]
    for title in controls[0].options if controls else []:
        control = find_by_label(app.main.button_group, label)
        if control.format_func(control.value) != title:
            assert_no_errors(
                control.set_value(
                    next(name for name, text in control.format_func.__self__.items() if text == title)
                ).run()
            )
            control = find_by_label(app.main.button_group, label)
            assert control.format_func(control.value) == title
            yield


@pytest.mark.parametrize("path", PATHS)
def test_all_tabs_and_sections_render_in_chinese(any_study, path):
    app = run_page(any_study, path, "zh")
    if path not in ("results/map", "ingestion/study"):
        assert not app.title[0].value.isascii()
    for _ in iterate_options(app, "标签页"):
        for _ in iterate_options(app, "显示"):
            assert app.title


def test_reward_toggle_updates_verdicts_and_accuracy():
    app = run_page(registry.open_study("Place Pulse"), "training/rewards")
    for name in ("greenery", "cues"):
        app.toggle(f"use-{name}").set_value(False)
    assert_no_errors(app.run())
    assert find_by_label(app.metric, "Verdicts changed").value != "0"
    assert find_by_label(app.metric, "Accuracy").delta.startswith("-")


def test_photo_rating_can_be_undone(ride_study):
    app = run_page(ride_study, "survey/residents")
    find_by_label(app.main.button_group, "Show").set_value("rate").run()
    find_by_label(app.button, "Feels unsafe").click().run()
    assert judgements.read_judgements(ride_study).tolist() == [0]
    find_by_label(app.button, "Undo").click().run()
    assert judgements.read_judgements(ride_study).empty


def test_corrupt_model_shows_error_and_can_be_replaced(study):
    (models.get_model_directory(study, models.get_model_history(study)[-1]) / "weights.safetensors").write_bytes(b"")
    app = create_app_test(study)
    assert "is damaged" in app.run().error[0].value
    models.activate_model(study, models.load_bundled_model("refined"))
    assert_no_errors(app.run())


def test_map_and_gallery_do_not_import_torch_or_transformers():
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
app = AppTest.from_file({str(settings.BUNDLE_DIRECTORY / "app.py")!r}, default_timeout=120)
app.query_params["study"] = {registry.open_study("Wuhan").directory.name!r}
print(app.run().title[0].value, end=" ")
app.switch_page("pages/results/gallery.py").run()
print(app.title[0].value, {{"torch", "transformers"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "Wuhan Gallery set()"


@pytest.mark.parametrize("input_text", [" ", "nul\0 ~nobody \\ ' \" %s {0} 😀", "../" + "长" * 300])
def test_arbitrary_text_input_raises_no_exception(study, input_text, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(queue, "_spawn_job_process", lambda *_: None)
    synthetic_photos.populate_study(study, 100)
    for path, labels in [
        ("ingestion/study?tab=area", ["Create", "Search"]),
        ("ingestion/study?tab=basemap", ["Save"]),
        ("ingestion/study?tab=model", ["Use it and measure again", "Get the detailed model"]),
        ("ingestion/study?tab=backups", ["Back up", "Restore"]),
        ("ingestion/study", ["Import and score"]),
        ("training/train", ["Train a model"]),
        ("training/train?tab=evaluation", ["Evaluate"]),
    ]:
        app = run_page(study, path)
        for label in reversed(labels):
            for field in (*app.text_input, *app.text_area):
                field.set_value(input_text)
            find_by_label(app.button, label).click().run()
            assert list(app.exception) == [], label
            assert [e.value for e in app.error if "unexpected error" in e.value] == [], label
    shutil.rmtree(registry.get_jobs_directory(None), ignore_errors=True)


def test_expert_table_displays_labels_and_saves_by_key(ride_study, monkeypatch):
    original_editor = st.data_editor
    # AppTest cannot edit a data_editor, so patch its return value.
    monkeypatch.setattr(
        st, "data_editor", lambda *args, **options: original_editor(*args, **options).assign(reward=0.25)
    )
    app = run_page(ride_study, "training/rewards")
    assert "traffic_lights" not in app.dataframe[0].value.to_csv()
    assert_no_errors(find_by_label(app.button, "Save").click().run())
    assert ride_study.settings.expert["traffic_lights"].reward == 0.25
