from dataclasses import replace

import pandas as pd
import pytest

from streetsafe.learning.expert import DEFAULT_EXPERT_TABLE
from streetsafe.storage import judgements, models, registry
from streetsafe.workflows.training.expert_tables import save_expert_table
from streetsafe.workflows.training.staleness import (
    compute_input_fingerprint,
    format_stale_comparison_warning,
    format_stale_evaluation_warning,
)
from tests.support import synthetic_photos

CHANGES = {
    "The model in use has changed.": lambda study: models.activate_model(study, models.load_bundled_model("paper")),
    "The labels have changed.": lambda study: judgements.store_judgements(study, pd.Series({"0-0.jpg": 0.7})),
    "The expert table has changed.": lambda study: save_expert_table(study, DEFAULT_EXPERT_TABLE * [1, 2]),
}


@pytest.fixture
def current_evaluation(study):
    return replace(
        registry.open_study("Place Pulse").settings.evaluation,
        basis=compute_input_fingerprint(synthetic_photos.populate_study(study, 40)),
    )


@pytest.mark.slow
@pytest.mark.parametrize("change_message", CHANGES)
def test_evaluation_warning_names_changed_input(study, current_evaluation, change_message):
    CHANGES[change_message](study)
    expected = f"This evaluation is out of date. {change_message} Run the evaluation again to update it."
    assert format_stale_evaluation_warning(current_evaluation, compute_input_fingerprint(study)) == expected


@pytest.mark.slow
def test_irrelevant_changes_do_not_invalidate_evaluation(study, current_evaluation):
    synthetic_photos.populate_study(study, 5, seed=1, labels=None)
    save_expert_table(study, DEFAULT_EXPERT_TABLE)
    assert format_stale_evaluation_warning(current_evaluation, compute_input_fingerprint(study)) == ""


@pytest.mark.slow
def test_comparison_depends_on_labels_not_expert_table(study, current_evaluation):
    CHANGES["The expert table has changed."](study)
    assert format_stale_comparison_warning(current_evaluation.basis, compute_input_fingerprint(study)) == ""
    CHANGES["The labels have changed."](study)
    assert "The labels have changed." in format_stale_comparison_warning(
        current_evaluation.basis, compute_input_fingerprint(study)
    )


@pytest.mark.slow
def test_legacy_evaluation_warns_about_version(study, current_evaluation):
    assert "earlier version" in format_stale_evaluation_warning(
        replace(current_evaluation, basis=None), compute_input_fingerprint(study)
    )


def test_fingerprint_ignores_label_rounding(study):
    synthetic_photos.populate_study(study, 3, labels=None)
    rounded_labels = pd.Series({1: 0.123, 3: 0.9})
    assert compute_input_fingerprint(study, pd.Series({1: 0.12345, 2: 0.5002, 3: 0.9})) == compute_input_fingerprint(
        study, rounded_labels
    )
