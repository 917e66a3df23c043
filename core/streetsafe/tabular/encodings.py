"""Text encoding detection and decoding of users' files. An ambiguous encoding raises `EncodingError`."""

import codecs
import re

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, join_messages

ENCODING_LABELS = {
    "gb18030": gettext_noop("Chinese (GBK)"),
    "big5hkscs": gettext_noop("Traditional Chinese (Big5)"),
    "cp1252": gettext_noop("Western European (Windows-1252)"),
    "cp850": gettext_noop("Western European zip file (DOS 850)"),
    "utf-8": "Unicode (UTF-8)",
    "cp932": gettext_noop("Japanese (Shift JIS)"),
    "cp949": gettext_noop("Korean (EUC-KR)"),
    "cp1251": gettext_noop("Cyrillic (Windows-1251)"),
    "cp1250": gettext_noop("Central European (Windows-1250)"),
}
"""Display labels of the encodings that the UI offers, keyed by Python codec name."""
_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16")
FILE_ENCODINGS = (*_UNICODE_ENCODINGS, "gb18030", "big5hkscs", "cp1252")
ZIP_NAME_ENCODINGS = (*FILE_ENCODINGS, "cp850")
"""`FILE_ENCODINGS` and `ZIP_NAME_ENCODINGS` are the encodings that are detected automatically."""
_CONFUSABLE_ENCODINGS = ("cp932", "cp949", "cp1251")
"""A file whose best match is one of these is rejected. Otherwise it would be misdetected as Chinese."""
MIN_LIKELIHOOD_RATIO = 3
"""Minimum likelihood ratio of the best encoding to the next. At 2, one Chinese character can be misdecoded."""

_NON_ASCII_WORD_PATTERN = re.compile(rb"(?<![@-~])[@-~]*+[\x80-\xff](?:[@-~\x80-\xff]|[0-9][\x80-\xff][0-9])*")
_VALID_GBK_AND_UTF8_PATTERN = re.compile(rb"(?:[\x00-\x7f]|[\xc2-\xdf][\xa1-\xbf])*+")
_GBK_MOJIBAKE_PATTERN = re.compile("[¥·\u0180-\u07ff]")
"""Matches short GBK text decoded as valid UTF-8 (图片 becomes ͼƬ), which chardet always reports as UTF-8."""
_YUAN_SIGN_PATTERN = re.compile(rb'\xc2\xa5(?<![^\s",;]..)(?= ?[0-9][0-9.]*+(?![^\s",;]))')
"""Matches the UTF-8 currency sign in a cell such as ¥1,200. It is no evidence for GBK, where it decodes as 楼."""


class EncodingError(InputError):
    """The encoding is ambiguous or differs from the declared one. Each front end adds how to declare it."""


def _resolve_codec_name(encoding: str) -> str:
    """Return the canonical codec name for `encoding`, or raise `InputError` if it is unknown."""
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError) as error:
        raise InputError(
            Message(
                '"{encoding}" is not a known text encoding. Use a name such as gbk, big5 or cp1252.', encoding=encoding
            )
        ) from error
    return codecs.lookup(encoding).name


def _create_ambiguity_error(name: str, sample: bytes, encodings: list[str]) -> EncodingError:
    message = Message("The text encoding of {name} is not clear, so names in it could be misread.", name=name)
    for encoding in encodings[:2]:
        text = sample.decode(encoding, "replace").strip()[:20]
        message = join_messages(
            message,
            Message('In {encoding}, it contains "{text}".', encoding=Message(ENCODING_LABELS[encoding]), text=text),
        )
    return EncodingError(message)


def detect_encoding(
    content: bytes,
    name: str,
    declared_encoding: str | None = None,
    candidate_encodings: tuple[str, ...] = FILE_ENCODINGS,
) -> str:
    """Return the encoding of `content`: `declared_encoding`, or else the likeliest of `candidate_encodings`.

    Content that can only be Unicode overrides `declared_encoding`, because one declaration covers all files of an
    import. Raises `EncodingError`, naming the file `name`, if the encoding is ambiguous.
    """
    declared_encoding = _resolve_codec_name(declared_encoding) if declared_encoding else None
    if content.isascii():
        return declared_encoding or "utf-8"
    import chardet

    # Only non-ASCII words distinguish encodings. A table's numbers would dominate chardet's statistics.
    non_ascii_words = dict.fromkeys(
        match[0] for match in _NON_ASCII_WORD_PATTERN.finditer(_YUAN_SIGN_PATTERN.sub(b"", content))
    )
    if not non_ascii_words:
        return declared_encoding or "utf-8"
    sample = b" ".join(non_ascii_words).ljust(
        2
    )  # chardet needs two bytes, and a table may have nothing but a degree sign.
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=candidate_encodings + _CONFUSABLE_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    likelihoods = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    best_encoding = next(iter(likelihoods), "")
    could_be_gbk = best_encoding == "utf-8" and _VALID_GBK_AND_UTF8_PATTERN.fullmatch(sample)
    if best_encoding in _UNICODE_ENCODINGS and not could_be_gbk:
        return best_encoding
    if declared_encoding:
        return declared_encoding
    if could_be_gbk and _GBK_MOJIBAKE_PATTERN.search(sample.decode()):
        raise _create_ambiguity_error(name, sample, ["gb18030", "utf-8"])
    plausible_encodings = [
        candidate
        for candidate in likelihoods
        if candidate in candidate_encodings
        and MIN_LIKELIHOOD_RATIO * likelihoods[candidate] > likelihoods[best_encoding]
    ]
    if plausible_encodings != [best_encoding]:
        raise _create_ambiguity_error(
            name,
            sample,
            list(dict.fromkeys([best_encoding, *plausible_encodings])) if best_encoding in ENCODING_LABELS else [],
        )
    return best_encoding


def create_decode_error(name: str) -> EncodingError:
    """Return the error for a file `name` whose bytes are invalid in its encoding."""
    return EncodingError(
        Message(
            "Part of {name} cannot be read as text. The file has another text encoding, or it is damaged.", name=name
        )
    )


def decode_text(content: bytes, name: str, declared_encoding: str | None = None) -> str:
    """Decode `content` of the file `name` and strip any byte-order mark, or raise `EncodingError`."""
    try:
        return content.decode(detect_encoding(content, name, declared_encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise create_decode_error(name) from error
