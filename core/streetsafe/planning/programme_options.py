"""The planner's settings for priorities and packages."""

from dataclasses import dataclass, field

from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message, gettext_noop
from streetsafe.planning.rules import MAX_AMOUNT

DESTINATION_LAYERS = {
    "schools": gettext_noop("Schools"),
    "care_homes": gettext_noop("Care homes"),
    "stops": gettext_noop("Transit stops"),
}
NEED_SOURCES = {
    "model": gettext_noop("The model's scores"),
    "women": gettext_noop("Women's ratings"),
    "older": gettext_noop("Older people's ratings"),
}
MAX_CATCHMENT_METRES = 1200
MAX_YEAR_COUNT = 10


@dataclass(frozen=True)
class Catchment:
    walking_metres: float
    reserved_percent: float = 0
    """The part of the budget that packages in the catchment receive before all others."""


def _create_default_catchments() -> dict[str, Catchment]:
    return {"schools": Catchment(500), "care_homes": Catchment(300), "stops": Catchment(300)}


@dataclass(frozen=True)
class ProgrammeOptions:
    catchments: dict[str, Catchment] = field(default_factory=_create_default_catchments)
    """Keyed by the names in `DESTINATION_LAYERS`."""
    need_source: str = "model"
    """A key of `NEED_SOURCES`."""
    min_package_cost: float = 100_000
    """The minimum cost of a package's works, before fees and contingency."""
    fee_percent: float = 10
    """Design, supervision and management, relative to the works."""
    contingency_percent: float = 8
    """Relative to the sum of works and fees."""
    first_year: int | None = None
    """None selects the current year."""
    year_count: int = 1


@dataclass(frozen=True)
class SavedProgramme:
    """A budget with its options, saved for comparison. Its packages follow the current problems and rules."""

    budget: float
    options: ProgrammeOptions


def _require_in_range(label: Message, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(
            Message(
                "{name}: {value:g} is not a number from {low:.0f} to {high:.0f}.",
                name=label,
                value=value,
                low=low,
                high=high,
            )
        )


def validate_options(options: ProgrammeOptions) -> ProgrammeOptions:
    """Return `options`, or raise `InputError` if a value is out of range."""
    require_one_of(options.need_source, NEED_SOURCES)
    for catchment in options.catchments.values():
        _require_in_range(Message("Walking distance (m)"), catchment.walking_metres, 0, MAX_CATCHMENT_METRES)
        _require_in_range(Message("Reserved share (%)"), catchment.reserved_percent, 0, 100)
    reserved_percent = sum(catchment.reserved_percent for catchment in options.catchments.values())
    if reserved_percent > 100:
        raise InputError(
            Message("The reserved shares add up to {percent:g}%. They cannot exceed 100%.", percent=reserved_percent)
        )
    _require_in_range(Message("Minimum works in a package"), options.min_package_cost, 0, MAX_AMOUNT)
    _require_in_range(Message("Fees (%)"), options.fee_percent, 0, 100)
    _require_in_range(Message("Contingency (%)"), options.contingency_percent, 0, 100)
    _require_in_range(Message("Number of years"), options.year_count, 1, MAX_YEAR_COUNT)
    if options.first_year is not None:
        _require_in_range(Message("First year"), options.first_year, 2000, 2100)
    return options
