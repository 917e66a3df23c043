"""A tab whose study is renamed or deleted elsewhere never acts on another study."""

import pytest

from streetsafe.storage import registry
from streetsafe.workflows.study_lifecycle import delete_study, rename_study
from tests.support.pages import create_app_test, find_by_label, run_page

pytestmark = pytest.mark.slow


def open_backup_panel(study):
    return run_page(study, "ingestion/study?tab=backups")


def assert_study_is_reported_missing(app):
    assert "renamed or deleted" in app.warning[0].value
    assert app.session_state["study"] is None
    assert not app.button
    assert not app.exception


def test_tab_follows_renamed_study_when_old_name_is_reused(study):
    name = study.name
    app = run_page(study, "ingestion/study")
    renamed_study = rename_study(study, f"{name} renamed")
    registry.open_study(name, create=True)
    assert app.run().session_state["study"] == str(renamed_study.directory)


@pytest.mark.parametrize("is_name_reused", [False, True])
def test_tab_reports_deleted_study_until_another_is_selected(study, is_name_reused):
    name = study.name
    app = run_page(study, "ingestion/study")
    delete_study(study.directory)
    other_study = registry.open_study(name if is_name_reused else f"{name} other", create=True)
    assert_study_is_reported_missing(app.run())
    assert_study_is_reported_missing(app.run())
    find_by_label(app.selectbox, "Study").set_value(str(other_study.directory)).run()
    assert app.session_state["study"] == str(other_study.directory)
    assert app.title


def test_link_to_missing_study_does_not_open_default_study(study):
    app = create_app_test(study)
    del app.session_state["study"]
    app.query_params["study"] = "gone-123456"
    assert_study_is_reported_missing(app.run())


def test_tab_that_deletes_its_study_opens_default_study(study):
    app = find_by_label(open_backup_panel(study).button, "Move to the recycle bin").click().run()
    app.button(f"confirm-delete-{study.directory.name}").click().run()
    assert not study.directory.exists()
    assert app.session_state["study"] in map(str, registry.list_studies())
