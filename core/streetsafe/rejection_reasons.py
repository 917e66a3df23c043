"""Photo rejection reasons and their messages. A study stores the code; the message is looked up for display."""

from enum import StrEnum

from streetsafe.i18n import gettext_noop


class RejectionReason(StrEnum):
    """The values are stored in studies, so changing one needs a migration."""

    EMPTY = "empty"
    UNREADABLE = "unreadable"
    NOT_AN_IMAGE = "not_an_image"
    DAMAGED = "damaged"
    UNZIP_FAILED = "not_unzipped"
    FILE_TOO_LARGE = "file_too_large"
    IMAGE_TOO_LARGE = "picture_too_large"
    TOO_SMALL = "too_small"
    BLANK = "blank"
    TOO_DARK = "too_dark"
    OVEREXPOSED = "overexposed"
    BLURRED = "blurred"
    NO_STREET = "no_street"
    BY_USER = "by_user"
    NIGHT = "night"
    DAYLIGHT = "daylight"
    ROTATED = "turned"
    OBSTRUCTED = "obstructed"
    STRIP = "strip"
    TILTED = "tilted"
    """A warning only: the photo keeps its score."""
    OUT_OF_DISTRIBUTION = "unfamiliar"
    """Never stored, because it depends on the active model."""

    @property
    def message(self) -> str:
        """The English message, which `tr` can translate."""
        return REJECTION_MESSAGES[self]


# The prefix before the colon is a stable interface: external programs parse it from the `problem` column.
REJECTION_MESSAGES = {
    RejectionReason.EMPTY: gettext_noop("empty: the file has no content"),
    RejectionReason.UNREADABLE: gettext_noop("unreadable: the file is missing or locked"),
    RejectionReason.NOT_AN_IMAGE: gettext_noop("not an image: the file is not in JPEG, PNG, WebP, TIFF or HEIC format"),
    RejectionReason.DAMAGED: gettext_noop("damaged: the file is incomplete or corrupt"),
    RejectionReason.UNZIP_FAILED: gettext_noop("damaged: the file cannot be unzipped, or it needs a password"),
    RejectionReason.FILE_TOO_LARGE: gettext_noop("too large: the file is over 300 MB"),
    RejectionReason.IMAGE_TOO_LARGE: gettext_noop("too large: the picture is over 250 megapixels"),
    RejectionReason.TOO_SMALL: gettext_noop(
        "too small: one side is shorter than 64 pixels, or shorter than one twelfth of the other side"
    ),
    RejectionReason.BLANK: gettext_noop("blank: the whole picture has almost the same brightness"),
    RejectionReason.TOO_DARK: gettext_noop("too dark: almost nothing can be seen"),
    RejectionReason.OVEREXPOSED: gettext_noop("no street: it looks like a document, or is overexposed"),
    RejectionReason.BLURRED: gettext_noop("blurred: the picture is not sharp"),
    RejectionReason.NO_STREET: gettext_noop(
        "no street: it looks like a room, a close-up, or only trees, sky or ground"
    ),
    RejectionReason.BY_USER: gettext_noop("set aside: you chose to leave this photo out"),
    RejectionReason.NIGHT: gettext_noop("night: it was taken after dark, or is as dark as a night photo"),
    RejectionReason.DAYLIGHT: gettext_noop("daylight: only photos taken after dark can be used here"),
    RejectionReason.ROTATED: gettext_noop("turned: it is not upright, and it is unclear which way is up"),
    RejectionReason.OBSTRUCTED: gettext_noop("obstructed: a dashboard or bonnet hides too much of the street"),
    RejectionReason.STRIP: gettext_noop("strip: the picture is too long and narrow to be cut into ordinary views"),
    RejectionReason.TILTED: gettext_noop("tilted: the camera points upward, so the score may be too high or too low"),
    RejectionReason.OUT_OF_DISTRIBUTION: gettext_noop("unlike the training photos: the score may be unreliable"),
}
