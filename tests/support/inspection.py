"""A planted inspection head and a model that accepts it, so that tests do not depend on what the bundled head sees."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from streetsafe.learning.condition_reward import SCENE_NAMES, ConditionClassifier
from streetsafe.storage import models
from streetsafe.vision import inspection


@pytest.fixture
def inspectable_model(tmp_path_factory, monkeypatch):
    """The detailed model with a random scene classifier. A random head replaces the bundled one during the test.

    Open any example study before this fixture runs, because an example loads only the current head's inspections.
    """
    generator = np.random.default_rng(0)
    model = models.load_bundled_model("detailed")
    names = list(dict.fromkeys([*model.detector_names, "rubble", "footway", "no_footway", *SCENE_NAMES]))
    tensors = {"thresholds": np.full(len(names), 0.5)}
    for layer, input_size in {"attention": 384, "value": 384, "embedding": 512}.items():
        tensors[f"{layer}.weight"] = generator.normal(0, 0.05, (len(names), input_size))
        tensors[f"{layer}.bias"] = np.zeros(len(names))
    head_path = tmp_path_factory.mktemp("head") / "inspection.safetensors"
    save_file(tensors, head_path, {"outputs": json.dumps(names)})
    monkeypatch.setattr(inspection, "INSPECTION_HEAD_PATH", head_path)
    inspection.load_inspection_head.cache_clear()
    scene_classifier = ConditionClassifier(SCENE_NAMES, generator.normal(size=(256, 5)), np.zeros(5), np.full(5, 0.5))
    conditions = replace(model.reward.conditions, scene_classifier=scene_classifier)
    yield replace(model, reward=replace(model.reward, conditions=conditions))
    inspection.load_inspection_head.cache_clear()
