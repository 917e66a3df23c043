"""Loading of a study's audit and night photos, and the planner's corrections of street types and audit results."""

from collections.abc import Collection
from datetime import date

import pandas as pd

from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message
from streetsafe.planning.audit import build_audit, find_good_items, get_audit_items
from streetsafe.planning.problem_types import AUDIT_ITEMS
from streetsafe.planning.problems import ProblemProposals, propose_problems
from streetsafe.planning.street_types import parse_street_type
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points
from streetsafe.spatial.stretch_geometry import MAX_SNAP_DISTANCE_METRES
from streetsafe.storage import annotations, photos, registry
from streetsafe.storage.database import Study
from streetsafe.workflows.planning.problem_edits import update_problems
from streetsafe.workflows.planning.problem_list import build_problem_list, get_problem_types


def _select_night_photos(study: Study, results: StudyResults) -> pd.DataFrame:
    """Return the located night photos of `study` and of its night study, with the `study` that stores each."""
    if study.settings.after_dark:
        return results.mappable_photos.dropna(subset="file").assign(study=study)
    tables = [results.photos[results.photos["problem"] == RejectionReason.NIGHT].assign(study=study)]
    name = study.settings.night_study
    if name and registry.get_study_directory(name) in registry.list_studies():
        night_study = registry.open_study(name)
        tables.append(photos.read_photo_table(night_study).query("problem.isna()").assign(study=night_study))
    return pd.concat(tables).dropna(subset=["lat", "file"]).drop_duplicates("digest")


def find_night_photos(study: Study, results: StudyResults, stretches: StretchScores) -> pd.DataFrame:
    """Return `study`, `photo` (its id there), `file`, `name`, `taken` and `stretch` of each night photo."""
    night_photos = _select_night_photos(study, results)
    stretch_lines = lines.project_to_mercator(stretches.table["shape"].to_numpy())
    points = lines.project_to_mercator(create_points(night_photos))
    nearest_indices = lines.find_nearest(points, stretch_lines, MAX_SNAP_DISTANCE_METRES)
    located = night_photos.loc[nearest_indices >= 0, ["study", "file", "name", "taken"]].reset_index(names="photo")
    return located.assign(stretch=stretches.table.index[nearest_indices[nearest_indices >= 0]])


def load_audit(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    problems: pd.DataFrame | None = None,
    good_items: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return one row per stretch, by rank: its street type and score, the columns of `build_audit`, `night_photos`.

    Pass `problems` (from `build_problem_list`) or `good_items` (from `find_good_items`) to avoid recomputing them.
    """
    problems = build_problem_list(study, results, stretches) if problems is None else problems
    good_items = find_good_items(results, stretches) if good_items is None else good_items
    items = build_audit(
        stretches.table, good_items, problems, get_problem_types(study), annotations.read_annotations(study)
    )
    night_counts = find_night_photos(study, results, stretches)["stretch"].value_counts()
    ranked = stretches.table.sort_values("rank", kind="stable")
    table = ranked[["street_type", "street_type_source", "score"]].join(items)
    return table.assign(night_photos=night_counts.reindex(table.index, fill_value=0)).reset_index(names="stretch")


def _get_stretch_shapes(stretches: StretchScores, stretch_ids: Collection[int]) -> pd.Series:
    current_ids = [stretches.successor_ids.get(stretch, stretch) for stretch in stretch_ids]
    for stretch in set(current_ids).difference(stretches.table.index):
        raise InputError(Message("This study has no stretch {stretch}.", stretch=stretch))
    return stretches.table.loc[current_ids, "shape"]


def set_street_type(study: Study, stretches: StretchScores, stretch_ids: Collection[int], street_type: str) -> None:
    """Correct the street type, given as a name or title, of `stretch_ids`. An empty string removes the correction."""
    value = parse_street_type(street_type) if street_type else ""
    shapes = _get_stretch_shapes(stretches, stretch_ids)
    annotations.store_annotations(study, annotations.STREET_TYPE_FIELD, value, shapes)


def set_item_good(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    stretch_ids: Collection[int],
    item: str,
    *,
    is_good: bool = True,
    proposals: ProblemProposals | None = None,
) -> None:
    """Mark the audit `item` as good on `stretch_ids` and dismiss its unchecked problems there, or remove the mark."""
    require_one_of(item, AUDIT_ITEMS)
    shapes = _get_stretch_shapes(stretches, stretch_ids)
    if is_good:
        proposals = proposals or propose_problems(results, stretches, date.today())
        problems = build_problem_list(study, results, stretches, proposals)
        is_contradicted = (
            problems["stretch"].isin(shapes.index)
            & problems["decision"].isin(["open", "example_confirmed"])
            & (get_audit_items(problems["condition"], get_problem_types(study)) == item)
        )
        keys = problems.loc[is_contradicted, "problem"].tolist()
        update_problems(study, results, stretches, keys, {"decision": "dismissed"}, proposals)
    annotations.store_annotations(study, item, "good" if is_good else "", shapes)
