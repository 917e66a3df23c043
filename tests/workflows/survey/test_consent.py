import pytest

from streetsafe.i18n import translate_message
from streetsafe.workflows.survey import consent

STANDARD_CHINESE = translate_message(consent.DEFAULT_CONSENT_TEXT, "zh")


@pytest.mark.parametrize("chinese_text", [STANDARD_CHINESE, STANDARD_CHINESE + "\r\n", " "])
def test_untranslated_consent_is_shown_in_all_languages(study, chinese_text):
    consent.save_consent_texts(study, {"en": "The university gets a copy.", "zh": chinese_text})
    assert consent.get_voter_consent_texts(study, "en") == {"en": "The university gets a copy."}
    assert consent.get_voter_consent_texts(study, "zh") == {"en": "The university gets a copy.", "zh": STANDARD_CHINESE}
    (warning,) = consent.format_translation_warnings(study)
    assert "not written your consent text in Chinese" in warning


def test_saving_default_consent_is_noop(study):
    assert consent.save_consent_texts(study, consent.get_consent_texts(study)) == []
    assert consent.format_translation_warnings(study) == []
    assert consent.get_voter_consent_texts(study, "zh") == {"zh": STANDARD_CHINESE}


def test_editing_one_translation_warns_about_other(study):
    assert consent.save_consent_texts(study, {"en": "Kept for a year.", "zh": "保存一年。"}) == []
    (warning,) = consent.save_consent_texts(study, {"en": "Kept for a year.", "zh": "保存两年。"})
    assert "not its version in English" in warning
    assert consent.get_voter_consent_texts(study, "zh") == {"zh": "保存两年。"}
