"""Fit the readouts, the prior rewards and the inspection head on the model-labelled photos, and test them.

PHOTOS is the output directory of `training.sources`. WORK needs 6 GB; keep it outside the checkout. Repeat the command
to resume an interrupted run. It writes models/conditions/, from which `training.bundle` trains the models.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from streetsafe import settings
from streetsafe.learning.condition_reward import SCENE_NAMES
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.optimiser import use_one_thread
from streetsafe.learning.prior_reward import load_prior_reward, save_prior_reward
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.detailed_network import BACKBONE_REPOSITORY, BUNDLED_HEAD_PATH, compute_network_id
from streetsafe.vision.embedding_head import load_head
from streetsafe.vision.inspection import INSPECTION_HEAD_PATH
from streetsafe.vision.segmenter import Segmenter
from training.conditions import accuracy, inspection_head, readouts, student
from training.conditions.inference import CachedFeatureExtractor
from training.conditions.inspection_head import RegionFeatures
from training.conditions.labels import read_condition_labels
from training.conditions.prior_reward import compute_teacher_scores, fit_prior_reward, replace_detectors
from training.conditions.views import PhotoCrop, list_photo_names

MIN_PRIOR_WEIGHTS = {settings.DETAILED_MODEL: 0.5, settings.QUICK_MODEL: 0.85}
"""Weights fitted to labels on the segmenter's embedding transfer poorly to other cities, so that model keeps more of
its prior.
"""
FROZEN_PRIOR_MODELS = {settings.DETAILED_MODEL}
"""These keep their bundled prior reward unless the embedding network has changed. Refitting the detailed model's on the
current readouts lowered its rank correlation in Chicago from 0.77 to 0.75.
"""
log = logging.getLogger(__name__)


def write_prior_reward(
    model_name: str, embedding_id: str, feature_set: FeatureSet, teacher_scores: pd.Series
) -> pd.DataFrame:
    """Fit the readouts and the prior reward of `model_name`, write them, and return the test split's accuracy table.

    `feature_set` has the labelled photos and any unlabelled ones. The prior is fitted to all but the test split.
    """
    assert feature_set.embeddings is not None
    test_labels = read_condition_labels("test")
    classifier, enabled_conditions = readouts.fit_readout(feature_set.embeddings, read_condition_labels("train"))
    log.info("%s names %d conditions: %s", model_name, len(enabled_conditions), ", ".join(enabled_conditions))
    detector = readouts.select_outputs(classifier, enabled_conditions)
    scene_classifier = readouts.select_outputs(classifier, SCENE_NAMES)
    path = settings.PRIOR_REWARDS_DIRECTORY / f"{model_name}.safetensors"
    prior_reward = load_prior_reward(path, embedding_id) if model_name in FROZEN_PRIOR_MODELS else None
    if prior_reward:
        prior_reward = replace_detectors(prior_reward, detector, scene_classifier)
    else:
        photos = feature_set.variables.index.difference(test_labels.photos)
        prior_reward = fit_prior_reward(
            feature_set.select_rows(photos), teacher_scores[photos], detector, scene_classifier
        )
    save_prior_reward(replace(prior_reward, min_prior_weight=MIN_PRIOR_WEIGHTS[model_name]), embedding_id, path)
    probabilities = classifier.compute_probabilities(feature_set.embeddings.loc[test_labels.photos].to_numpy())
    return accuracy.compute_accuracy_table(probabilities, classifier.thresholds, enabled_conditions, test_labels)


def write_prior_rewards(
    quick_features: FeatureSet, segmenter_id: str, detailed_embeddings: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Write the prior rewards of both models, and return their accuracy tables by model name."""
    teacher_scores = compute_teacher_scores(detailed_embeddings)
    inputs = {
        settings.DETAILED_MODEL: (compute_network_id(), replace(quick_features, embeddings=detailed_embeddings)),
        settings.QUICK_MODEL: (segmenter_id, quick_features),
    }
    return {name: write_prior_reward(name, *model_inputs, teacher_scores) for name, model_inputs in inputs.items()}


def write_inspection_head(training_features: RegionFeatures, test_features: RegionFeatures) -> pd.DataFrame:
    """Fit and write the inspection head, and return the test split's accuracy table."""
    labels = read_condition_labels("train")
    network, calibration = inspection_head.fit_inspection_head(training_features, labels)
    inspection_head.save_inspection_head(network, calibration, labels.targets.columns.tolist(), INSPECTION_HEAD_PATH)
    probabilities = inspection_head.predict_probabilities(network, calibration, test_features)
    return accuracy.compute_accuracy_table(
        probabilities, calibration.thresholds, calibration.enabled_conditions, read_condition_labels("test")
    )


def train_conditions(photo_directory: Path, work_directory: Path) -> None:
    segmenter = Segmenter()
    extractor = CachedFeatureExtractor(photo_directory, work_directory, find_checkpoint(BACKBONE_REPOSITORY), segmenter)
    training_photos, test_photos = (read_condition_labels(split).photos.tolist() for split in ("train", "test"))
    photos = sorted({*training_photos, *test_photos, *list_photo_names(photo_directory, "plain/pulse")})
    tokens = extractor.compute_tokens(list(map(PhotoCrop, photos)))
    embeddings = pd.DataFrame(student.compute_embeddings(load_head(BUNDLED_HEAD_PATH), list(tokens.values())), photos)
    tables = write_prior_rewards(extractor.compute_feature_set(photos), segmenter.id, embeddings)
    tables[accuracy.INSPECTION_MODEL] = write_inspection_head(
        extractor.compute_region_features(training_photos), extractor.compute_region_features(test_photos)
    )
    accuracy.write_accuracy_tables(tables)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.conditions", description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    use_one_thread()
    args.work.mkdir(parents=True, exist_ok=True)
    train_conditions(args.photos, args.work)


if __name__ == "__main__":
    main()
