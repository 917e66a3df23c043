"""The inspection head, its attention maps, and the pooling of a panorama's views."""

import numpy as np
import pytest
from PIL import Image

from streetsafe.vision.detailed_network import resize_to_input
from streetsafe.vision.dinov2_constants import PATCH_GRID_SIZE
from streetsafe.vision.inspection import InspectionHead, inspect_views, pool_view_logits

RED_HEAD = InspectionHead(
    "test",
    ["rubble"],
    {
        "attention.weight": np.array([[12.0, 0, 0]]),
        "attention.bias": np.zeros(1),
        "value.weight": np.array([[8.0, 0, 0]]),
        "value.bias": np.array([-4.0]),
        "embedding.weight": np.zeros((1, 6)),
        "embedding.bias": np.zeros(1),
    },
)
"""Detects red patches in the tokens of `ColourNetwork`."""


class ColourNetwork:
    """Stands in for DINOv2: a patch's token is its mean colour."""

    def extract_region_features(self, view, region):
        patches = Image.fromarray(resize_to_input(view, region)).resize((PATCH_GRID_SIZE,) * 2, Image.Resampling.BOX)
        tokens = np.asarray(patches).reshape(-1, 3) / 255
        return tokens.mean(0), tokens


def create_view(red_centre=None):
    view = Image.new("RGB", (600, 450))
    if red_centre:
        x, y = round(600 * red_centre[0]), round(450 * red_centre[1])
        view.paste("red", (x - 30, y - 25, x + 30, y + 25))
    return view


@pytest.mark.parametrize("centre", [(0.1, 0.8), (0.4, 0.5), (0.85, 0.4), (0.7, 0.1)])
def test_peak_locates_object_inside_and_outside_crops(centre):
    inspection = inspect_views(ColourNetwork(), RED_HEAD, [create_view(centre)])
    assert inspection.logits[0] > 0
    np.testing.assert_allclose(inspection.peaks[0], centre, atol=0.05)


def test_view_without_object_has_negative_logit():
    assert inspect_views(ColourNetwork(), RED_HEAD, [create_view()]).logits[0] == pytest.approx(-4)


def test_panorama_peak_lies_in_view_with_object():
    inspection = inspect_views(ColourNetwork(), RED_HEAD, [create_view(), create_view((0.2, 0.6))])
    assert inspection.logits[0] > 0
    assert inspection.embeddings.shape == (4, 3)
    np.testing.assert_allclose(inspection.peaks[0], (0.6, 0.6), atol=0.05)


def test_panorama_lacks_footway_only_if_all_views_do():
    logits = np.array([[3.0] * 4, [-1.0] * 4])
    assert pool_view_logits(logits, ["rubble", "no_footway", "sideways", "type_lane"]).tolist() == [3, -1, -1, 1]
