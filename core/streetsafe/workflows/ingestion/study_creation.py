"""Creates user studies and selects the default study at start-up."""

from contextlib import suppress

from streetsafe.errors import InputError
from streetsafe.i18n import tr
from streetsafe.storage import backups, examples, photos, registry
from streetsafe.storage.database import Study, open_study_directory
from streetsafe.study_titles import format_study_title


def _is_bundled_photo_example(study: Study) -> bool:
    """Return whether `study` is the Guanggu example.

    The other examples have no photo files, unless the user added some under an earlier release.
    """
    return examples.is_example(study) and study.settings.example == "guanggu"


def select_default_study() -> Study:
    """Return the study to open at start-up.

    Priority: Dujiangyan if it has photo files, then the study that most recently received photos, then the Guanggu
    example.
    """
    priority_by_study = {}
    for directory in registry.list_studies():
        with suppress(InputError):
            study = open_study_directory(directory)
            if photos.has_photo_files(study) and not _is_bundled_photo_example(study):
                priority_by_study[study] = (
                    study.settings.example == "dujiangyan",
                    (directory / "photos").stat().st_mtime,
                )
    return (
        max(priority_by_study, key=priority_by_study.__getitem__)
        if priority_by_study
        else registry.open_study("Guanggu")
    )


def create_study(name: str) -> Study:
    """Create and return an empty study. Raise `InputError` if `name` is already in use."""
    registry.require_unused_name(name)
    return registry.open_study(name, create=True)


def create_user_study(name: str) -> Study:
    """Create a study for photos imported while an example is open. A blank `name` selects a default name."""
    return create_study(name.strip() or registry.make_unique_study_name(tr("My streets")))


def copy_example_study(example: Study) -> Study:
    """Return a writable copy of the study `example`."""
    return backups.duplicate_study(
        example, registry.make_unique_study_name(tr("My {example}", example=format_study_title(example.name)))
    )
