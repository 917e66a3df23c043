import pytest

from streetsafe.storage import registry, trash
from tests.support.pages import find_by_label, run_page

pytestmark = pytest.mark.slow


@pytest.fixture
def purge_dialog_app(study, tmp_path, monkeypatch):
    """The Study page with two studies in the trash and the purge dialog open for "Second"."""
    monkeypatch.setattr(trash.settings, "get_home_directory", lambda: tmp_path)
    monkeypatch.setattr(registry.examples, "list_example_directories", list)
    for name in ("First", "Second"):
        trash.move_to_trash(registry.open_study(name, create=True).directory)
    study = registry.open_study("Open", create=True)
    app = run_page(study, "ingestion/study?tab=backups")
    return find_by_label(app.run().button, "Delete permanently").click().run()


def find_dialog_buttons(app, key_prefix):
    return [button for button in app.button if (button.key or "").startswith(key_prefix)]


def test_dialog_names_target_and_cancel_has_no_effect(purge_dialog_app):
    assert any("Permanently delete" in line.value and "Second" in line.value for line in purge_dialog_app.markdown)
    find_dialog_buttons(purge_dialog_app, "cancel-")[0].click().run()
    assert [deleted.name for deleted in trash.list_deleted_studies()] == ["Second", "First"]


def test_confirm_runs_action_once_and_closes_dialog(purge_dialog_app):
    find_dialog_buttons(purge_dialog_app, "confirm-")[0].click().run()
    assert [deleted.name for deleted in trash.list_deleted_studies()] == ["First"]
    assert find_dialog_buttons(purge_dialog_app, "confirm-") == []
