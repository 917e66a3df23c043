import av
import numpy as np
import pytest
from PIL import Image

from streetsafe.imagery.video import frames
from streetsafe.imagery.video.clips import read_clip
from streetsafe.imagery.video.frames import TimeSpan, extract_sharpest_frames
from streetsafe.imagery.video.tone_mapping import HLG_TRANSFER, PQ_TRANSFER, tone_map_pixels
from tests.support.clips import FPS, generate_frames, write_clip

REFERENCE_IMAGE = next(generate_frames(1))


def extract_frames_in_spans(path, *spans):
    return list(extract_sharpest_frames(read_clip(path, path.name), [TimeSpan(*span) for span in spans]))


def compute_mean_difference(image):
    """Return the mean absolute difference between `image` and `REFERENCE_IMAGE`, on a 0-255 scale."""
    return np.abs(np.asarray(image, float) - np.asarray(REFERENCE_IMAGE)).mean()


@pytest.mark.parametrize(("codec", "name"), [("libx264", "a.mp4"), ("libx265", "a.mov")])
def test_sharpest_frame_is_selected_per_span(tmp_path, codec, name):
    clip = write_clip(tmp_path / name, generate_frames(10, sharp_indices={3, 19, 20, 47}), codec=codec)
    selected_frames = extract_frames_in_spans(clip, (0, 2), (2, 4), (4, 5), (9, 10))
    assert [round(frame.time * FPS) for frame in selected_frames] == [3, 19, 20, 47]


def test_variable_frame_rate_preserves_timestamps(tmp_path):
    times = np.cumsum([0] + [0.1] * 10 + [0.5] * 9)
    clip = write_clip(tmp_path / "a.mp4", generate_frames(4, sharp_indices={4, 16}), times=times)
    assert [frame.time for frame in extract_frames_in_spans(clip, (0, 1), (3, 5))] == pytest.approx([0.4, 4])


@pytest.mark.parametrize("degrees", [90, -90, 180])
def test_rotation_metadata_is_applied(tmp_path, degrees):
    clip = write_clip(tmp_path / "a.mov", [REFERENCE_IMAGE.rotate(-degrees, expand=True)] * 3, rotation=degrees)
    assert compute_mean_difference(extract_frames_in_spans(clip, (0, 1))[0].image) < 5


def encode_hlg_frame(image):
    """Encode `image` as an iPhone HDR frame: 10-bit BT.2020 HLG, reference white at 203 of 1,000 nits (BT.2408)."""
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    display_light = (np.asarray(image) / 255) ** 2.4 @ to_bt2020.T * 0.203
    scene_light = display_light * np.maximum(display_light @ [0.2627, 0.678, 0.0593], 1e-6)[..., None] ** (-0.2 / 1.2)
    log_segment = 0.17883277 * np.log(np.maximum(12 * scene_light - 0.28466892, 1e-6)) + 0.55991073
    signal = np.where(scene_light < 1 / 12, np.sqrt(3 * scene_light), log_segment)
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
    return frame.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=1)


def test_hdr_clip_is_tone_mapped_to_sdr(tmp_path):
    colours = {"pix_fmt": "yuv420p10le", "colorspace": 9, "color_primaries": 9, "color_trc": 18, "color_range": 1}
    clip = write_clip(tmp_path / "a.mov", [encode_hlg_frame(REFERENCE_IMAGE)] * 2, codec="libx265", **colours)
    assert compute_mean_difference(extract_frames_in_spans(clip, (0, 1))[0].image) < 5


def test_large_frame_is_downscaled(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [Image.new("RGB", (1280, 1440))])
    assert extract_frames_in_spans(clip, (0, 1))[0].image.size == (1080, 1215)


@pytest.mark.slow
def test_decode_budget_limits_search_to_span_centre(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "DECODE_BUDGET_PER_SECOND", 1)
    clip = write_clip(tmp_path / "a.mp4", generate_frames(20, sharp_indices={2, 22, 52, 73}))
    assert [round(frame.time * FPS) for frame in extract_frames_in_spans(clip, (0, 10), (10, 20))] == [22, 73]


def test_corruption_drops_only_affected_frames(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", generate_frames(6))
    with av.open(str(clip)) as container, clip.open("r+b") as file:
        for entry in container.streams.video[0].index_entries[10:20]:
            file.seek(entry.pos)
            file.write(bytes(entry.size))
    assert [frame is not None for frame in extract_frames_in_spans(clip, (0, 1), (2, 3), (5, 6))] == [True, False, True]


@pytest.mark.parametrize(
    ("transfer", "white_signal", "peak_signal"), [(HLG_TRANSFER, 0.75, 1), (PQ_TRANSFER, 0.58, 0.75)]
)
def test_hdr_highlights_are_not_clipped(transfer, white_signal, peak_signal):
    ramp = (np.linspace(white_signal, peak_signal, 400) * 65535).astype(np.uint16)
    levels = tone_map_pixels(np.tile(ramp[None, :, None], (4, 1, 3)), transfer)[0, :, 1]
    assert 210 < levels[0] < 240
    assert (levels == 255).mean() < 0.05
    assert (np.diff(levels.astype(int)) >= 0).all()
