import pytest

from streetsafe.scoring import photo_search
from streetsafe.storage import registry
from streetsafe.ui.results.contact_sheet import PAGE_SIZE
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.pages import assert_no_errors, find_by_label, run_page

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wuhan():
    return registry.open_study("Wuhan")


def get_displayed_photo_ids(app):
    return [int(button.key.removeprefix("sheet-")) for button in app.button if (button.key or "").startswith("sheet-")]


def open_gallery_section(study, name):
    return assert_no_errors(
        find_by_label(run_page(study, "results/gallery").main.button_group, "Show").set_value(name).run()
    )


def test_gallery_sorts_by_ascending_score(ride_study):
    app = run_page(ride_study, "results/gallery")
    assert (
        get_displayed_photo_ids(app)
        == compute_study_results(ride_study).reliable_photos["score"].nsmallest(PAGE_SIZE).index.tolist()
    )
    assert len(app.main.get("image")) == PAGE_SIZE


def test_photo_click_opens_map_preserving_study_and_language(ride_study, wuhan):
    app = run_page(ride_study, "results/gallery")
    find_by_label(app.sidebar.selectbox, "Study").set_value(str(wuhan.directory))
    find_by_label(app.sidebar.button_group, "Language").set_value("zh").run()
    photo = get_displayed_photo_ids(app)[3]
    app.button(f"sheet-{photo}").click().run()
    assert app.title[0].value == "武汉"
    assert app.session_state["language"] == "zh"
    assert app.session_state[f"selected-map-{wuhan.directory.name}"].id == photo


def test_condition_filter_shows_matching_photos(wuhan):
    app = assert_no_errors(
        find_by_label(open_gallery_section(wuhan, "condition").selectbox, "Condition").set_value("hoarding").run()
    )
    assert (
        get_displayed_photo_ids(app)
        == photo_search.search_by_condition(compute_study_results(wuhan), "hoarding").index[:PAGE_SIZE].tolist()
    )


def test_text_search_offers_model_download_with_english_notice(wuhan):
    app = open_gallery_section(wuhan, "words")
    assert "1.5 GB, made once, and it reads only English" in app.info[0].value
    assert find_by_label(app.button, "Get the search model")


def test_text_search_shows_matches(wuhan, installed_search_model):
    app = assert_no_errors(open_gallery_section(wuhan, "words").text_input[0].set_value("scaffolding").run())
    assert (
        get_displayed_photo_ids(app)
        == photo_search.search_by_text(compute_study_results(wuhan), "scaffolding")
        .index[: photo_search.DEFAULT_MATCH_COUNT]
        .tolist()
    )


def test_planner_teaches_condition_and_filters_by_it(ride_study):
    app = open_gallery_section(ride_study, "teach")
    find_by_label(app.text_input, "Name of a new condition").set_value("vendors")
    find_by_label(app.button, "Start teaching").click().run()
    app.main.checkbox[0].check().run()
    assert find_by_label(app.button, "Use it in this study").disabled
    find_by_label(app.main.button_group, "Step").set_value("answer").run()
    for index, control in enumerate(group for group in app.main.button_group if group.label == "Answer"):
        control.set_value("yes" if index < 4 else "no")
    find_by_label(app.button, "Save and propose more").click().run()
    assert [metric.value for metric in app.metric[:2]] == ["5", "8"]
    find_by_label(app.button, "Use it in this study").click().run()
    find_by_label(app.main.button_group, "Show").set_value("condition").run()
    assert_no_errors(find_by_label(app.selectbox, "Condition").set_value("Vendors").run())
    assert sum(checkbox.value for checkbox in app.main.checkbox) == 5
