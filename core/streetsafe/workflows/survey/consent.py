"""Survey consent text by language: the default text and the organiser's custom versions."""

from collections.abc import Mapping

from streetsafe.i18n import LANGUAGES, gettext_noop, tr, translate_message
from streetsafe.storage.database import Study

DEFAULT_CONSENT_TEXT = gettext_noop(
    "We would like to know which streets feel safe to you. You will see two photos at a time, and you can stop "
    "whenever you like. We store your choices, the time that you take to choose, and any answers that you give below. "
    "We use them for street planning. We do not store your name or your network address. You can erase your answers "
    "at any time."
)
_LANGUAGE_NAMES = {"en": gettext_noop("English"), "zh": gettext_noop("Chinese")}


def _filter_custom_texts(texts: Mapping[str, str]) -> dict[str, str]:
    """Return the entries of `texts` that are neither blank nor the default text, by language code."""
    return {
        language_code: text.strip()
        for language_code, text in texts.items()
        if text.split() not in ([], translate_message(DEFAULT_CONSENT_TEXT, language_code).split())
    }


def get_consent_texts(study: Study) -> dict[str, str]:
    """Return the consent text by language code, using the default text where there is no custom one."""
    return {
        language_code: translate_message(DEFAULT_CONSENT_TEXT, language_code) for language_code in LANGUAGES
    } | _filter_custom_texts(study.settings.consent)


def get_voter_consent_texts(study: Study, language: str) -> dict[str, str]:
    """Return the consent texts to display to a voter who uses `language`, keyed by language code.

    The organiser's terms are always included. If they exist only in another language, they come first, followed by the
    default text in `language`.
    """
    custom_texts = _filter_custom_texts(study.settings.consent)
    return (
        {language: custom_texts[language]}
        if language in custom_texts
        else custom_texts | {language: translate_message(DEFAULT_CONSENT_TEXT, language)}
    )


def format_translation_warnings(study: Study) -> list[str]:
    """Return a warning for each language that has no custom consent text while another language has one."""
    custom_texts = _filter_custom_texts(study.settings.consent)
    return [
        tr(
            "You have not written your consent text in {language}. Until you do, voters who use {language} see your "
            "text untranslated, followed by the standard text.",
            language=tr(_LANGUAGE_NAMES[language_code]),
        )
        for language_code in LANGUAGES
        if custom_texts and language_code not in custom_texts
    ]


def save_consent_texts(study: Study, text_by_language: Mapping[str, str]) -> list[str]:
    """Store `text_by_language`. Return a warning for each custom text that is unchanged while another changed."""
    new_texts = _filter_custom_texts(text_by_language)
    with study.edit_settings() as settings:
        old_texts = _filter_custom_texts(settings.consent)
        settings.consent = new_texts
    return [
        tr(
            "You changed the consent text, but not its version in {language}. Check that they still say the same.",
            language=tr(_LANGUAGE_NAMES[language_code]),
        )
        for language_code in new_texts
        if new_texts != old_texts and new_texts[language_code] == old_texts.get(language_code)
    ]
