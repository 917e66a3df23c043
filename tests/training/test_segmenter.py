"""Segmenter training at a reduced scale that runs in seconds."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from PIL import Image

from tests.support.frames import FRAME_PATHS
from training.segmenter import batches, corpus, features, files, network, student, teacher, tokens, views
from training.segmenter.classes import (
    CLASSES,
    IGNORE_LABEL,
    PSEUDO_LABEL_OFFSET,
    compute_overlap_loss,
    compute_pixel_loss,
)
from training.segmenter.optimiser import MuonOptimiser


def make_one_hot(*names):
    return torch.eye(len(CLASSES))[[CLASSES.index(name) for name in names]]


def test_pixel_loss_is_zero_for_merged_and_ignored_labels():
    losses = [
        compute_pixel_loss(make_one_hot("terrain"), torch.tensor([label])).item() for label in (9, 100, IGNORE_LABEL, 8)
    ]
    assert losses[:3] == pytest.approx([0, 0, 0], abs=1e-5)
    assert losses[3] > 10


def test_pseudo_labels_affect_pixel_loss_but_not_overlap_loss():
    wrong_predictions, pseudo_labels = make_one_hot(*["pole"] * 30), torch.full((30,), 2 + PSEUDO_LABEL_OFFSET)
    assert compute_pixel_loss(wrong_predictions, pseudo_labels) > 10
    assert compute_overlap_loss(wrong_predictions, pseudo_labels) == 0


def test_rare_class_is_equally_weighted_and_oversampled():
    labels = torch.tensor([0] * 970 + [3] * 30)
    assert compute_overlap_loss(make_one_hot(*["road"] * 1000), labels) == pytest.approx(1 - 0.97 / 2)
    factors = corpus.compute_repeat_factors(pd.DataFrame({"road": [True] * 20, "wall": [True] + [False] * 19}))
    assert factors[0] > 3 * factors[1] == 3


def test_mixed_view_keeps_pixels_aligned_with_targets(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "SHADOW_PROBABILITY", 0)
    items = []
    for name, labelled, grey in (("car", True, 255), ("road", False, 0)):
        items.append(item := corpus.CorpusItem(tmp_path / name, name, labelled, False, 4 / 3, 1))
        Image.new("RGB", (64, 48), (grey,) * 3).save(item.get_path("jpg"), "JPEG")
        Image.new("L", (64, 48), CLASSES.index(name)).save(item.get_path("target.png"), "PNG")
        files.save_tensors(
            {"patches": torch.full((1, 3, 4), grey), "scene": torch.tensor([grey])}, item.get_path("features")
        )
    monkeypatch.setitem(batches.MIX_PROBABILITY, False, 1)
    (batch,) = batches.sample_batches(items, (64, 96), 40, 1, np.random.default_rng(0))
    cars = batch.photos[:, 0, ::4, ::4] > 0.5
    assert 0.7 < cars.float().mean() < 1
    assert batch.labels.equal(torch.where(cars, CLASSES.index("car"), CLASSES.index("road") + PSEUDO_LABEL_OFFSET))
    for target in (batch.patches.mean((1, 2, 3)), batch.scene[:, 0]):
        torch.testing.assert_close(target / 255, cars.float().mean((1, 2)))


def test_lighting_augmentation_preserves_shadow_detail():
    torch.manual_seed(0)
    photos = views.jitter_colours(torch.stack([views.add_shadows(torch.full((3, 32, 32), 0.15)) for _ in range(50)]))
    assert (photos > 0).float().mean() > 0.95
    assert photos.std((2, 3)).median() > 0.02


def test_degradation_preserves_aspect_ratio_and_content():
    photo, rng = Image.open(FRAME_PATHS[0]), np.random.default_rng(0)
    copies, clean = [views.degrade_image(photo, rng) for _ in range(8)], views.crop_to_tensor(photo, photo.size[::-1])
    assert len({copy.width for copy in copies}) == 8
    for copy in copies:
        assert photo.width / 2 <= copy.width <= photo.width
        assert copy.width / copy.height == pytest.approx(photo.width / photo.height, rel=0.01)
        assert 0.005 < (views.crop_to_tensor(copy, photo.size[::-1]) - clean).abs().mean() < 0.05


@pytest.mark.slow
def test_exported_student_reloads_with_same_logits(tmp_path):
    model, photos = network.SegformerStudent(), torch.randn(2, 3, 64, 96)
    model(photos)
    network.export_student(model.eval(), (64, 96), tmp_path)
    for loaded in (
        transformers.SegformerForSemanticSegmentation.from_pretrained(tmp_path),
        network.load_student(tmp_path),
    ):
        torch.testing.assert_close(loaded.eval()(photos).logits, model(photos).logits, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_hidden_matrix_updates_match_torch_muon():
    torch.manual_seed(0)
    model = network.SegformerStudent().to(memory_format=torch.channels_last)
    optimiser = MuonOptimiser(model)
    # The first stage has square, wide and tall matrices, and a convolution.
    parameters = [parameter for parameter in model.encoder.stages[0].parameters() if parameter in optimiser.momenta]
    initial_parameters, reference_parameters = (
        [parameter.detach().flatten(1).clone() for parameter in parameters] for _ in range(2)
    )
    muon = torch.optim.Muon(reference_parameters, lr=0.01, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    for _ in range(2):
        for parameter in optimiser.momenta:
            parameter.grad = torch.randn_like(parameter)
        for actual, expected in zip(parameters, reference_parameters, strict=True):
            expected.grad = actual.grad.flatten(1)
        optimiser.step(0.01)
        muon.step()
    assert {parameter.ndim for parameter in parameters} == {2, 4}
    for initial, actual, expected in zip(initial_parameters, parameters, reference_parameters, strict=True):
        assert (actual.flatten(1) - expected).norm() < 0.05 * (expected - initial).norm()


def write_sources(directory):
    """Write three photos with synthetic labels (sky above road) and three unlabelled photos under `directory`."""
    image_directory, label_directory, unlabelled_directory = (
        directory / "seg/kitti/images",
        directory / "seg/kitti/labels",
        directory / "plain/ride",
    )
    for path in (image_directory, label_directory, unlabelled_directory):
        path.mkdir(parents=True)
    label_mask = np.full((410, 480), CLASSES.index("road"), np.uint8)
    label_mask[:200] = CLASSES.index("sky")
    for labelled, unlabelled in zip(FRAME_PATHS[:3], FRAME_PATHS[3:6], strict=True):
        shutil.copy(labelled, image_directory)
        Image.fromarray(label_mask).save(label_directory / f"{labelled.stem}.png")
        shutil.copy(unlabelled, unlabelled_directory)


@pytest.mark.slow
def test_pipeline_runs_and_student_resumes(tmp_path, monkeypatch):
    config = transformers.Dinov2Config(hidden_size=96, num_hidden_layers=2, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(tmp_path / "backbone")
    monkeypatch.setattr(tokens, "BACKBONE", tmp_path / "backbone")
    sources = [
        corpus.CorpusSource("kitti", 1, labelled=True, max_photos=3),
        corpus.CorpusSource("ride", 1, max_photos=3),
    ]
    monkeypatch.setattr(corpus, "SOURCES", sources)
    monkeypatch.setattr(student, "PHASES", [(1.0, (64, 64), 2, 1)])
    write_sources(tmp_path)
    items = corpus.prepare_corpus(tmp_path, tmp_path / "corpus")
    tokens.write_tokens(items)
    teacher.write_pseudo_labels(teacher.train_teacher(items, 25, tmp_path / "teacher.safetensors"), items)
    features.write_feature_targets(items)
    for suffix in ("target.png", "features"):
        assert [item.get_path(suffix).exists() for item in items] == [False] + [True] * 5
    (first,) = student.train_student(items, 1e-6, checkpoint := tmp_path / "student.safetensors", None)
    (second,) = student.train_student(items, first.elapsed_seconds + 1e-4, checkpoint, None)
    assert first.view_count == 2
    assert second.view_count == 4
