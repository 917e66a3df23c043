"""Internationalisation: message translation through the gettext catalogues in `locale/`.

Front ends call `tr`, which translates immediately. Errors, questions and job results hold a `Message`, which is
translated when it is displayed.
"""

import gettext
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, reduce
from numbers import Integral, Real
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}
current_language = ContextVar("language", default="en")
"""The active language code. It is context-local, so each visitor's thread has its own."""


@cache
def _load_catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    # Compiled at run time, so there is no .mo file that could become stale.
    mo_buffer = io.BytesIO()
    with (Path(__file__).parent / "locale" / f"{language}.po").open("rb") as source:
        mofile.write_mo(mo_buffer, pofile.read_po(source))
    return gettext.GNUTranslations(io.BytesIO(mo_buffer.getvalue()))


def translate_message(message: str, language: str) -> str:
    """Return `message` in `language`, falling back to English if it has no translation."""
    return _load_catalogue(language).gettext(message) if message else message


def tr(message: str, /, **values: object) -> str:
    """Translate `message` into the current language and fill its `{placeholders}` from `values`."""
    text = translate_message(message, current_language.get())
    return text.format(**values) if values else text


type MessageParameter = Message | str | int | float | list[MessageParameter] | None
"""A JSON-serialisable placeholder value. None represents NaN and infinity, which JSON cannot."""


@dataclass(frozen=True, init=False)
class Message:
    """An untranslated message id with its placeholder values. `str()` translates it into the current language.

    It takes the arguments of `tr`. A parameter may be a number (its format spec applies), another `Message`, an
    `InputError`, or a list of these, which is joined with the language's list separator. Any other value is stored as
    text and is never translated. Pydantic converts a `Message` to and from JSON.
    """

    id: str
    parameters: dict[str, MessageParameter] = field(hash=False)

    def __init__(self, message_id: str, /, **parameters: object) -> None:
        object.__setattr__(self, "id", message_id)
        object.__setattr__(self, "parameters", {name: _to_parameter(value) for name, value in parameters.items()})

    def __str__(self) -> str:
        return tr(self.id, **{name: _render_parameter(value) for name, value in self.parameters.items()})

    def replace_text(self, old: str, new: str) -> Message:
        """Return a copy with `old` replaced by `new` in each text parameter."""
        parameters = {
            name: value.replace(old, new) if isinstance(value, str) else value
            for name, value in self.parameters.items()
        }
        return Message(self.id, **parameters)


def _to_parameter(value: object) -> MessageParameter:
    if isinstance(value, Exception) and isinstance(message := getattr(value, "message", None), Message):
        return message
    if isinstance(value, Message):
        return value
    if isinstance(value, list | tuple):
        return [_to_parameter(item) for item in value]
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _render_parameter(value: MessageParameter) -> str | float:
    if isinstance(value, list):
        separator = "、" if current_language.get() == "zh" else ", "
        return separator.join(str(_render_parameter(item)) for item in value)
    if isinstance(value, Message):
        return str(value)
    return math.nan if value is None else value


def wrap_text(text: str) -> Message:
    """Return a `Message` that displays `text`, such as a user-defined name, unchanged in every language."""
    return Message("{text}", text=text)


def join_messages(first_sentence: Message, *sentences: Message | None) -> Message:
    """Return one `Message` that consists of the given sentences, skipping None."""
    return reduce(
        lambda first, second: Message("{first} {second}", first=first, second=second),
        filter(None, sentences),
        first_sentence,
    )


def join_sentences(*sentences: Message | str | None) -> str:
    """Join the non-empty `sentences` as text: with spaces, or with no separator in Chinese."""
    return ("" if current_language.get() == "zh" else " ").join(map(str, filter(None, sentences)))


@contextmanager
def use_language(language: str) -> Iterator[None]:
    """Set the current language to `language` for the duration of the `with` block."""
    token = current_language.set(language)
    try:
        yield
    finally:
        current_language.reset(token)


def gettext_noop(message: str) -> str:
    """Return `message` unchanged, marking it for catalogue extraction so that `tr` can translate it later."""
    return message


def negotiate_language(locale: str | None) -> str:
    """Return the language for a browser's locale or Accept-Language header."""
    return "zh" if (locale or "").lower().startswith("zh") else "en"
