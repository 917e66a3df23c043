"""The planner's own texts for the report, which are stored in the study."""

from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message
from streetsafe.reports.report_texts import (
    COVER_FIELDS,
    MAX_COVER_FIELD_LENGTH,
    MAX_SECTION_TEXT_LENGTH,
    SECTION_TITLES,
)
from streetsafe.storage.database import Study


def set_report_text(study: Study, name: str, text: str) -> None:
    """Store `text` for `name`, a key of `COVER_FIELDS` or `SECTION_TITLES`. A blank `text` deletes it."""
    require_one_of(name, [*COVER_FIELDS, *SECTION_TITLES])
    text = " ".join(text.split()) if name in COVER_FIELDS else text.strip()
    max_length = MAX_COVER_FIELD_LENGTH if name in COVER_FIELDS else MAX_SECTION_TEXT_LENGTH
    if len(text) > max_length:
        raise InputError(
            Message(
                'The text for "{name}" has {count:,} characters. Shorten it to {most:,}.',
                name=name,
                count=len(text),
                most=max_length,
            )
        )
    with study.edit_settings() as settings:
        settings.report_texts = {key: value for key, value in (settings.report_texts | {name: text}).items() if value}
