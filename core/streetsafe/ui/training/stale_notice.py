"""Cached fingerprint of a study's current state, used to detect stale training and evaluation results."""

import streamlit as st

from streetsafe.evaluation.result_tables import EvaluationInputHashes
from streetsafe.ui import session
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training.staleness import compute_input_fingerprint


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_fingerprint(_study: Study, version: object) -> EvaluationInputHashes:
    return compute_input_fingerprint(_study, session.get_labels(_study))


def get_fingerprint(study: Study) -> EvaluationInputHashes:
    """Return the hashes of the study's model, labels and expert table, cached across sessions."""
    return _load_fingerprint(study, session.get_labels_version(study))
