"""Refitting a study's conditions to decisions on problems."""

import pandas as pd
import pytest

from streetsafe.errors import InputError
from streetsafe.scoring.readout_corrections import extract_decision_labels
from streetsafe.workflows.planning import readout_refits
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.pages import assert_no_errors, create_app_test, find_by_label


def test_decisions_become_labels(planning_context):
    records = pd.DataFrame(
        [
            ("cables", "confirmed", [1, 2, 3], [1, 2]),
            ("cables", "dismissed", [4, 5], []),
            ("cables", "dismissed", [2], [2]),
            ("cables", "open", [6], [6]),
            ("cables", "confirmed", [], []),
            ("cables", "confirmed", [10**6], [10**6]),
            ("poor_lighting", "confirmed", [7], [7]),
        ],
        columns=["condition", "decision", "photos", "judged_photos"],
    )
    labels = extract_decision_labels(records, planning_context.results.diagnosis)
    assert {name: answers.to_dict() for name, answers in labels.items()} == {"cables": {1: True, 4: False}}


def test_preview_requires_a_decision(planning_context):
    with pytest.raises(InputError, match="nothing to learn"):
        readout_refits.preview_refit(planning_context.study, planning_context.results)


def test_refit_is_previewed_applied_once_and_undone(planning_context):
    study, original = planning_context.study, planning_context.results
    problems = planning_context.list_problems().query("condition == 'cables'")
    planning_context.update_problems(*problems["problem"][:10], decision="dismissed")
    preview = readout_refits.preview_refit(study, original)
    changes = preview.changes.loc["cables"]
    assert changes["dismissed"] == 10
    assert changes["lost"] > changes["gained"] == 0
    pd.testing.assert_frame_equal(compute_study_results(study).photos, original.photos)

    readout_refits.apply_refit(study, original, preview)
    readout_refits.apply_refit(study, original, preview)
    refitted = compute_study_results(study)
    assert refitted.diagnosis.detected["cables"].sum() == changes["detected"] + changes["gained"] - changes["lost"]
    pd.testing.assert_frame_equal(refitted.photos.drop(columns="cables"), original.photos.drop(columns="cables"))
    assert not readout_refits.preview_refit(study, refitted).has_changes

    readout_refits.undo_refit(study, refitted, preview.revision)
    pd.testing.assert_frame_equal(compute_study_results(study).photos, original.photos)


@pytest.mark.slow
def test_problem_list_page_applies_and_undoes_refit(planning_context):
    study = planning_context.study
    problems = planning_context.list_problems().query("condition == 'cables'")
    planning_context.update_problems(*problems["problem"][:10], decision="dismissed")
    app = create_app_test(study).run().switch_page("pages/planning/audit.py")
    detection_counts = []
    for label in ("Apply these changes", "Undo the last"):
        app.session_state[f"refit-{study.directory.name}"] = True
        assert_no_errors(find_by_label(app.run().button, label).click().run())
        detection_counts.append(compute_study_results(study).diagnosis.detected["cables"].sum())
    assert detection_counts[0] < detection_counts[1] == planning_context.results.diagnosis.detected["cables"].sum()
