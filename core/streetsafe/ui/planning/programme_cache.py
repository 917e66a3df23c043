"""Process-wide cache of the stages of a programme. A new budget repeats only the optimiser."""

import pandas as pd
import streamlit as st

from streetsafe.planning.programme import Programme, ProgrammeCandidates
from streetsafe.planning.programme_options import ProgrammeOptions, SavedProgramme
from streetsafe.planning.street_network import StreetNetwork, build_street_network
from streetsafe.ui import session
from streetsafe.ui.planning import planning_cache
from streetsafe.workflows.planning import programme
from streetsafe.workflows.studies import Study

_MAX_VARIANTS = 2 * (programme.MAX_SAVED_PROGRAMMES + 1)


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_network(_study: Study, version: object) -> StreetNetwork:
    return build_street_network(session.get_stretches(_study).table)


@st.cache_resource(max_entries=_MAX_VARIANTS, show_spinner=False)
def _load_stretch_factors(_study: Study, _options: ProgrammeOptions, version: object) -> pd.DataFrame:
    return programme.load_stretch_factors(_study, session.get_stretches(_study), _options)


@st.cache_resource(max_entries=_MAX_VARIANTS, show_spinner=False)
def _load_candidates(
    _study: Study, _options: ProgrammeOptions, factors_version: object, version: object
) -> ProgrammeCandidates:
    stretch_factors = _load_stretch_factors(_study, _options, factors_version)
    network = _load_network(_study, session.get_scores_version(_study))
    return programme.load_candidates(_study, planning_cache.get_problems(_study), stretch_factors, network, _options)


def get_programme(study: Study, saved: SavedProgramme | None = None) -> Programme:
    """Return the programme for the budget and options of `saved`, by default the study's current ones."""
    settings = study.settings
    variant = saved or SavedProgramme(settings.budget, settings.programme_options)
    options = variant.options
    votes_version = None if options.need_source == "model" else (study.get_revisions("labels"), settings.rating_method)
    distances = [catchment.walking_metres for catchment in options.catchments.values()]
    factors_version = (
        session.get_scores_version(study),
        study.get_revisions("walks"),
        distances,
        options.need_source,
        votes_version,
    )
    version = session.get_problems_version(study), repr((options, settings.rules, settings.problem_types))
    return programme.select_programme(study, _load_candidates(study, options, factors_version, version), variant.budget)
