"""Lazily computed, cached input data of the report and the shared map."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd
from PIL import Image

from streetsafe.evaluation.complaint_rate_comparison import ComplaintComparison
from streetsafe.i18n import tr
from streetsafe.photo_features import SegmentationMask
from streetsafe.planning.health_indicators import compute_health_indicators
from streetsafe.planning.problem_states import is_dismissed
from streetsafe.planning.problem_types import ProblemType
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_tables import describe_packages
from streetsafe.planning.rules import MeasureRule
from streetsafe.planning.shortlist import Shortlist
from streetsafe.planning.targets import Target
from streetsafe.planning.walk_profiles import Walk
from streetsafe.plotting.map_viewport import drop_outliers
from streetsafe.reports.photo_age import format_photo_age
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial.spatial_units import build_district_units
from streetsafe.study_titles import format_study_title
from streetsafe.survey.overview import SurveyOverview


@dataclass(frozen=True)
class ReportLoaders:
    """Callables that read a study. Each runs only if a section needs it, and in the language of the document."""

    read_layer: Callable[[Any], pd.DataFrame]
    """Takes the name of a stored layer, such as "roads"."""
    read_mask: Callable[[int], SegmentationMask | None]
    """Takes a photo id."""
    load_blurred_image: Callable[[int, object, int], Image.Image | None]
    """Takes a photo id, its `file` and the maximum short side in pixels."""
    list_levels: Callable[[], list[str]]
    aggregate_scores: Callable[[str], SpatialUnitScores]
    """Takes one of `list_levels()`."""
    build_problem_list: Callable[[], pd.DataFrame]
    build_programme: Callable[[pd.DataFrame], Programme]
    """Takes the problem list."""
    load_audit: Callable[[pd.DataFrame], pd.DataFrame]
    """Takes the problem list."""
    get_problem_types: Callable[[], Mapping[str, ProblemType]]
    get_rules: Callable[[], Sequence[MeasureRule]]
    load_targets: Callable[[Programme], list[Target]]
    load_adopted_packages: Callable[[], pd.DataFrame | None]
    """Returns `describe_adopted_packages` for the latest adopted programme, if there is one."""
    build_shortlist: Callable[[int], Shortlist]
    """Takes the maximum row count."""
    load_walks: Callable[[], list[Walk]]
    compare_complaints: Callable[[], ComplaintComparison | None]
    """Returns None if the study has no complaint records."""
    compute_survey_overview: Callable[[], SurveyOverview]
    build_scenario_table: Callable[[], pd.DataFrame]
    format_model_title: Callable[[], str]
    format_model_card: Callable[[], dict[str, str]]
    format_example_note: Callable[[], str]


@dataclass(frozen=True)
class ReportData:
    study_name: str
    is_night_study: bool
    roads_attribution: str | None
    """The untranslated source of the roads."""
    results: StudyResults
    stretches: StretchScores
    loaders: ReportLoaders
    texts: Mapping[str, str]
    """The planner's texts, keyed by the names in `COVER_FIELDS` and `SECTION_TITLES`."""
    edition: str
    """A key of `EDITIONS`."""

    @property
    def title(self) -> str:
        name = format_study_title(self.study_name)
        return self.texts.get("title") or tr("How safe the streets feel: {study}", study=name)

    @property
    def photo_age_text(self) -> str:
        return format_photo_age(self.results.reliable_photos["taken"], date.today())

    @cached_property
    def scored_stretches(self) -> pd.DataFrame:
        """The rows of `stretches.table` that have a score, the least safe first."""
        return self.stretches.table.dropna(subset="score").sort_values("rank")

    @cached_property
    def main_area_stretches(self) -> pd.DataFrame:
        """The rows of `scored_stretches` that determine map bounds: all but those of spatial outliers."""
        if self.scored_stretches.empty:
            return self.scored_stretches
        inliers = drop_outliers(self.results.reliable_photos.loc[self.stretches.unit_by_photo.index, ["lon", "lat"]])
        return self.scored_stretches[self.scored_stretches.index.isin(self.stretches.unit_by_photo[inliers.index])]

    @cached_property
    def roads(self) -> pd.DataFrame:
        return self.loaders.read_layer("roads")

    @cached_property
    def districts(self) -> pd.DataFrame:
        return self.loaders.read_layer("districts")

    @cached_property
    def district_by_stretch(self) -> pd.Series:
        """The row of `districts` that contains the middle of each stretch, or `NO_DISTRICT`."""
        table = self.stretches.table
        return pd.Series(build_district_units(table, self.districts).unit_indices, table.index)

    @cached_property
    def roads_credit(self) -> str:
        return tr(self.roads_attribution) if self.roads_attribution else ""

    @cached_property
    def _problem_list(self) -> pd.DataFrame:
        return self.loaders.build_problem_list()

    @cached_property
    def problems(self) -> pd.DataFrame:
        """The problems that are not dismissed.

        In the public edition `note` and `owner` are dropped here, so that no output can contain them.
        """
        undismissed = self._problem_list[~is_dismissed(self._problem_list)]
        return undismissed if self.edition == "internal" else undismissed.drop(columns=["note", "owner"])

    @cached_property
    def programme(self) -> Programme:
        return self.loaders.build_programme(self._problem_list)

    @cached_property
    def funded_packages(self) -> pd.DataFrame:
        """The result of `describe_packages` for the funded packages."""
        return describe_packages(self.programme, self.stretches, self.programme.funded_packages)

    @cached_property
    def audit(self) -> pd.DataFrame:
        return self.loaders.load_audit(self._problem_list)

    @cached_property
    def health_indicators(self) -> pd.DataFrame:
        return compute_health_indicators(
            self.stretches.table, self.district_by_stretch, self.audit, self.problems, self.loaders.get_problem_types()
        )
