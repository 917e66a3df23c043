"""Study lookup for the front ends: the `Study` handle, and opening and listing studies."""

from streetsafe.storage.database import Study, open_study_directory
from streetsafe.storage.examples import is_example
from streetsafe.storage.registry import (
    MAX_NAME_LENGTH,
    find_existing_study_directory,
    list_studies,
    locate_study,
    open_study,
    open_study_for_import,
    read_study_id,
    read_study_name,
)

__all__ = [
    "MAX_NAME_LENGTH",
    "Study",
    "find_existing_study_directory",
    "is_example",
    "list_studies",
    "locate_study",
    "open_study",
    "open_study_directory",
    "open_study_for_import",
    "read_study_id",
    "read_study_name",
]
