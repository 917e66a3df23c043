"""The diagnosis of photos: their conditions, street type and view direction. All outputs read these from here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from streetsafe.arrays import apply_in_chunks
from streetsafe.learning.condition_reward import SCENE_NAMES
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.study_readouts import NO_READOUTS, TAUGHT_BASE_LOGIT, TAUGHT_THRESHOLD, StudyReadouts
from streetsafe.settings import DETAILED_MODEL
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.vision.inspection import SIDEWAYS_OUTPUT, STREET_TYPE_PREFIX, load_inspection_head
from streetsafe.vision.inspection_table import NO_INSPECTIONS, InspectionTable

VIEW_COLUMNS = ["street_type", "view_direction", "inspected"]
"""The columns of `Diagnosis.build_view_table`."""


@dataclass(frozen=True)
class Diagnosis:
    """The tables and series share one index, with a row per photo."""

    probabilities: pd.DataFrame
    """One column per condition. NaN means not assessed: some conditions are assessed only in inspected photos."""
    detected: pd.DataFrame
    """Boolean, with the columns of `probabilities`. False where the condition is not assessed."""
    is_inspected: pd.Series
    street_type: pd.Series
    """One of `STREET_TYPES`, or NaN if the model has no street type classifier."""
    is_sideways: pd.Series
    """Whether the camera faces the roadside. False if the model has no view direction classifier."""
    is_whole_view_sideways: pd.Series
    """`is_sideways` from the whole view only. Stretch scores use it, so that inspection changes no score."""
    inspections: InspectionTable = NO_INSPECTIONS
    readouts: StudyReadouts = NO_READOUTS

    @property
    def condition_names(self) -> list[str]:
        return self.probabilities.columns.tolist()

    def select_rows(self, index: pd.Index) -> Diagnosis:
        tables = {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame | pd.Series)}
        selected_tables = {name: table.loc[index] for name, table in tables.items()}
        return replace(self, **selected_tables, inspections=self.inspections.select_rows(index))

    def locate_condition(self, photo_id: object, name: str) -> tuple[float, float] | None:
        """Return where the inspection sees `name`, as x and y fractions of the concatenated views, or None."""
        if photo_id not in self.inspections.index or name not in load_inspection_head().output_names:
            return None
        output_index = load_inspection_head().output_names.index(name)
        x, y = self.inspections.peaks[self.inspections.index.get_loc(photo_id), output_index].tolist()
        return x, y

    def build_view_table(self) -> pd.DataFrame:
        """Return `VIEW_COLUMNS` for export. `view_direction` is "along" or "sideways", or NaN if not assessed."""
        directions = self.is_sideways.map({False: "along", True: "sideways"}).astype("str")
        columns = [self.street_type, directions.where(self.street_type.notna()), self.is_inspected.astype("boolean")]
        return pd.concat(columns, axis=1, keys=VIEW_COLUMNS)


def supports_inspection(model: SafetyModel) -> bool:
    """Return whether `model` uses the inspection's backbone and definitions. No model of release 0.6.0 does."""
    return model.card.recipe.backbone == DETAILED_MODEL and model.scene_classifier is not None


def build_readout_inputs(feature_set: FeatureSet, inspections: InspectionTable) -> pd.DataFrame:
    """Return the input of a study's readouts: the embedding, averaged with that of the crops where inspected."""
    assert feature_set.embeddings is not None
    embeddings = feature_set.embeddings
    inputs = embeddings.to_numpy(np.float32, copy=True)
    if len(inspections.index):
        rows = embeddings.index.get_indexer(inspections.index)
        inputs[rows] = (inputs[rows] + inspections.embeddings[:, 1:].mean(1, dtype=np.float32)) / 2
    table = pd.DataFrame(inputs, embeddings.index, copy=False)
    return table[embeddings.index.isin(feature_set.variables.index)]


def _classify_whole_views(model: SafetyModel, feature_set: FeatureSet) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the logits and the probability thresholds of the model's classifiers, each (photos, outputs)."""
    conditions = model.reward.conditions
    index = feature_set.variables.index
    logits = pd.DataFrame(np.nan, index, [*model.detector_names, *SCENE_NAMES])
    thresholds = logits.copy()
    embeddings = feature_set.embeddings
    if conditions and embeddings is not None and len(embeddings):
        for classifier in filter(None, [conditions.detector, conditions.scene_classifier]):
            values = apply_in_chunks(classifier.compute_log_odds, embeddings.to_numpy())
            logits[classifier.names] = pd.DataFrame(values, embeddings.index, classifier.names).reindex(index)
            thresholds[classifier.names] = classifier.thresholds
    return logits, thresholds


def _apply_inspections(
    logits: pd.DataFrame, thresholds: pd.DataFrame, inspections: InspectionTable
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the whole views' `logits` and `thresholds`, replaced where `inspections` has the photo and the output."""
    head = load_inspection_head()
    names = [name for name in [*CONDITIONS, *SCENE_NAMES] if name in logits or name in head.output_names]
    logits, thresholds = logits.reindex(columns=names), thresholds.reindex(columns=names)
    if len(inspections.index):
        logits.loc[inspections.index, head.output_names] = inspections.logits.astype(float)
        thresholds.loc[inspections.index, head.output_names] = head.thresholds.astype(float)
    return logits, thresholds


def _apply_readouts(logits: pd.DataFrame, inputs: pd.DataFrame, readouts: StudyReadouts) -> pd.DataFrame:
    """Return `logits` with the corrections added, and with a column for each taught condition."""
    logits = logits.copy()
    for name, readout in readouts.taught.items():
        logits[name] = pd.Series(TAUGHT_BASE_LOGIT + readout.compute_logits(inputs.to_numpy()), inputs.index)
    for name in logits.columns.intersection(list(readouts.corrections)):
        logits[name] += pd.Series(readouts.corrections[name].compute_logits(inputs.to_numpy()), inputs.index)
    for name, labels in readouts.taught_labels.items():
        logits[name] = labels.map({True: np.inf, False: -np.inf}).reindex(logits.index).fillna(logits[name])
    return logits


def _resolve_contradictions(probabilities: pd.DataFrame, detected: pd.DataFrame, street_types: pd.Series) -> None:
    """Modify `probabilities` and `detected` in place, so that outputs that answer the same question agree."""
    if "expressway" in probabilities and street_types.notna().any():
        # The condition and the street type must give one answer.
        probabilities["expressway"] = probabilities[f"{STREET_TYPE_PREFIX}expressway"]
        detected["expressway"] = street_types == "expressway"
    if {"footway", "no_footway"} <= set(probabilities):
        # These exclude each other, so only the more probable one is detected.
        is_contradictory = detected["footway"] & detected["no_footway"]
        has_footway = probabilities["footway"] >= probabilities["no_footway"]
        detected["footway"] &= ~is_contradictory | has_footway
        detected["no_footway"] &= ~(is_contradictory & has_footway)


def diagnose_photos(
    model: SafetyModel,
    feature_set: FeatureSet,
    inspections: InspectionTable = NO_INSPECTIONS,
    readouts: StudyReadouts = NO_READOUTS,
) -> Diagnosis:
    """Return the diagnosis of each photo in `feature_set`. `inspections` is ignored unless `model` supports it."""
    index = feature_set.variables.index
    inspections = inspections.select_rows(index) if supports_inspection(model) else NO_INSPECTIONS
    logits, thresholds = _classify_whole_views(model, feature_set)
    is_whole_view_sideways = expit(logits[SIDEWAYS_OUTPUT]) >= thresholds[SIDEWAYS_OUTPUT]
    if supports_inspection(model):
        logits, thresholds = _apply_inspections(logits, thresholds, inspections)
    if (readouts.corrections or readouts.taught) and feature_set.embeddings is not None and len(feature_set.embeddings):
        logits = _apply_readouts(logits, build_readout_inputs(feature_set, inspections), readouts)
        thresholds[list(readouts.taught)] = TAUGHT_THRESHOLD
    type_names = [name for name in SCENE_NAMES if name.startswith(STREET_TYPE_PREFIX)]
    street_types = logits[type_names].dropna().idxmax(axis=1).astype("str").str.removeprefix(STREET_TYPE_PREFIX)
    street_types = street_types.reindex(index)
    probabilities = expit(logits)
    detected = probabilities >= thresholds
    _resolve_contradictions(probabilities, detected, street_types)
    return Diagnosis(
        probabilities.drop(columns=list(SCENE_NAMES)),
        detected.drop(columns=list(SCENE_NAMES)),
        pd.Series(index.isin(inspections.index), index),
        street_types,
        detected[SIDEWAYS_OUTPUT],
        is_whole_view_sideways,
        inspections,
        readouts,
    )
