import pytest

from streetsafe.errors import InputError
from streetsafe.storage import backups, models, registry
from tests.support.pages import create_app_test


@pytest.mark.slow
def test_corrupt_study_is_listed_with_recovery_hint(study, cli):
    (study.directory / "study.sqlite").write_bytes(b"not a database" * 100)
    assert study.directory in registry.list_studies()
    assert "restore a backup" in cli("analyse", study.directory).err
    app = create_app_test(study)
    assert "restore a backup" in app.run().error[0].value
    next(button for button in app.button if "to the recycle bin" in button.label).click().run()
    next(button for button in app.button if button.key and button.key.startswith("confirm-")).click().run()
    assert not study.directory.exists()
    assert list(app.exception) == []


@pytest.mark.parametrize("name", ["都江堰 / 2027", "CON", "../../up", "<b>{{7*7}}</b>"])
def test_arbitrary_name_creates_study_inside_home(home_directory, name):
    study = registry.open_study(name, create=True)
    assert study.name == name
    assert study.directory.parent == home_directory / "studies"


def test_newer_format_is_rejected(study):
    name = study.name
    study.query_rows("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer version"):
        registry.open_study(name)


def test_new_study_is_unmodified(study):
    assert study.is_unmodified


@pytest.mark.slow
def test_restore_does_not_overwrite_study_with_stored_model(study, tmp_path):
    backups.create_backup(study, tmp_path / "backup.zip")
    key = models.store_model(study, models.load_bundled_model("paper"))
    assert not study.is_unmodified
    assert backups.restore_backup(tmp_path / "backup.zip").name == f"{study.name} (2)"
    assert key in models.list_model_keys(study)
