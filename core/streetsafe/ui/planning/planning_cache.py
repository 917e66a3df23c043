"""Process-wide cache of a study's current problem list and audit."""

from collections.abc import Collection
from datetime import date

import pandas as pd
import streamlit as st

from streetsafe.planning.audit import find_good_items
from streetsafe.planning.problem_changes import ProblemChanges
from streetsafe.planning.problems import ProblemProposals, propose_problems
from streetsafe.ui import session
from streetsafe.workflows.planning import audit, problem_edits, problem_list
from streetsafe.workflows.planning.problem_edits import ProblemKey
from streetsafe.workflows.studies import Study


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_proposals(_study: Study, version: object, today: date) -> ProblemProposals:
    return propose_problems(session.get_results(_study), session.get_stretches(_study), today)


def get_proposals(study: Study) -> ProblemProposals:
    """Return the problems that the model and the road data propose."""
    return _load_proposals(study, session.get_scores_version(study), date.today())


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_problems(_study: Study, version: object) -> pd.DataFrame:
    results, stretches = session.get_results(_study), session.get_stretches(_study)
    return problem_list.build_problem_list(_study, results, stretches, get_proposals(_study))


def get_problems(study: Study) -> pd.DataFrame:
    """Return the study's problem list."""
    return _load_problems(study, session.get_problems_version(study))


def update_problems(study: Study, keys: Collection[ProblemKey], changes: ProblemChanges) -> None:
    """Store `changes` for each problem in `keys`."""
    results, stretches = session.get_results(study), session.get_stretches(study)
    problem_edits.update_problems(study, results, stretches, keys, changes, get_proposals(study))


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_good_items(_study: Study, version: object) -> pd.DataFrame:
    return find_good_items(session.get_results(_study), session.get_stretches(_study))


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_audit(_study: Study, version: object, settings_revision: object) -> pd.DataFrame:
    results, stretches = session.get_results(_study), session.get_stretches(_study)
    good_items = _load_good_items(_study, session.get_scores_version(_study))
    return audit.load_audit(_study, results, stretches, get_problems(_study), good_items)


def get_audit(study: Study) -> pd.DataFrame:
    """Return the audit of the study's stretches."""
    return _load_audit(study, session.get_problems_version(study), study.get_revisions("settings"))


# The night study has its own revisions, so the entry expires instead.
@st.cache_resource(max_entries=3, ttl=60, show_spinner=False)
def _load_night_photos(_study: Study, version: object) -> pd.DataFrame:
    return audit.find_night_photos(_study, session.get_results(_study), session.get_stretches(_study))


def get_night_photos(study: Study) -> pd.DataFrame:
    """Return the night photos on the study's stretches."""
    return _load_night_photos(study, session.get_scores_version(study))
