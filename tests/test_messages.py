"""`Message`: late translation, nesting and JSON round trips."""

import json
import pickle

import numpy as np
import pytest
from pydantic import TypeAdapter
from pydantic_core import to_json

from streetsafe.errors import InputError, PhotoError, ReadOnlyExampleError, describe_error
from streetsafe.i18n import Message, join_messages, use_language, wrap_text
from streetsafe.rejection_reasons import RejectionReason


def round_trip(message):
    return TypeAdapter(Message).validate_python(json.loads(to_json(message)))


@pytest.mark.parametrize(
    ("message", "english", "chinese"),
    [
        (Message("{a:,} {b:.1f} {c:.0%}", a=np.int64(1234), b=np.float32(2), c=0.5), "1,234 2.0 50%", "1,234 2.0 50%"),
        (Message("{value:.2f} {name}", value=np.nan, name="007"), "nan 007", "nan 007"),
        (Message("{items}", items=[Message("Cancel"), "Cancel"]), "Cancel, Cancel", "取消、Cancel"),
        (Message("{error}", error=InputError(Message("Cancel"))), "Cancel", "取消"),
        (join_messages(Message("Cancel"), None, Message("Cancel")), "Cancel Cancel", "取消取消"),
        (wrap_text("{Cancel}"), "{Cancel}", "{Cancel}"),
    ],
)
def test_message_is_translated_after_json_round_trip(message, english, chinese):
    restored_message = round_trip(message)
    assert {restored_message} == {message}
    assert str(restored_message) == english
    with use_language("zh"):
        assert str(restored_message) == chinese


@pytest.mark.parametrize(
    "error", [InputError(Message("Cancel")), PhotoError(RejectionReason.NIGHT), ReadOnlyExampleError("Wuhan")]
)
def test_error_is_translated_when_displayed(error):
    restored_error = pickle.loads(pickle.dumps(error))
    assert str(restored_error).isascii()
    with use_language("zh"):
        assert not str(restored_error).isascii()
        assert str(round_trip(describe_error(error))) == str(restored_error)
