"""Start time and UTC offset of a clip. Cameras fill MP4's `creation_time` field in different ways.

- An iPhone adds its own field, with the start time and the time zone.
- Android writes the end time, in UTC. The file name has the start, usually in local time.
- Dashcams and action cameras write local time labelled as UTC. Most dashcams write the end, and put the start in the
  file name.
- LosslessCut keeps the original time, and appends the range of the cut to the file name.
- A GoPro splits a long recording into chapters, and recent models give all of them the time of the first.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

SECONDS_PER_HOUR = 3600
TOLERANCE_SECONDS = 10
"""Maximum difference between the time in a file name and the time in the metadata."""
_FILE_NAME_TIME_PATTERN = re.compile(r"(20\d\d)[-_.年]?(\d\d)[-_.月]?(\d\d)[-_ T日]*(\d\d)[-_.时]?(\d\d)[-_.分]?(\d\d)")
_SHORT_YEAR_TIME_PATTERN = re.compile(r"(?<!\d)([1-3]\d)(\d\d)(\d\d)[-_ T]?(\d\d)(\d\d)(\d\d)(?!\d)")
_CUT_RANGE_PATTERN = re.compile(r"-(\d\d)\.(\d\d)\.(\d\d\.\d{3})-(\d\d)\.(\d\d)\.(\d\d\.\d{3})")
_EDITED_NAME_PATTERN = re.compile(r"(?<![a-z])(?:trim(?:med)?|cut|edit(?:ed)?)(?![a-z])|剪", re.IGNORECASE)
_CHAPTER_PATTERN = re.compile(r"(?P<family>G[HXP])(?P<chapter>\d\d)(?P<suffix>\d{4}\.mp4)", re.IGNORECASE)
_GOPRO_NAME_PATTERN = re.compile(r"G(?:OPR|[HXP]\d\d)\d{4}", re.IGNORECASE)
CLOCK_TOLERANCE_SECONDS = 7 * 60
"""Maximum camera clock error at which the time zone can still be inferred."""
FRACTIONAL_UTC_OFFSETS = (-3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5)
_TIME_ZONE_STEP_SECONDS = 1800


@dataclass(frozen=True)
class ClipStartTime:
    start: float
    """Seconds since 1970. Unless `is_utc`, this is the camera's local time, in an unknown zone."""
    is_utc: bool = False
    utc_offset_hours: float | None = None
    """Local time minus UTC, or None if unknown."""
    lead_seconds: float = 0
    """Seconds of video between `start` and the first frame: earlier chapters, or a part that was cut off."""
    may_be_end: bool = False
    """Whether `start` may instead be the end of the recording."""
    recorded_seconds: float | None = None
    """Time between the file name's and the metadata's timestamps, if it differs from the clip's real duration."""
    is_edited: bool = False
    """Whether an unknown length may have been cut from the start."""
    missing_chapter_count: int = 0
    """Number of earlier chapters that are unavailable, and so not included in `lead_seconds`."""


def infer_utc_offset(
    local_seconds: float, utc_seconds: float, tolerance_seconds: float = TOLERANCE_SECONDS
) -> float | None:
    """Return `local_seconds` minus `utc_seconds` in hours, or None if no time zone is within `tolerance_seconds`."""
    hours = round((local_seconds - utc_seconds) / SECONDS_PER_HOUR * 4) / 4
    is_time_zone = hours in range(-12, 15) or hours in FRACTIONAL_UTC_OFFSETS
    error_seconds = abs(local_seconds - utc_seconds - hours * SECONDS_PER_HOUR)
    return hours if is_time_zone and error_seconds <= tolerance_seconds else None


def _parse_datetime(text: str) -> datetime | None:
    """A camera whose clock was never set writes 1904 or 1970. FFmpeg joins a repeated field with semicolons."""
    try:
        time = datetime.fromisoformat(text.partition(";")[0].strip())
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC) if time.year >= 2000 else None


def _parse_file_name_time(name: str, creation_time: datetime | None) -> float | None:
    if match := _FILE_NAME_TIME_PATTERN.search(name):
        time = _parse_datetime("{}-{}-{}T{}:{}:{}".format(*match.groups()))
    elif match := _SHORT_YEAR_TIME_PATTERN.search(name):
        time = _parse_datetime("20{}-{}-{}T{}:{}:{}".format(*match.groups()))
        # Twelve digits can also be a serial number, or a date that starts with the day.
        if time and creation_time and abs(time - creation_time).days:
            return None
    else:
        return None
    return time.timestamp() if time else None


def _read_recording_start(tags: Mapping[str, str], name: str, real_seconds: float) -> ClipStartTime | None:
    """Return the start of a recording of `real_seconds`, before any edits."""
    apple_time = _parse_datetime(tags.get("com.apple.quicktime.creationdate", ""))
    if apple_time:
        utc_offset_hours = infer_utc_offset(apple_time.replace(tzinfo=UTC).timestamp(), apple_time.timestamp())
        return ClipStartTime(apple_time.timestamp(), True, utc_offset_hours)
    creation_time = _parse_datetime(tags.get("creation_time", ""))
    file_name_time = _parse_file_name_time(name, creation_time)
    if creation_time is None:
        return None if file_name_time is None else ClipStartTime(file_name_time)
    is_android = any(tag.startswith("com.android.") for tag in tags)
    start_before_creation = creation_time.timestamp() - real_seconds
    if file_name_time is None and is_android:
        return ClipStartTime(start_before_creation, True)
    if file_name_time is None:
        is_gopro = "firmware" in tags or bool(_GOPRO_NAME_PATTERN.match(name))
        return ClipStartTime(creation_time.timestamp(), may_be_end=not is_gopro)
    for start in (creation_time.timestamp(), start_before_creation):
        utc_offset_hours = infer_utc_offset(file_name_time, start)
        if utc_offset_hours == 0 and not is_android:
            return ClipStartTime(file_name_time)
        if utc_offset_hours is not None:
            return ClipStartTime(file_name_time - utc_offset_hours * SECONDS_PER_HOUR, True, utc_offset_hours or None)
    # The time zone between the two timestamps is unknown, so their difference is known only modulo its step.
    recorded_seconds = (creation_time.timestamp() - file_name_time) % _TIME_ZONE_STEP_SECONDS
    recorded_seconds += real_seconds // _TIME_ZONE_STEP_SECONDS * _TIME_ZONE_STEP_SECONDS
    return ClipStartTime(file_name_time, recorded_seconds=recorded_seconds)


def read_start_time(tags: Mapping[str, str], name: str, duration: float, speed: float = 1) -> ClipStartTime | None:
    """Return the start time from the metadata `tags` and the file `name`, or None if neither has one.

    The clip plays for `duration` seconds, each of which took `speed` real seconds.
    """
    clock = _read_recording_start(tags, name, duration * speed)
    if clock is None:
        return None
    cut_ranges = _CUT_RANGE_PATTERN.findall(name)
    if not cut_ranges:
        return replace(clock, is_edited=bool(_EDITED_NAME_PATTERN.search(name)))
    if _parse_file_name_time(name, None) is None and not _GOPRO_NAME_PATTERN.match(name):
        # The metadata may hold the end of the original, whose duration is unknown.
        clock = replace(clock, is_edited=True, may_be_end=False)
    cut_starts, cut_ends = (
        [3600 * int(fields[index]) + 60 * int(fields[index + 1]) + float(fields[index + 2]) for fields in cut_ranges]
        for index in (0, 3)
    )
    # A lossless cut starts at the keyframe before the requested time.
    keyframe_seconds = min(max(duration - (cut_ends[-1] - cut_starts[-1]), 0), TOLERANCE_SECONDS)
    return replace(clock, lead_seconds=sum(cut_starts) - keyframe_seconds, recorded_seconds=None)


def get_chapter_index(name: str) -> int | None:
    """Return the number of chapters before the GoPro file `name`, or None if it is not named as a chapter."""
    match = _CHAPTER_PATTERN.fullmatch(PurePosixPath(name).name)
    # Up to the HERO5, GOPR0042.MP4 is followed by GP010042.MP4.
    return max(0, int(match["chapter"]) - (match["family"].upper() != "GP")) if match else None


def get_previous_chapter_name(name: str) -> str | None:
    """Return the file name of the chapter before this one, such as GX010042.MP4 for GX020042.MP4, if there is one."""
    match = _CHAPTER_PATTERN.fullmatch(name)
    if not match or not get_chapter_index(name):
        return None
    chapter = int(match["chapter"]) - 1
    return f"{match['family']}{chapter:02}{match['suffix']}" if chapter else f"GOPR{match['suffix']}"
