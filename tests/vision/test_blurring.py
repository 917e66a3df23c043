import numpy as np
import pytest
from PIL import Image

from streetsafe.photo_features import SEGMENTATION_CLASSES
from streetsafe.vision import plate_graph
from streetsafe.vision.blurring import anonymise_view, anonymise_views
from streetsafe.vision.faces_and_plates import detect_faces, detect_plates
from streetsafe.vision.runtimes import open_onnx_session
from tests.support.privacy_images import EYES_BOX, NUMBER_PLATE_BOX, compute_sharpness, create_face_and_plate_image


def make_mask(name):
    """Return a segmentation mask whose lower-left quadrant has the class `name`."""
    mask = np.full((72, 104), SEGMENTATION_CLASSES.index("road"), np.uint8)
    mask[36:, :52] = SEGMENTATION_CLASSES.index(name)
    return mask


@pytest.fixture
def noise_image():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (410, 480, 3), np.uint8))


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize(
    ("detect_objects", "box"), [(detect_faces, (84, 254, 136, 322)), (detect_plates, (300, 340, 370, 362))]
)
def test_top_detection_matches_ground_truth_box(detect_objects, box, scale):
    detections = detect_objects(create_face_and_plate_image().resize((480 * scale, 410 * scale)), 0.4)
    assert detections.boxes[detections.scores.argmax()] / scale == pytest.approx(box, abs=8)


@pytest.mark.parametrize("box", [EYES_BOX, NUMBER_PLATE_BOX])
def test_detectors_blur_objects_missed_by_segmenter(box):
    assert (
        compute_sharpness(anonymise_view(create_face_and_plate_image(), make_mask("road")), box)
        < compute_sharpness(create_face_and_plate_image(), box) / 5
    )


@pytest.mark.slow
@pytest.mark.parametrize(("box", "seam_x"), [(EYES_BOX, 98), (EYES_BOX, 110), (EYES_BOX, 122), (NUMBER_PLATE_BOX, 320)])
def test_object_on_panorama_seam_is_blurred_in_both_views(box, seam_x):
    image = create_face_and_plate_image()
    views = [image.crop((left, 0, left + image.width, image.height)) for left in (seam_x - image.width, seam_x)]
    blurred = image.copy()
    for view, left in zip(anonymise_views(views, [make_mask("road")] * 2), (seam_x - image.width, seam_x), strict=True):
        blurred.paste(view, (left, 0))
    for half in ((box[0], box[1], seam_x, box[3]), (seam_x, box[1], box[2], box[3])):
        assert compute_sharpness(blurred, half) < compute_sharpness(image, half) / 3


@pytest.mark.parametrize("name", ["person", "rider", "car", "truck", "bus", "motorcycle"])
def test_segmenter_blurs_objects_missed_by_detectors(noise_image, name):
    box = (0, 205, 240, 410)
    assert (
        compute_sharpness(anonymise_view(noise_image, make_mask(name)), box) < compute_sharpness(noise_image, box) / 5
    )


def test_pixels_outside_detections_are_unchanged():
    upper_box = (0, 0, 480, 180)
    assert anonymise_view(create_face_and_plate_image(), make_mask("person")).crop(
        upper_box
    ) == create_face_and_plate_image().crop(upper_box)


def test_plate_detections_match_upstream_graph():
    square = create_face_and_plate_image().resize((640, 640))
    pixels = np.asarray(square, np.float32).transpose(2, 0, 1)[None] / 255
    rows = open_onnx_session(plate_graph.SOURCE_GRAPH_PATH).run(None, {"input": pixels})[0][0]
    rows = rows[rows[:, 4] >= 0.1]
    detections = detect_plates(square, 0.1)
    assert len(rows)
    np.testing.assert_allclose(detections.scores, rows[:, 4], atol=1e-4)
    np.testing.assert_allclose(detections.boxes[:, :2], rows[:, :2] - rows[:, 2:4] / 2, atol=0.01)
