"""Manual photo edits: look up by name, reject, delete, and set the position."""

from collections.abc import Iterable

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import examples, imports, photos
from streetsafe.storage.database import Study
from streetsafe.tabular.name_matching import match_names


def find_photo_ids(study: Study, names: list[str]) -> list[int]:
    """Return the ids of the photos in `names`, without duplicates. Raise `InputError` if any name is unknown."""
    table = photos.read_photo_table(study).dropna(subset="digest")
    id_by_name = dict(zip(table["name"], table.index, strict=True))
    matches = match_names(names, id_by_name)
    for name in names:
        if name not in matches:
            raise InputError(Message('This study has no photo named "{name}". Check the name.', name=name))
    return list(dict.fromkeys(id_by_name[name] for name in matches.values()))


def reject_photos_manually(study: Study, photo_ids: Iterable[int]) -> None:
    """Exclude `photo_ids` from all scores and aggregates until they are restored."""
    examples.require_user_study(study)
    photos.reject_photos(study, dict.fromkeys(photo_ids, RejectionReason.BY_USER))


def delete_photos(study: Study, photo_ids: Iterable[int]) -> None:
    """Delete `photo_ids` and their files, under the exclusive study lock. Votes and labels remain."""
    examples.require_user_study(study)
    photos.delete_photos(study, photo_ids)


def move_photo(study: Study, photo_id: int, lat: float, lon: float) -> None:
    """Set the WGS 84 position of `photo_id`. The edit is recorded as an import, so it can be undone."""
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError(Message("The latitude must be between -90 and 90, and the longitude between -180 and 180."))
    with imports.record_import(study, "move", photos.read_photo_table(study).at[photo_id, "name"]) as importing:
        photos.set_locations(importing, pd.DataFrame({"lat": [lat], "lon": [lon]}, [photo_id]))
