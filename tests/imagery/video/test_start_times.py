import pytest

from streetsafe.imagery.video.start_times import SECONDS_PER_HOUR, ClipStartTime, read_start_time
from tests.support.clips import START_TIMESTAMP, format_iso_timestamp

LOCAL_START = START_TIMESTAMP + 8 * SECONDS_PER_HOUR
DURATION_SECONDS = 100
ANDROID = {"com.android.version": "14", "creation_time": format_iso_timestamp(START_TIMESTAMP + DURATION_SECONDS)}
APPLE = {
    "com.apple.quicktime.creationdate": "2024-05-01T09:00:00+0800",
    "creation_time": format_iso_timestamp(START_TIMESTAMP + 5 * SECONDS_PER_HOUR),
}
CAMERAS = {
    "iPhone, exported later": (APPLE, "IMG_0001.MOV", ClipStartTime(START_TIMESTAMP, True, 8)),
    "Android": (ANDROID, "VID_20240501_090000.mp4", ClipStartTime(START_TIMESTAMP, True, 8)),
    "Android, renamed": (ANDROID, "都江堰.mp4", ClipStartTime(START_TIMESTAMP, True)),
    "Android, at the start": (
        ANDROID | {"creation_time": format_iso_timestamp(START_TIMESTAMP)},
        "20240501_090000.mp4",
        ClipStartTime(START_TIMESTAMP, True, 8),
    ),
    "Pixel, named in UTC": (ANDROID, "PXL_20240501_010000123.mp4", ClipStartTime(START_TIMESTAMP, True)),
    "dashcam": (
        {"creation_time": format_iso_timestamp(LOCAL_START)},
        "2024_0501_090000_001.MP4",
        ClipStartTime(LOCAL_START),
    ),
    "dashcam, writing the end": (
        {"creation_time": format_iso_timestamp(LOCAL_START + DURATION_SECONDS)},
        "NO20240501-090000-000123.MP4",
        ClipStartTime(LOCAL_START),
    ),
    "dashcam, with only a name": ({}, "2024年05月01日09时00分00秒.mp4", ClipStartTime(LOCAL_START)),
    "GoPro": ({"creation_time": format_iso_timestamp(LOCAL_START)}, "GX010042.MP4", ClipStartTime(LOCAL_START)),
    "a time that is stored twice": (
        {"creation_time": f"{format_iso_timestamp(LOCAL_START)};{format_iso_timestamp(LOCAL_START)}"},
        "a.mp4",
        ClipStartTime(LOCAL_START, may_be_end=True),
    ),
    "dashcam, with a two-digit year": ({}, "FILE240501-090000F.MP4", ClipStartTime(LOCAL_START)),
    "dashcam, with a two-digit year and the end": (
        {"creation_time": format_iso_timestamp(LOCAL_START + DURATION_SECONDS)},
        "240501_090000_001_FH.MP4",
        ClipStartTime(LOCAL_START),
    ),
    "a serial number that resembles a date": (
        {"creation_time": format_iso_timestamp(LOCAL_START)},
        "110203040506.MP4",
        ClipStartTime(LOCAL_START, may_be_end=True),
    ),
    "Android, paused for a quarter of an hour": (
        ANDROID | {"creation_time": format_iso_timestamp(START_TIMESTAMP + DURATION_SECONDS + 900)},
        "VID_20240501_090000.mp4",
        ClipStartTime(LOCAL_START, recorded_seconds=1000),
    ),
    "cut with LosslessCut, two seconds after a keyframe": (
        {"creation_time": format_iso_timestamp(START_TIMESTAMP + 500)},
        "VID_20240501_090000-00.01.22.000-00.03.00.000.mp4",
        ClipStartTime(LOCAL_START, lead_seconds=80),
    ),
    "trimmed in Windows": ({}, "20240501_090000_Trim.mp4", ClipStartTime(LOCAL_START, is_edited=True)),
    "never set": ({"creation_time": "1970-01-01T00:00:09Z"}, "a.mp4", None),
    "a number that is no date": ({}, "20991399999999.mp4", None),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_start_time_is_parsed_per_camera(camera):
    tags, name, expected = CAMERAS[camera]
    assert read_start_time(tags, name, DURATION_SECONDS) == expected
