"""Loads the inputs of a programme, and stores its budget, options and saved variants."""

from datetime import date

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.planning import priority
from streetsafe.planning.programme import Programme, ProgrammeCandidates, build_candidates
from streetsafe.planning.programme_options import ProgrammeOptions, SavedProgramme, validate_options
from streetsafe.planning.street_network import StreetNetwork, build_street_network
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import layers, votes, walks
from streetsafe.storage.database import Study
from streetsafe.survey import groups, ratings
from streetsafe.workflows.planning.budget import validate_budget
from streetsafe.workflows.planning.problem_list import build_problem_list, get_problem_types
from streetsafe.workflows.planning.rules import get_rules

MAX_SAVED_PROGRAMMES = 3
_VOTER_GROUPS = {"women": "gender=female", "older": "age=60+"}


def _select_group_votes(study: Study, need_source: str) -> pd.DataFrame:
    valid_votes = ratings.select_valid_votes(votes.read_vote_table(study))
    return groups.filter_group_votes(valid_votes, _VOTER_GROUPS[need_source])


def _compute_photo_ratings(study: Study, need_source: str) -> pd.Series:
    """Return the voter group's rating by photo id, for the photos that have enough comparable votes."""
    if need_source not in _VOTER_GROUPS:
        return pd.Series(dtype=float)
    try:
        group_votes = _select_group_votes(study, need_source)
    except InputError:
        # Voters were erased or excluded after the option was set. The programme's notes report the missing ratings.
        return pd.Series(dtype=float)
    return ratings.compute_reliable_ratings(group_votes, study.settings.rating_method)


def load_stretch_factors(study: Study, stretches: StretchScores, options: ProgrammeOptions) -> pd.DataFrame:
    """Return `priority.compute_stretch_factors` for the study's layers, walks and votes."""
    return priority.compute_stretch_factors(
        stretches,
        {name: layers.read_layer(study, name) for name in layers.POINT_LAYERS},
        options.catchments,
        walks.read_walk_table(study).query("weighted")["shape"],
        _compute_photo_ratings(study, options.need_source),
    )


def load_candidates(
    study: Study,
    problems: pd.DataFrame,
    stretch_factors: pd.DataFrame,
    network: StreetNetwork,
    options: ProgrammeOptions,
) -> ProgrammeCandidates:
    """Return `build_candidates` for the study's problem types and rules."""
    return build_candidates(problems, get_problem_types(study), get_rules(study), stretch_factors, network, options)


def select_programme(study: Study, candidates: ProgrammeCandidates, budget: float | None = None) -> Programme:
    """Return the programme that `budget`, by default the study's budget, buys from `candidates`."""
    settings = study.settings
    budget = validate_budget(settings.budget if budget is None else budget)
    return candidates.select_programme(budget, settings.currency, date.today().year)


def build_programme(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    budget: float | None = None,
    *,
    problems: pd.DataFrame | None = None,
) -> Programme:
    """Return the programme for `budget` and the study's options. Pass `problems` to avoid rebuilding the list."""
    options = study.settings.programme_options
    problems = build_problem_list(study, results, stretches) if problems is None else problems
    stretch_factors = load_stretch_factors(study, stretches, options)
    candidates = load_candidates(study, problems, stretch_factors, build_street_network(stretches.table), options)
    return select_programme(study, candidates, budget)


def set_budget(study: Study, budget: float) -> None:
    with study.edit_settings() as settings:
        settings.budget = validate_budget(budget)


def set_programme_options(study: Study, options: ProgrammeOptions) -> None:
    """Validate and store `options`. Raise `InputError` if a newly selected voter group is too small."""
    validate_options(options)
    if options.need_source not in ("model", study.settings.programme_options.need_source):
        _select_group_votes(study, options.need_source)
    with study.edit_settings() as settings:
        settings.programme_options = options


def save_programme(study: Study, name: str) -> None:
    """Save the study's current budget and options as `name`, which must be new."""
    name = name.strip()
    with study.edit_settings() as settings:
        if not name or name in settings.saved_programmes:
            raise InputError(Message("Give the option a name that no other saved option has."))
        if len(settings.saved_programmes) >= MAX_SAVED_PROGRAMMES:
            raise InputError(
                Message("At most {count} options can be saved. Remove one first.", count=MAX_SAVED_PROGRAMMES)
            )
        settings.saved_programmes[name] = SavedProgramme(settings.budget, settings.programme_options)


def restore_programme(study: Study, saved: SavedProgramme) -> None:
    """Make the budget and options of `saved` the study's current ones."""
    with study.edit_settings() as settings:
        settings.budget = saved.budget
        settings.programme_options = saved.options


def delete_saved_programme(study: Study, name: str) -> None:
    with study.edit_settings() as settings:
        settings.saved_programmes.pop(name, None)
