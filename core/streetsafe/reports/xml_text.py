"""Sanitisation of text for XML."""

import re

_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def sanitise_xml_text(text: str) -> str:
    """Return text with a space for each character that XML forbids, such as a control character."""
    return _INVALID_XML_CHARACTERS.sub(" ", text)
