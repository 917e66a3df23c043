"""Teaching a condition: the photos that derive from two of the ride's frames."""

import pandas as pd
import pytest

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.scoring.photo_search import search_photos
from streetsafe.storage import readouts
from streetsafe.workflows.planning import taught_conditions
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import frames


@pytest.fixture
def results(ride_study):
    return compute_study_results(ride_study)


@pytest.fixture
def truth(results):
    return results.scored_photos["name"].str.startswith((frames.FRAME_PATHS[0].stem, frames.FRAME_PATHS[6].stem))


def teach_condition(study, results, truth, title):
    """Mark four photos, answer one round of proposals, and return the name and the state before that round."""
    name = taught_conditions.create_taught_condition(study, results, title)
    taught_conditions.label_photos(study, results, name, truth[truth][::3].to_dict())
    state = taught_conditions.load_teaching_state(study, results, name)
    taught_conditions.label_photos(study, results, name, truth[state.propose_photos()].to_dict(), state.detected_ids)
    return name, state


def test_precision_counts_only_photos_detected_before_their_answer(ride_study, results, truth):
    name, first_state = teach_condition(ride_study, results, truth, "Vendors")
    assert first_state.estimate_precision() is None
    tested_ids = first_state.propose_photos().intersection(first_state.detected_ids)
    state = taught_conditions.load_teaching_state(ride_study, results, name)
    assert 0 < len(state.test_answers) == len(tested_ids) < len(state.labels)
    assert state.estimate_precision().value == pytest.approx(truth[tested_ids].mean())
    assert state.propose_photos().intersection(state.labels.index).empty


@pytest.mark.slow
@pytest.mark.parametrize("title", ["score", "流动 {摊贩}"])
def test_active_condition_reaches_search_problems_and_exports_but_no_score(ride_study, results, truth, title):
    name, _ = teach_condition(ride_study, results, truth, title)
    assert name not in compute_study_results(ride_study).diagnosis.condition_names
    taught_conditions.activate_taught_condition(ride_study, results, name)
    taught = compute_study_results(ride_study)
    assert (taught.diagnosis.detected[name] == truth).mean() > 0.9
    pd.testing.assert_series_equal(taught.photos["score"], results.photos["score"])
    assert len(search_photos(taught, title, 100)) == taught.diagnosis.detected[name].sum()
    assert name in set(api.read_problems(ride_study.directory)["condition"])
    assert api.read_study(ride_study.directory)[f"taught_{name}"].notna().all()

    photo_id = int(truth.idxmax())
    taught_conditions.label_photos(ride_study, taught, name, {photo_id: False})
    assert not compute_study_results(ride_study).diagnosis.detected.at[photo_id, name]
    taught_conditions.delete_taught_condition(ride_study, name)
    pd.testing.assert_frame_equal(compute_study_results(ride_study).photos, results.photos)
    assert readouts.read_taught_labels(ride_study, name).empty


@pytest.mark.parametrize("title", ["", "=1+1", "x" * 41, "overhead cables", "Little greenery"])
def test_invalid_or_reserved_name_is_rejected(ride_study, results, title):
    with pytest.raises(InputError, match="name"):
        taught_conditions.create_taught_condition(ride_study, results, title)


def test_names_that_differ_in_case_are_one_condition(ride_study, results):
    names = {taught_conditions.create_taught_condition(ride_study, results, title) for title in ("a  b", "A B")}
    assert names == {"A b"}


@pytest.mark.slow
def test_confirmed_problem_outlives_its_deleted_condition(ride_study, results, truth):
    name, _ = teach_condition(ride_study, results, truth, "Vendors")
    taught_conditions.activate_taught_condition(ride_study, results, name)
    stretch = api.read_problems(ride_study.directory).query("condition == @name")["stretch"].iloc[0]
    api.decide(ride_study.directory, int(stretch), name, decision="confirmed")
    taught_conditions.delete_taught_condition(ride_study, name)
    assert api.read_problems(ride_study.directory).query("condition == @name")["decision"].tolist() == ["confirmed"]
    assert name in set(api.programme(ride_study.directory)["condition"])
    api.decide(ride_study.directory, int(stretch), name, decision="dismissed")


def test_activation_requires_enough_positive_labels(ride_study, results):
    name = taught_conditions.create_taught_condition(ride_study, results, "Vendors")
    with pytest.raises(InputError, match="at least 5"):
        taught_conditions.activate_taught_condition(ride_study, results, name)
