"""The planner's edits of problems: decisions and tracking fields, added problems, and custom problem types."""

import math
import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd
import shapely

from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message
from streetsafe.planning import problem_changes
from streetsafe.planning.problem_changes import ProblemChanges
from streetsafe.planning.problem_states import RECORD_DEFAULTS
from streetsafe.planning.problem_types import (
    AUDIT_ITEMS,
    DESCRIPTIVE_CONDITIONS,
    find_condition,
    parse_condition,
)
from streetsafe.planning.problems import ProblemProposals, group_observations, merge_problems, propose_problems
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial import lines
from streetsafe.storage import problem_records
from streetsafe.storage.database import Study
from streetsafe.tabular.headers import normalise_header
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.workflows.planning.problem_list import get_problem_types
from streetsafe.workflows.planning.rules import resolve_measure_choice

ProblemKey = str | tuple[int, str]
"""The `problem` column of the list, or a (stretch id, condition) pair."""
DEFAULT_POINT_METRES = 20
MAX_STREET_DISTANCE_METRES = 300
MAX_TITLE_LENGTH = 60


def get_last_photo_id(results: StudyResults) -> int:
    """Return the highest id of a photo in `results`. Ids ascend, so any later import has higher ones."""
    return int(results.photos.index[results.photos["digest"].notna()].to_numpy().max(initial=0))


def _select_problems(
    problems: pd.DataFrame, keys: Collection[ProblemKey], proposals: ProblemProposals, stretches: StretchScores
) -> pd.DataFrame:
    """Return the rows of `problems`, indexed by key, that `keys` denote. Raise `InputError` for an unknown key."""
    pairs = {(stretches.successor_ids.get(key[0], key[0]), key[1]) for key in keys if isinstance(key, tuple)}
    problem_keys = [key for key in keys if isinstance(key, str)]
    if not set(problem_keys) <= set(problems.index):
        raise InputError(Message("This problem is no longer on the list, so nothing was changed."))
    selected = problem_changes.select_stretch_problems(problems, pairs)
    for stretch, condition in pairs.difference(zip(selected["stretch"], selected["condition"], strict=True)):
        # The model sees more than it proposes, and the planner can decide on that too.
        observations = proposals.observations.query("stretch == @stretch and condition == @condition")
        recorded_photos = problems.loc[problems["condition"] == condition, "photos"].explode()
        unlisted = group_observations(observations[~observations["photo"].isin(recorded_photos)], stretches)
        extending = problems[problems["other_stretches"].explode().eq(stretch).groupby(level=0, sort=False).any()]
        matches = pd.concat([unlisted, extending[extending["condition"] == condition]])
        if matches.empty:
            raise InputError(
                Message(
                    'The problem list has no problem "{condition}" on stretch {stretch}.',
                    condition=condition,
                    stretch=stretch,
                )
            )
        selected = pd.concat([selected, matches])
    selected = pd.concat([selected, problems.loc[problem_keys]])
    return selected[~selected.index.duplicated()]


def update_problems(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    keys: Collection[ProblemKey],
    changes: ProblemChanges,
    proposals: ProblemProposals | None = None,
) -> None:
    """Apply `changes` to the problems in `keys`. Pass `proposals` to avoid recomputing them."""
    validated = problem_changes.validate_changes(changes)
    proposals = proposals or propose_problems(results, stretches, date.today())

    def apply_changes(records: pd.DataFrame) -> pd.DataFrame:
        problems = merge_problems(proposals, records, results, stretches).set_index("problem")
        selected = _select_problems(problems, keys, proposals, stretches)
        changes_by_key = dict.fromkeys(selected.index, validated)
        return problem_changes.build_changed_records(selected, records, changes_by_key, get_last_photo_id(results))

    if keys:
        problem_records.update_problem_records(study, apply_changes)


def apply_decision(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    key: tuple[int, str],
    changes: Mapping[str, str | None],
) -> None:
    """Update the problem at a (stretch, condition) `key`.

    Condition and measure may be titles. None values in `changes` are ignored.
    """
    stretch, condition = key[0], parse_condition(key[1], get_problem_types(study))
    updates = {field: value for field, value in changes.items() if value is not None}
    if not updates:
        raise InputError(Message("Nothing was changed. Give a decision, a note or another field to change."))
    update_problems(
        study, results, stretches, [(stretch, condition)], resolve_measure_choice(study, condition, updates)
    )


def define_problem_type(study: Study, title: str, item: str) -> str:
    """Add the custom problem type `title` under the audit `item`, or move it there. Return its name."""
    require_one_of(item, AUDIT_ITEMS)
    title = " ".join(title.replace("\0", "").split())
    if not normalise_header(title) or len(title) > MAX_TITLE_LENGTH:
        raise InputError(Message("Give the problem type a name of 1 to {limit} characters.", limit=MAX_TITLE_LENGTH))
    with study.edit_settings() as settings:
        name = find_condition(title, get_problem_types(study)) or title
        if name not in settings.problem_types and (find_condition(title) or title in CONDITIONS):
            raise InputError(Message('Streetsafe already uses the name "{title}". Choose another.', title=title))
        settings.problem_types[name] = item
    return name


def _build_shape(vertices: Sequence[tuple[float, float]], stretches: StretchScores) -> shapely.Geometry:
    """Return the point or line through the (lat, lon) `vertices`, each of which must be near a stretch."""
    stretch_lines = lines.project_to_mercator(stretches.table["shape"].to_numpy())
    for lat, lon in vertices:
        is_valid = abs(lat) <= 90 and abs(lon) <= 180
        point = lines.project_to_mercator(shapely.points([[lon, lat] if is_valid else [0, 0]]))
        if not is_valid or lines.find_nearest(point, stretch_lines, MAX_STREET_DISTANCE_METRES)[0] < 0:
            raise InputError(
                Message(
                    "Latitude {lat}, longitude {lon} is not within {limit} m of a street of this study. Check that "
                    "they are in WGS 84 and are not swapped.",
                    lat=lat,
                    lon=lon,
                    limit=MAX_STREET_DISTANCE_METRES,
                )
            )
    coordinates = [(lon, lat) for lat, lon in vertices]
    return shapely.Point(coordinates[0]) if len(set(coordinates)) == 1 else shapely.LineString(coordinates)


def add_problem(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    condition: str,
    vertices: Sequence[tuple[float, float]],
    changes: ProblemChanges,
) -> str:
    """Store a confirmed problem at one (lat, lon) vertex or along several, and return its key.

    `condition` is a type's name or title. `changes` override the defaults, such as `metres`; None values are ignored.
    """
    problem_types = get_problem_types(study)
    condition = parse_condition(condition, problem_types)
    if condition in DESCRIPTIVE_CONDITIONS:
        raise InputError(
            Message(
                '"{title}" describes a street and is not a problem. Change the street type instead.',
                title=Message(CONDITIONS[condition].title),
            )
        )
    shape = _build_shape(vertices, stretches)
    drawn_metres = lines.compute_lengths_metres(lines.project_to_mercator(np.array([shape])))[0]
    defaults = {"decision": "confirmed", "metres": drawn_metres or DEFAULT_POINT_METRES, "quantity": math.nan}
    given = {field: value for field, value in changes.items() if value is not None}
    fields = problem_changes.validate_changes(defaults | {"severity": problem_types[condition].severity} | given)
    origin = {"condition": condition, "source": "planner", "shape": shape, "last_photo": get_last_photo_id(results)}
    record = RECORD_DEFAULTS | fields | origin | {"photos": fields["judged_photos"]}
    key = f"planner-{secrets.token_hex(5)}"
    problem_records.update_problem_records(study, lambda _: pd.DataFrame([record], [key]))
    return key


def add_photo_problem(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    condition: str,
    photo_id: int,
    changes: ProblemChanges,
) -> str:
    """Like `add_problem`, at the location of the photo `photo_id`, which becomes the problem's evidence."""
    photo = results.photos.loc[photo_id]
    if pd.isna(photo["lat"]):
        raise InputError(Message("{name} has no position, so a problem cannot be added on it.", name=photo["name"]))
    photo_changes = {**changes, "judged_photos": [int(photo_id)]}
    return add_problem(study, results, stretches, condition, [(photo["lat"], photo["lon"])], photo_changes)
