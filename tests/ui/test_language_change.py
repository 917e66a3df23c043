"""Widget state and uploads persist across a language change."""

import ast
import re

import pytest
from playwright.sync_api import expect

from streetsafe import settings
from streetsafe.i18n import LANGUAGES
from streetsafe.jobs import queue
from streetsafe.ui.shell import PAGES
from tests.support.browser import navigate_to_page, open_section, wait_for_script_run
from tests.support.pages import assert_no_errors, create_app_test, find_by_label, run_page
from tests.support.processes import wait_for_job

pytestmark = pytest.mark.slow

PATHS = [path for pages in PAGES.values() for path in pages]
INPUT_WIDGETS = {
    "checkbox", "data_editor", "date_input", "file_uploader", "multiselect", "number_input", "select_option",
    "pills", "radio",
    "segmented_control", "select_slider", "selectbox", "slider", "text_area", "text_input", "toggle",
}  # fmt: skip


def is_input_without_key(node):
    if not isinstance(node, ast.Call) or getattr(node.func, "attr", None) not in INPUT_WIDGETS:
        return False
    return not any(keyword.arg in ("key", None) for keyword in node.keywords)


def test_all_input_widgets_have_keys():
    """Without a key, Streamlit identifies a widget by its label, so translating the label resets its state."""
    files = [
        *(settings.BUNDLE_DIRECTORY / "pages").rglob("*.py"),
        *(settings.BUNDLE_DIRECTORY / "core/streetsafe/ui").rglob("*.py"),
    ]
    calls = [
        (file, node) for file in files for node in ast.walk(ast.parse(file.read_bytes())) if is_input_without_key(node)
    ]
    assert [f"{file.name}:{node.lineno}" for file, node in calls] == []


def get_choice_widgets(app):
    """Return the selection widgets of `app`, except the document language, which follows the UI language."""
    widgets = [*app.main.selectbox, *app.main.multiselect, *app.main.button_group, *app.main.radio]
    return [widget for widget in widgets if widget.value not in tuple(LANGUAGES)]


@pytest.mark.parametrize("path", PATHS)
def test_language_change_preserves_selections(ride_study, path):
    app = run_page(ride_study, path)
    for box in app.main.selectbox:
        if box.options and not box.disabled:
            box.select_index(len(box.options) - 1)
    assert_no_errors(app.run())
    selected_values = {widget.key: widget.value for widget in get_choice_widgets(app)}
    english_options = {widget.key: widget.options for widget in get_choice_widgets(app)}
    assert_no_errors(find_by_label(app.sidebar.button_group, "Language").set_value("zh").run())
    assert {widget.key: widget.value for widget in get_choice_widgets(app)} == selected_values
    # The frontend identifies an option by its label and keeps the English one unless the value is resent.
    translated = [widget for widget in get_choice_widgets(app) if widget.options != english_options[widget.key]]
    assert [widget.key for widget in translated if not widget.proto.set_value] == []


def test_error_of_english_job_is_displayed_in_chinese(study, tmp_path):
    sources = [str(tmp_path / "missing")]
    wait_for_job(queue.start_job(study, "import", sources=sources, locations=None, datum="wgs84", utc_offset=None))
    app = create_app_test(study, "en").run().switch_page("pages/ingestion/study.py").run()
    assert "was not found" in app.error[0].value
    find_by_label(app.sidebar.button_group, "Language").set_value("zh").run()
    assert "was not found" not in app.error[0].value
    assert re.search("[一-鿿]", app.error[0].value)


def test_small_viewport_shows_full_menu_and_localised_builtin_widgets(dashboard_factory, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{dashboard_factory()}/gallery")
    open_section(page, "By condition")
    box = page.get_by_test_id("stMain").get_by_test_id("stSelectbox").get_by_role("combobox")
    box.click()
    page.keyboard.type("Overhead cables")  # The list is virtualised, and sorted by the number of detections.
    page.get_by_role("option", name="Overhead cables").click()
    wait_for_script_run(page)
    page.get_by_test_id("stSidebar").get_by_text("中文").click()
    expect(box).to_have_value(re.compile("架空线缆"))
    expect(page.get_by_test_id("stSidebarNavLink").last).to_be_in_viewport(ratio=1)
    navigate_to_page(page, "照片评分")
    label = page.get_by_test_id("stFileUploaderDropzone").locator("button p")
    assert label.evaluate("label => getComputedStyle(label, '::after').content") == '"上传"'
