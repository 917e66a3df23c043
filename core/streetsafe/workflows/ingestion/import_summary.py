"""Import summary: counts of added, changed, duplicate, rejected and refused items. The counts are disjoint."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

import pandas as pd

from streetsafe.i18n import Message, tr
from streetsafe.storage import photos
from streetsafe.storage.database import Study
from streetsafe.tabular.previews import TablePreview


def _merge_reasons(reasons: dict[str, str], new_reasons: dict[str, str]) -> None:
    """Add `new_reasons` to `reasons` in place, keyed by file name.

    A duplicate name gets a numeric suffix: two directories can hold the same name, and both files must be counted.
    """
    for name, reason in new_reasons.items():
        candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
        reasons[next(candidate for candidate in candidates if candidate not in reasons)] = reason


@dataclass
class ImportSummary:
    """Result of an import. Jobs serialise it to JSON."""

    added: int = 0
    already_there: int = 0
    set_aside: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """`set_aside` (stored but rejected) and `refused` (not stored) map a photo name to the reason's message id."""
    notes: list[Message] = field(default_factory=list)
    changed: int = 0
    """Number of existing items whose position, label or winner changed."""
    skipped_rows: list[tuple[Message, Message]] = field(default_factory=list)
    """The location and the reason of each table row that was not stored."""
    previews: list[TablePreview] = field(default_factory=list)
    """How each table was read."""

    def merge_summary(self, other: ImportSummary) -> None:
        """Add the counts, reasons and notes of `other` to this summary, in place."""
        self.added += other.added
        self.already_there += other.already_there
        self.changed += other.changed
        _merge_reasons(self.set_aside, other.set_aside)
        _merge_reasons(self.refused, other.refused)
        self.skipped_rows += other.skipped_rows
        self.previews += [preview for preview in other.previews if preview not in self.previews]
        self.notes = list(dict.fromkeys(self.notes + other.notes))

    def format_refusals(self) -> dict[str, str]:
        """Return the translated reason for each file and table row that was not stored, keyed by name or location."""
        file_reasons = {name: tr(reason) for name, reason in self.refused.items()}
        return file_reasons | {str(location): str(reason) for location, reason in self.skipped_rows}

    def format_headline(self) -> str:
        """Return the counts as one line of text."""
        changed_messages = [tr("Changed: {changed:,}.", changed=self.changed)] if self.changed else []
        other_counts_message = tr(
            "Already in the study: {already_there:,}. Set aside: {aside:,}. Not imported: {refused:,}.",
            already_there=self.already_there,
            aside=len(self.set_aside),
            refused=len(self.refused) + len(self.skipped_rows),
        )
        return " ".join([tr("Added: {added:,}.", added=self.added), *changed_messages, other_counts_message])


def count_changes(old_rows: pd.DataFrame, new_rows: pd.DataFrame) -> ImportSummary:
    """Count the rows of `new_rows` that gained a value, changed a value, or are equal to `old_rows`."""
    old_rows = old_rows.reindex(new_rows.index)
    is_different = (old_rows != new_rows) & (old_rows.notna() | new_rows.notna())
    is_changed = (is_different & old_rows.notna()).any(axis=1)
    is_added = is_different.any(axis=1) & ~is_changed
    return ImportSummary(int(is_added.sum()), int((~is_added & ~is_changed).sum()), changed=int(is_changed.sum()))


def format_missing_photo_notes(study: Study, photo_ids: Iterable[int]) -> list[Message]:
    """Return one note if any row in `photo_ids` has no photo yet, otherwise an empty list."""
    missing_count = int(
        photos.read_photo_table(study).loc[list(photo_ids), "status"].isin(photos.PLACEHOLDER_STATUSES).sum()
    )
    return (
        [Message("The study has no photo yet for {missing:,} of the names.", missing=missing_count)]
        if missing_count
        else []
    )
