"""The names of the planner's own texts, the report's editions, and the file names that identify them."""

from streetsafe.i18n import gettext_noop, tr, use_language

COVER_FIELDS = {
    "title": gettext_noop("Title"),
    "commissioner": gettext_noop("Commissioned by"),
    "author": gettext_noop("Prepared by"),
    "date": gettext_noop("Date"),
}
SECTION_TITLES = {
    "decision": gettext_noop("Decision sheet"),
    "programme": gettext_noop("The programme"),
    "beneficiaries": gettext_noop("Who gains"),
    "packages": gettext_noop("Package sheets"),
    "findings": gettext_noop("Where the streets feel least safe"),
    "areas": gettext_noop("Scores by area"),
    "walks": gettext_noop("Walks"),
    "records": gettext_noop("What residents report"),
    "indicators": gettext_noop("City health check indicators"),
    "ledger": gettext_noop("Ledger of problems"),
    "annex": gettext_noop("Technical annex"),
}
MAX_COVER_FIELD_LENGTH = 120
MAX_SECTION_TEXT_LENGTH = 10_000
EDITIONS = {"public": gettext_noop("Public edition"), "internal": gettext_noop("Internal edition")}
"""Only the internal edition has the owners and notes of problems."""
_FILE_NAME_PARTS = {
    "report": gettext_noop("report"),
    "ledger": gettext_noop("ledger"),
    "map": gettext_noop("map"),
    "public": gettext_noop("public"),
    "internal": gettext_noop("internal"),
}


def format_file_name(study_stem: str, kind: str, edition: str, language: str, suffix: str) -> str:
    """Return a name such as "Guanggu-report-public-en.docx", in `language`. `kind` is "report", "ledger" or "map"."""
    with use_language(language):
        return f"{study_stem}-{tr(_FILE_NAME_PARTS[kind])}-{tr(_FILE_NAME_PARTS[edition])}-{language}{suffix}"
