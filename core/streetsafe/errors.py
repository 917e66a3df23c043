"""User-facing exceptions, error message formatting and out-of-memory detection."""

import errno
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from streetsafe.i18n import Message, wrap_text
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.study_titles import build_study_title


class InputError(Exception):
    """Invalid input. The message names the input, the value and the remedy.

    `str()` translates `message` into the current language. A plain string is for English-only command line errors.
    """

    def __init__(self, message: Message | str) -> None:
        super().__init__(message)
        self.message = message if isinstance(message, Message) else wrap_text(message)

    def __str__(self) -> str:
        return str(self.message)


class PhotoError(InputError):
    """One photo is rejected. Processing of the rest of its batch continues."""

    def __init__(self, rejection_reason: RejectionReason) -> None:
        super().__init__(Message(rejection_reason.message))
        self.args = (rejection_reason,)  # Unpickling passes `args` to the constructor.
        self.rejection_reason = rejection_reason


class ReadOnlyExampleError(InputError):
    """The operation would modify an example study. Each front end offers to copy the study."""

    def __init__(self, name: str) -> None:
        message = Message(
            "{name} is an example, so its photos and other data cannot be changed. Use a new study, or make your own "
            "copy of the example.",
            name=build_study_title(name),
        )
        super().__init__(message)
        self.args = (name,)
        self.name = name


Answers = Mapping[str, str]
"""The option that the user selected for each `UserQuestion`, keyed by topic."""
NO_ANSWERS: Answers = MappingProxyType({})


@dataclass(frozen=True)
class UserQuestion:
    """A decision that an operation needs from the user before it can continue."""

    topic: str
    text: Message
    options: dict[str, Message]
    """The display label of each option."""
    points: list[list[float]] = field(default_factory=list)
    """[latitude, longitude] pairs to display with the question."""

    def format_choices(self) -> str:
        """Return each option with its label, for front ends in which the user types the option."""
        return "; ".join(f"{option} ({label})" for option, label in self.options.items())


class AnswerRequiredError(InputError):
    """The operation needs an answer to `question` and stored nothing. The front end prompts and retries."""

    def __init__(self, question: UserQuestion) -> None:
        super().__init__(question.text)
        self.question = question


_OUT_OF_MEMORY_PATTERN = re.compile(
    r"out of memory|not enough memory|(can't|cannot|failed to|unable to) allocate|bad[_ ]alloc|can't start new thread"
    r"|failed to map segment|paging file is too small",
    re.IGNORECASE,
)


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether `error` or its cause indicates an out-of-memory condition.

    PyTorch, ONNX Runtime and the dynamic loader report it only in the message of their own exception types.
    """
    if isinstance(error, MemoryError) or (error.__cause__ and is_out_of_memory(error.__cause__)):
        return True
    if isinstance(error, OSError) and error.filename:
        return error.errno == errno.ENOMEM
    return not isinstance(error, InputError) and bool(_OUT_OF_MEMORY_PATTERN.search(str(error)))


def describe_error(error: Exception) -> Message:
    """Return a user-facing message for any exception."""
    if is_out_of_memory(error):
        return Message(
            "The computer ran out of memory. Your saved data has not been lost. Close other programs and try again, "
            "or use fewer photos or a smaller file."
        )
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, OSError):
        cause = error.strerror or error
        path = error.filename or ""
        return Message(
            "A file could not be read or written: {cause}. {path} Check that the disk has room, that the "
            "folder exists and is not read-only, and that no other program has the file open.",
            cause=cause,
            path=path,
        )
    error_type = type(error).__name__
    return Message(
        "An unexpected error occurred ({kind}: {error}). Your saved data has not been lost. Please report this error.",
        kind=error_type,
        error=error,
    )


def format_error(error: Exception) -> str:
    """Return `describe_error` in the current language."""
    return str(describe_error(error))


def require_one_of(value: str, choices: Collection[str]) -> None:
    """Raise `InputError`, listing `choices`, if `value` is not among them."""
    if value not in choices:
        choice_list = ", ".join(filter(None, choices))
        raise InputError(Message('"{value}" is not one of these: {choices}.', value=value, choices=choice_list))
