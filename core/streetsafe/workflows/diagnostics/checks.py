"""Diagnostic check and result types."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from streetsafe.errors import InputError


class OptionalComponentMissingError(InputError):
    """An optional component is not installed. Reported as "ABSENT", not as a failure."""


@dataclass(frozen=True)
class DiagnosticResult:
    state: Literal["OK", "ABSENT", "FAILED"]
    detail: str


@dataclass(frozen=True)
class DiagnosticCheck:
    title: str
    probe: Callable[[], str]
    """Returns a detail message on success, and raises on failure."""
    notice: str | None = None
    """Message that must be displayed before the check runs."""

    def run_probe(self) -> DiagnosticResult:
        """Call `probe` and return the result.

        Any exception becomes a result, so that the remaining checks still run.
        """
        try:
            return DiagnosticResult("OK", self.probe())
        except OptionalComponentMissingError as error:
            return DiagnosticResult("ABSENT", str(error))
        except InputError as error:
            return DiagnosticResult("FAILED", str(error))
        except Exception as error:
            return DiagnosticResult("FAILED", f"{type(error).__name__}: {error}")
