import numpy as np
import pytest
from PIL import Image, ImageDraw

from streetsafe import api
from streetsafe.errors import AnswerRequiredError, InputError
from streetsafe.imagery.video.frames import extract_sharpest_frames
from streetsafe.rides.clip_sync import SyncPoint, parse_sync_point
from streetsafe.rides.frame_sampling import plan_ride, read_clip_set
from streetsafe.rides.sampling_options import FrameSampling
from streetsafe.spatial.track_files import read_track
from tests.support import clips
from tests.support.clips import FPS, START_TIMESTAMP, convert_offset_to_lat_lon, generate_frames, write_clip

TRACK_SECONDS = np.arange(-60, 300)
LOCAL_TIME = 8 * 3600


def write_track(directory, northings=5 * TRACK_SECONDS):
    """Write a track that by default runs north at 5 m/s, and passes 0 m at `START_TIMESTAMP`."""
    locations = [convert_offset_to_lat_lon(metres) for metres in northings]
    return clips.write_track(directory / "ride.gpx", locations, START_TIMESTAMP + TRACK_SECONDS[0])


def build_tags(seconds, **android_tags):
    tags = {f"com.android.{name.replace('_', '.')}": value for name, value in android_tags.items()}
    return tags | {"creation_time": clips.format_iso_timestamp(START_TIMESTAMP + seconds)}


def plan_clips(source, track, answers=None, **options):
    points = read_track(track) if track else None
    return plan_ride(read_clip_set([source]), points, None, FrameSampling(**options), answers or {})


def get_extent(ride):
    """Return the northings in metres at which the route of `ride` starts and ends."""
    return [round(clips.convert_latitude_to_metres(lat)) for lat in (ride.legs[0].lat[0], ride.legs[-1].lat[-1])]


@pytest.fixture
def track(tmp_path):
    return write_track(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "tags", "expected_extent"),
    [
        ("240501_090000_001_FH.MP4", build_tags(LOCAL_TIME + 8), [0, 40]),
        ("VID_20240501_090000-00.01.20.000-00.01.28.000.mp4", build_tags(200), [400, 440]),
        ("20240501_090000.mp4", build_tags(2, capture_fps=str(4 * FPS)), [0, 10]),
        ("20240501_090000.mp4", build_tags(80, capture_fps=str(FPS / 10)), [0, 400]),
        ("20240501_090000.mp4", build_tags(8, capture_fps=str(2 * FPS)), [0, 40]),
    ],
    ids=["stamped at the end", "trimmed", "slow motion", "time-lapse", "low light"],
)
def test_unambiguous_clip_is_located_without_claiming_fit(tmp_path, track, name, tags, expected_extent):
    ride = plan_clips(write_clip(tmp_path / name, generate_frames(8), tags=tags), track)
    assert get_extent(ride) == expected_extent
    assert not [note for note in ride.notes if "fits" in str(note)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "tags", "topic", "expected_extents"),
    [
        ("a.mp4", build_tags(LOCAL_TIME), "stamp", {"start": [0, 40], "end": [-40, 0]}),
        ("GH030042.MP4", build_tags(LOCAL_TIME), "chapter", {"start": [0, 40], "follow": [80, 120]}),
        (
            "VID_20240501_090000.mp4",
            build_tags(128, version="14"),
            "edit",
            {"start": [0, 40], "end": [600, 640], "spread": [0, 640]},
        ),
    ],
)
def test_ambiguous_start_requires_answer(tmp_path, track, name, tags, topic, expected_extents):
    clip = write_clip(tmp_path / name, generate_frames(8), tags=tags)
    with pytest.raises(AnswerRequiredError) as raised:
        plan_clips(clip, track)
    assert raised.value.question.topic == topic
    extents = {option: get_extent(plan_clips(clip, track, {topic: option})) for option in expected_extents}
    assert extents == expected_extents


@pytest.mark.slow
@pytest.mark.parametrize("names", [("GH010042.MP4", "GH020042.MP4"), ("GOPR0042.MP4", "GP010042.MP4")])
def test_chapter_imported_alone_follows_earlier_chapter(tmp_path, track, names):
    write_clip(tmp_path / names[0], generate_frames(8))
    assert get_extent(plan_clips(write_clip(tmp_path / names[1], generate_frames(4)), track)) == [40, 60]


@pytest.mark.slow
def test_untagged_time_lapse_requires_speed(tmp_path, track, monkeypatch):
    monkeypatch.setattr(clips, "FPS", 25)
    clip = write_clip(tmp_path / "GX010310.MP4", generate_frames(4))
    with pytest.raises(AnswerRequiredError, match="may be a time-lapse"):
        plan_clips(clip, track)
    assert get_extent(plan_clips(clip, track, {"speed": "15"})) == [0, 300]
    assert get_extent(plan_clips(clip, track, speed=12)) == [0, 240]


def test_time_warp_speed_comes_from_satellite_time(tmp_path):
    samples = [clips.pack_gps5([convert_offset_to_lat_lon(150 * n)], utc=START_TIMESTAMP + 30 * n) for n in range(9)]
    ride = plan_clips(write_clip(tmp_path / "a.mp4", generate_frames(8), samples=samples), None)
    assert (get_extent(ride), ride.frame_count) == ([0, 1200], 8 * FPS)


@pytest.mark.slow
def test_frames_are_at_least_half_spacing_apart(tmp_path, track):
    images = generate_frames(12, sharp_indices={19, 20, 39, 40})
    (located_clip,) = plan_clips(write_clip(tmp_path / "GX010001.MP4", images), track).clips
    frames = extract_sharpest_frames(located_clip.clip, [span for _, span in located_clip.spans])
    assert min(np.diff([5 * frame.time for frame in frames])) >= 10


def write_clip_with_stop(path, tags):
    """Write 36 s in which the picture stands still from 12 s to 24 s."""
    images = list(generate_frames(24))
    return write_clip(path, images[: 12 * FPS] + [images[12 * FPS]] * 12 * FPS + images[12 * FPS :], tags=tags)


@pytest.fixture
def track_with_stop(tmp_path):
    return write_track(tmp_path, 5 * (TRACK_SECONDS - (TRACK_SECONDS - 12).clip(0, 12)))


@pytest.mark.slow
@pytest.mark.parametrize("stamp_seconds", [0, 36], ids=["start", "end"])
def test_picture_motion_settles_stamp(tmp_path, track_with_stop, stamp_seconds):
    ride = plan_clips(write_clip_with_stop(tmp_path / "a.mp4", build_tags(stamp_seconds)), track_with_stop)
    assert get_extent(ride) == [0, 120]
    assert "The clock fits the track" in str(ride.notes[-1])


@pytest.mark.slow
def test_picture_motion_detects_wrong_clock(tmp_path, track_with_stop):
    clip = write_clip_with_stop(tmp_path / "GX010001.MP4", build_tags(9))
    with pytest.raises(AnswerRequiredError, match="clock is probably wrong"):
        plan_clips(clip, track_with_stop)
    assert list(plan_clips(clip, track_with_stop, {"mismatch": "skip"}).refused) == [clip.name]


@pytest.mark.slow
def test_sync_corrects_clock_of_all_clips(tmp_path, track):
    write_clip(tmp_path / "2016_0101_000000.MP4", generate_frames(8), tags={})
    write_clip(tmp_path / "2016_0101_000008.MP4", generate_frames(4), tags={})
    sync = parse_sync_point("2016_0101_000008.MP4@0:02,{},{}".format(*convert_offset_to_lat_lon(500, 12)))
    assert get_extent(plan_clips(tmp_path, track, sync=sync)) == [450, 510]


@pytest.mark.slow
def test_sync_on_repeated_road_requires_pass(tmp_path):
    track = write_track(tmp_path, 500 - 5 * np.abs(TRACK_SECONDS - 100))
    clip = write_clip(tmp_path / "a.mp4", generate_frames(4), tags={})
    sync = SyncPoint(0, *convert_offset_to_lat_lon(200))
    with pytest.raises(AnswerRequiredError, match="passes that position 2 times"):
        plan_clips(clip, track, sync=sync)
    assert get_extent(plan_clips(clip, track, {"sync_pass": "2"}, sync=sync)) == [200, 180]


@pytest.mark.parametrize(
    ("sync", "expected_message"),
    [
        (SyncPoint(1, *convert_offset_to_lat_lon(0, 80)), "does not pass"),
        (SyncPoint(1, *convert_offset_to_lat_lon(60)), "stands still"),
        (SyncPoint(9, *convert_offset_to_lat_lon(0)), "no frame at 9 s"),
        (SyncPoint(1, *convert_offset_to_lat_lon(0), "b.mp4"), "Name the clip"),
    ],
)
def test_invalid_sync_point_is_rejected(tmp_path, track_with_stop, sync, expected_message):
    with pytest.raises(InputError, match=expected_message):
        plan_clips(write_clip(tmp_path / "a.mp4", generate_frames(2)), track_with_stop, sync=sync)


@pytest.mark.slow
def test_command_and_api_name_option_that_answers(cli, tmp_path, track):
    clip = write_clip(tmp_path / "a.mp4", generate_frames(8))
    assert "Add --clip-time with one of these: start (" in cli("import", "Asked", clip, "--locations", track).err
    assert "Added: 2." in cli("import", "Asked", clip, "--locations", track, "--clip-time", "end").out
    with pytest.raises(InputError, match="Set clip_time to one of these"):
        api.preview_video(clip, track)


def test_unsupported_video_is_rejected_by_name(tmp_path):
    image = Image.new("RGB", (160, 80))
    for centre in (40, 120):
        ImageDraw.Draw(image).circle((centre, 40), 40, "skyblue")
    write_clip(tmp_path / "fisheye.mp4", [image] * 2)
    write_clip(tmp_path / "panorama.mp4", [Image.new("RGB", (160, 80), "skyblue")] * 2)
    for name in ("a.TS", "GS010001.360"):
        (tmp_path / name).write_bytes(b"G")
    causes = {name: message.partition(":")[0] for name, message in read_clip_set([tmp_path]).refused.items()}
    assert causes == {"a.TS": "another format"} | dict.fromkeys(
        ["fisheye.mp4", "GS010001.360"], "unstitched 360° video"
    )


def test_sparse_variable_frame_rate_has_frame_in_each_span(tmp_path, track):
    clip = write_clip(tmp_path / "GX010001.MP4", list(generate_frames(1))[:3], times=[1e-3, 4.4, 8.8])
    (located_clip,) = plan_clips(clip, track).clips
    assert all(extract_sharpest_frames(located_clip.clip, [span for _, span in located_clip.spans]))
