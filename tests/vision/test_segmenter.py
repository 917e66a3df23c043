import pandas as pd
import pytest

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.photo_features import SEGMENTATION_CLASSES
from streetsafe.storage import models
from streetsafe.vision import runtimes, segmenter
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.quality_classifier import QualityClassifier
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.networks import ADE_CLASS_NAMES


def test_classes_are_mapped_by_name():
    class_names = [
        SEGMENTATION_CLASSES[class_index]
        for class_index in segmenter.build_class_lookup(dict(enumerate(ADE_CLASS_NAMES)))
    ]
    assert class_names[3:9] == ["other", "vegetation", "road", "terrain", "sidewalk", "car"]
    with pytest.raises(InputError, match="does not recognise these classes: vegetation"):
        segmenter.build_class_lookup({"0": "hat", "1": "sky"})


def test_pole_share_is_low_on_unlabelled_streets(ride_study):
    assert 0 < compute_study_results(ride_study).features["pole"].mean() < 0.02


def test_bundled_artefacts_match_bundled_segmenter():
    segmenter_ids = {
        QualityClassifier().segmenter_id,
        *(models.load_bundled_model(name).card.segmenter for name in settings.BUNDLED_MODELS),
    }
    for name in ("wuhan", "place-pulse"):
        segmenter_ids |= set(
            pd.read_csv(settings.BUNDLE_DIRECTORY / "data" / name / "photos.csv")["segmenter"].dropna()
        )
    assert segmenter_ids == {load_pipeline().segmenter.id}
    graph = runtimes.get_graph_path(settings.SEGMENTER_DIRECTORY, find_checkpoint(str(settings.SEGMENTER_DIRECTORY)))
    assert list(settings.SEGMENTER_DIRECTORY.glob("*.onnx")) == [graph]
