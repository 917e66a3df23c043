"""Display titles of studies. The bundled studies are stored under English names, which are translated."""

from collections.abc import Collection

from streetsafe.i18n import Message, gettext_noop, wrap_text

BUNDLED_STUDY_NAMES = (gettext_noop("Dujiangyan"), gettext_noop("Guanggu"), gettext_noop("Wuhan"))


def build_study_title(name: str) -> Message:
    """Return the title of the study `name`."""
    return Message(name) if name in BUNDLED_STUDY_NAMES else wrap_text(name)


def format_study_title(name: str, other_names: Collection[str] = ()) -> str:
    """Return the translated title of the study `name`, or `name` itself if the title is in `other_names`."""
    title = str(build_study_title(name))
    return name if title in other_names else title
