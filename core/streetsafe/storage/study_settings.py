"""Schema of the per-study settings: all persistent state other than photos, votes, layers and models."""

from dataclasses import dataclass, field
from typing import Literal

from streetsafe.evaluation.result_tables import EvaluationResult
from streetsafe.planning.programme_options import ProgrammeOptions, SavedProgramme
from streetsafe.planning.rules import MeasureRule
from streetsafe.settings import DEFAULT_SURVEY_PORT

ExampleName = Literal["guanggu", "wuhan", "place-pulse", "dujiangyan"]


@dataclass(frozen=True)
class LegacyScenario:
    """A what-if scenario saved by release 0.5.0."""

    where: str
    photos: list[int]
    amounts: dict[str, float]
    """Percentages, keyed by the name of the change."""


@dataclass(frozen=True)
class ExpertRule:
    """Assigns `reward`, in log-odds, to a photo above `threshold`, and `-reward` to a photo below it."""

    threshold: float
    reward: float


@dataclass(slots=True)
class StudySettings:
    """Each field is one row of the `settings` table, as JSON. A new field needs a default, and no migration."""

    name: str = ""
    example: ExampleName | None = None
    """The bundled study from which this study was created, if any."""

    after_dark: bool = False
    """Whether this is a night study, which rejects daytime photos and requires a night model."""
    night_study: str | None = None
    """The name of the study that this study's night photos were copied to."""

    spacing: float = 100
    """The distance in metres between candidate sample points."""
    roads_credit: str | None = None
    """The attribution, set when the roads come from OpenStreetMap."""

    segmenter: str | None = None
    """The hub name or directory of the user's SegFormer. None selects the bundled one."""
    adopted: list[str] = field(default_factory=list)
    """The keys of the models that the study has activated, in order. The last is active."""
    raters: str | None = None
    """The source of the labels, if it is not the study's own voters and planners."""
    expert: dict[str, ExpertRule] = field(default_factory=dict)
    """Keyed by variable name. A variable without an entry uses its default rule."""
    evaluation: EvaluationResult | None = None
    scenarios: dict[str, LegacyScenario] = field(default_factory=dict)

    problem_types: dict[str, str] = field(default_factory=dict)
    """The audit item of each custom problem type, keyed by its title."""

    rules: list[MeasureRule] | None = None
    """None selects the bundled rules."""
    currency: str = "¥"
    budget: float = 1_000_000
    programme_options: ProgrammeOptions = field(default_factory=ProgrammeOptions)
    saved_programmes: dict[str, SavedProgramme] = field(default_factory=dict)

    report_texts: dict[str, str] = field(default_factory=dict)
    """The planner's texts, keyed by the name of a cover field or a report section."""

    survey_photos: int = 522
    """The survey's sample size, as in the paper. Each photo needs about a dozen votes, so large studies are sampled."""
    survey_port: int = DEFAULT_SURVEY_PORT
    """The port on which the survey last ran. It is part of the address in a printed QR code."""
    adaptive: bool = True
    """Whether the survey pairs photos of similar rating, rather than at random."""
    consent: dict[str, str] = field(default_factory=dict)
    """The organiser's custom consent texts, keyed by language code."""
    rating_method: str = "trueskill"
