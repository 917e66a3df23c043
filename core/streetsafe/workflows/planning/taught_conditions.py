"""Lets a planner teach a study a new condition from labelled photos. It never affects a score."""

from collections.abc import Collection, Mapping

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.planning.problem_types import DEFAULT_ITEM, find_condition
from streetsafe.scoring.diagnosis import build_readout_inputs
from streetsafe.scoring.photo_search import match_condition
from streetsafe.scoring.study_results import StudyResults
from streetsafe.scoring.teaching import MIN_POSITIVE_LABELS, TeachingState, compute_teaching_state
from streetsafe.storage import readouts
from streetsafe.storage.database import Study
from streetsafe.storage.problem_records import read_problem_records
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.workflows.planning.problem_list import get_problem_types

MAX_NAME_LENGTH = 40


def create_taught_condition(study: Study, results: StudyResults, title: str) -> str:
    """Add the condition `title` to `study`, and return its name. An existing taught condition is returned as it is.

    The name is `title` with a capital initial, so it cannot equal a built-in column. The title of a built-in condition
    that the model does not detect gives that condition's name instead.
    """
    title = " ".join(title.split())
    if not title[:1].isalnum() or not title.isprintable() or len(title) > MAX_NAME_LENGTH:
        raise InputError(
            Message(
                "Give the condition a name that begins with a letter and has at most {count} characters.",
                count=MAX_NAME_LENGTH,
            )
        )
    built_in_name = match_condition(results, title) or find_condition(title)
    name = built_in_name or find_condition(title, get_problem_types(study)) or title[0].upper() + title[1:]
    for taught_name in readouts.list_taught_conditions(study):
        if taught_name.casefold() == name.casefold():
            return taught_name
    if built_in_name and (name in results.diagnosis.condition_names or name not in CONDITIONS):
        raise InputError(Message('Streetsafe already uses the name "{name}". Choose another name.', name=title))
    readouts.add_taught_condition(study, name)
    return name


def load_teaching_state(study: Study, results: StudyResults, name: str) -> TeachingState:
    """Return the labels of the taught condition `name`, with a readout that is fitted to them now."""
    inputs = build_readout_inputs(results.feature_set, results.diagnosis.inspections)
    viewable_ids = results.scored_photos["file"].dropna().index
    return compute_teaching_state(inputs, readouts.read_taught_labels(study, name), viewable_ids)


def label_photos(
    study: Study,
    results: StudyResults,
    name: str,
    labels: Mapping[int, bool | None],
    detected_ids: Collection[int] = (),
) -> None:
    """Store `labels` by photo id, where None deletes one. If the study uses the condition `name`, refit it.

    `detected_ids` are the proposed photos in which the readout detected the condition. They measure its precision.
    """
    readouts.store_taught_labels(study, name, labels, detected_ids)
    if name in results.diagnosis.readouts.taught:
        readout = load_teaching_state(study, results, name).readout
        readouts.store_taught_readout(study, name, results.model.card.embedding, readout)


def activate_taught_condition(study: Study, results: StudyResults, name: str) -> None:
    """Add the taught condition `name` to the study's diagnosis, and thus to its filters, problems and exports."""
    state = load_teaching_state(study, results, name)
    if not state.can_activate:
        raise InputError(Message("Mark at least {count} photos that show it first.", count=MIN_POSITIVE_LABELS))
    readouts.store_taught_readout(study, name, results.model.card.embedding, state.readout)


def deactivate_taught_condition(study: Study, results: StudyResults, name: str) -> None:
    """Remove the taught condition `name` from the study's diagnosis. Its labels are kept."""
    readouts.store_taught_readout(study, name, results.model.card.embedding, None)


def delete_taught_condition(study: Study, name: str) -> None:
    """Delete the taught condition `name` and its labels. It stays a problem type if a stored problem has that type."""
    if name not in CONDITIONS and (read_problem_records(study)["condition"] == name).any():
        with study.edit_settings() as settings:
            settings.problem_types.setdefault(name, DEFAULT_ITEM)
    readouts.delete_taught_condition(study, name)
