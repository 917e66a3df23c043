"""The diagnosis takes each condition of each photo from exactly one source."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from streetsafe.photo_features import Inspection
from streetsafe.scoring.diagnosis import diagnose_photos
from streetsafe.scoring.explanations import compute_evidence, format_verdict_explanation
from streetsafe.storage import registry
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.vision.inspection import load_inspection_head
from streetsafe.vision.inspection_table import stack_inspections
from streetsafe.workflows.results.study_scores import compute_study_results


@pytest.fixture(scope="module")
def wuhan():
    return registry.open_study("Wuhan")


@pytest.fixture
def results(wuhan, inspectable_model):
    return compute_study_results(wuhan, inspectable_model)


def create_inspections(photo_ids, present_outputs):
    logits = np.where(np.isin(load_inspection_head().output_names, present_outputs), 9.0, -9.0)
    inspection = Inspection(logits, np.tile([0.25, 0.75], (len(logits), 1)), np.zeros((4, 256)))
    return stack_inspections(dict.fromkeys(photo_ids, inspection))


@pytest.mark.slow
def test_inspection_replaces_whole_view_only_in_inspected_photos(results):
    whole_view = diagnose_photos(results.model, results.feature_set)
    photo_id = whole_view.detected.query("cables and not rubble").index[0]
    inspections = create_inspections([photo_id], ["rubble", "type_lane", "sideways"])
    diagnosis = diagnose_photos(results.model, results.feature_set, inspections)
    assert diagnosis.detected.loc[photo_id, ["rubble", "cables"]].tolist() == [True, False]
    assert diagnosis.build_view_table().loc[photo_id].tolist() == ["lane", "sideways", True]
    assert diagnosis.locate_condition(photo_id, "rubble") == (0.25, 0.75)
    pd.testing.assert_frame_equal(diagnosis.probabilities.drop(photo_id), whole_view.probabilities.drop(photo_id))
    assert whole_view.locate_condition(photo_id, "rubble") is None


@pytest.mark.slow
def test_explanation_names_detected_problem_and_no_undetected_one(results):
    photo_ids = results.diagnosis.detected.query("cables").index[:20]
    diagnosis = diagnose_photos(results.model, results.feature_set, create_inspections(photo_ids, ["rubble"]))
    evidence = compute_evidence(results.model, results.feature_set.select_rows(photo_ids), diagnosis)
    assert len(photo_ids) == 20
    for photo_id, verdict in results.photos.loc[photo_ids, "verdict"].items():
        for text in (
            format_verdict_explanation(evidence, photo_id, verdict),
            evidence.format_adverse_terms(photo_id, 2),
        ):
            assert text.count(CONDITIONS["rubble"].phrase) == 1
            assert CONDITIONS["cables"].phrase not in text


def test_model_without_scene_classifier_ignores_inspections(results):
    conditions = replace(results.model.reward.conditions, scene_classifier=None)
    model = replace(results.model, reward=replace(results.model.reward, conditions=conditions))
    diagnosis = diagnose_photos(model, results.feature_set, create_inspections(results.scored_photos.index, ["rubble"]))
    pd.testing.assert_frame_equal(diagnosis.probabilities, model.predict_condition_probabilities(results.feature_set))
    pd.testing.assert_frame_equal(diagnosis.detected, model.detect_conditions(results.feature_set))
    assert diagnosis.build_view_table()[["street_type", "view_direction"]].isna().all(axis=None)


def test_outputs_that_answer_one_question_agree(results):
    inspections = create_inspections([1], ["footway", "no_footway", "expressway", "type_arterial"])
    diagnosis = diagnose_photos(results.model, results.feature_set, inspections)
    assert diagnosis.detected.filter(items=["footway", "no_footway"]).sum(axis=1).max() == 1
    assert not diagnosis.detected.filter(items=["expressway"])[diagnosis.street_type != "expressway"].any(axis=None)
