"""Scores of a study's stored stretches."""

from dataclasses import replace

from streetsafe.planning.street_types import classify_stretches
from streetsafe.scoring.stretch_aggregation import aggregate_by_stretch
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.scoring.tiers import assign_expressway_tier
from streetsafe.storage import annotations, layers
from streetsafe.storage.database import Study
from streetsafe.storage.stretches import read_stretch_table


def compute_stretch_scores(study: Study, results: StudyResults) -> StretchScores:
    """Compute the scores and street types of the study's stretches. Each located, reliable photo is assigned to one."""
    stretches = aggregate_by_stretch(read_stretch_table(study), results)
    statements = annotations.read_annotations(study)
    corrections = statements[statements["field"] == annotations.STREET_TYPE_FIELD]
    street_types = classify_stretches(stretches, results.diagnosis, layers.read_layer(study, "roads"), corrections)
    table = stretches.table.join(street_types)
    return replace(stretches, table=table.assign(tier=assign_expressway_tier(table)))
