import shutil
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image

from streetsafe import api
from streetsafe.errors import AnswerRequiredError, InputError
from streetsafe.imagery.video import frames
from streetsafe.imagery.video.start_times import SECONDS_PER_HOUR
from streetsafe.rides.sampling_options import FrameSampling
from streetsafe.spatial.datums import convert_from_wgs84
from streetsafe.storage import imports, photos, registry
from streetsafe.workflows.ingestion.file_import import import_files
from tests.support import clips, processes
from tests.support.clips import (
    START_TIMESTAMP,
    convert_offset_to_lat_lon,
    format_iso_timestamp,
    generate_frames,
    generate_northward_track,
    write_clip,
    write_track,
)
from tests.support.frames import FRAME_PATHS, LOCATIONS_CSV

SHARP_FRAME_INDICES = {3, 17, 23, 36, 44}
"""One sharp frame in the central half of each 20 m interval of a ride at 10 m/s."""
EXPECTED_NORTHINGS = [6, 34, 46, 72, 88]
"""The northing in metres of each frame in `SHARP_FRAME_INDICES`."""


def write_ten_second_clip(path, **options):
    path.parent.mkdir(exist_ok=True)
    return write_clip(path, generate_frames(10, SHARP_FRAME_INDICES), **options)


def build_creation_time_tags(seconds):
    return {"creation_time": format_iso_timestamp(START_TIMESTAMP + seconds)}


def get_northings(study):
    return clips.convert_latitude_to_metres(photos.read_photo_table(study)["lat"]).round().tolist()


@pytest.fixture
def clip(tmp_path):
    return write_ten_second_clip(tmp_path / "骑行 1.MP4")


@pytest.fixture
def track(tmp_path):
    return write_track(tmp_path / "轨迹.gpx", generate_northward_track(60))


@pytest.fixture
def study_with_clip(study, clip, track):
    import_files(study, [clip], track)
    return study


@pytest.mark.slow
def test_import_locates_sharpest_frame_per_interval(study_with_clip):
    assert get_northings(study_with_clip) == EXPECTED_NORTHINGS


@pytest.mark.slow
def test_frame_name_includes_clip_and_timestamp(study_with_clip):
    assert photos.read_photo_table(study_with_clip)["name"].iloc[1] == "骑行 1.MP4_00m03.40s.jpg"


@pytest.mark.slow
def test_frame_heading_follows_track(study, clip, tmp_path):
    import_files(
        study, [clip], write_track(tmp_path / "east.gpx", [convert_offset_to_lat_lon(0, 10 * n) for n in range(11)])
    )
    assert set(photos.read_photo_table(study)["heading"]) == {90}


@pytest.mark.slow
def test_import_command_accepts_spacing_and_shift(cli, study, clip, track):
    cli("import", study.name, clip, "--locations", track, "--every", 50, "--shift", 30)
    assert [metres // 50 for metres in get_northings(study)] == [6, 7]


EMBEDDED_GPS_ENCODERS = {
    "GPS5": lambda n: clips.pack_gps5(
        [convert_offset_to_lat_lon(10 * n), convert_offset_to_lat_lon(10 * n + 5)], utc=START_TIMESTAMP + n
    ),
    "GPS9": lambda n: clips.pack_gps9(
        [convert_offset_to_lat_lon(10 * n), convert_offset_to_lat_lon(10 * n + 5)], utc=START_TIMESTAMP + n
    ),
    "CAMM 5": lambda n: clips.pack_camm5(convert_offset_to_lat_lon(10 * n)),
    "CAMM 6": lambda n: clips.pack_camm6(convert_offset_to_lat_lon(10 * n)),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", EMBEDDED_GPS_ENCODERS)
def test_embedded_gps_requires_no_track(study, tmp_path, kind):
    clip = write_ten_second_clip(
        tmp_path / "a.mp4",
        samples=list(map(EMBEDDED_GPS_ENCODERS[kind], range(11))),
        tags=build_creation_time_tags(8 * SECONDS_PER_HOUR),
    )
    import_files(study, [clip])
    assert get_northings(study) == EXPECTED_NORTHINGS
    assert photos.read_photo_table(study)["taken"].iloc[1] == "2024-05-01T09:00:03"


@pytest.mark.slow
def test_camm_track_with_delay_only_edit_list_is_parsed(study, tmp_path):
    clip = write_ten_second_clip(
        tmp_path / "a.mp4", samples=[None, None, *map(EMBEDDED_GPS_ENCODERS["CAMM 6"], range(2, 11))]
    )
    content = bytearray(clip.read_bytes())
    box = content.rindex(b"elst") - 4
    assert struct.unpack_from(">I8xI", content, box) == (40, 2)
    struct.pack_into(">I4s4xI", content, box, 28, b"elst", 1)
    struct.pack_into(">I4s", content, box + 28, 12, b"free")
    clip.write_bytes(content)
    import_files(study, [clip])
    assert get_northings(study) == EXPECTED_NORTHINGS[1:]


@pytest.mark.slow
def test_gopro_without_gps_fix_falls_back_to_track(study, tmp_path, track):
    clip = write_ten_second_clip(tmp_path / "a.mp4", samples=[clips.pack_gps5([(40, -100)], fix_type=0)] * 10)
    import_files(study, [clip], track)
    assert get_northings(study) == EXPECTED_NORTHINGS


TIMESTAMP_CASES = {
    "local time": ("a.mp4", build_creation_time_tags(8 * SECONDS_PER_HOUR)),
    "the end, unmarked": ("a.mp4", build_creation_time_tags(10)),
    "Android": ("a.mp4", build_creation_time_tags(10) | {"com.android.version": "14"}),
    "Apple": (
        "a.mov",
        build_creation_time_tags(999) | {"com.apple.quicktime.creationdate": "2024-05-01T09:00:00+0800"},
    ),
    "the name": ("2024_0501_090000_001.mp4", {}),
    "none, but as long as the track": ("a.mp4", {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("offset", [None, 8])
@pytest.mark.parametrize("timestamp_case", TIMESTAMP_CASES)
def test_each_timestamp_source_aligns_with_track(study, tmp_path, timestamp_case, offset):
    name, tags = TIMESTAMP_CASES[timestamp_case]
    track = write_track(tmp_path / "short.gpx", generate_northward_track(10))
    import_files(study, [write_ten_second_clip(tmp_path / name, tags=tags)], track, utc_offset=offset)
    assert get_northings(study) == EXPECTED_NORTHINGS


@pytest.mark.slow
def test_ambiguous_time_zone_requires_offset(study, tmp_path):
    track = write_track(
        tmp_path / "long.gpx",
        [*generate_northward_track(20), *[None] * (SECONDS_PER_HOUR - 21), *generate_northward_track(20)],
    )
    clip = write_ten_second_clip(tmp_path / "a.mp4", tags=build_creation_time_tags(8 * SECONDS_PER_HOUR))
    with pytest.raises(InputError, match="Several time zones would fit"):
        import_files(study, [clip], track)
    import_files(study, [clip], track, utc_offset=8)
    assert photos.read_photo_table(study)["taken"].iloc[0] == "2024-05-01T09:00:00"


@pytest.mark.slow
def test_clip_without_timestamp_requires_shift_on_longer_track(study, tmp_path, track):
    clip = write_ten_second_clip(tmp_path / "a.mp4", tags={})
    with pytest.raises(InputError, match="no time"):
        import_files(study, [clip], track)
    import_files(study, [clip], track, sampling=FrameSampling(shift=20))
    assert get_northings(study) == [200 + metres for metres in EXPECTED_NORTHINGS]


@pytest.mark.slow
def test_time_mismatch_error_reports_both_ranges(study, tmp_path, track):
    clip = write_ten_second_clip(tmp_path / "a.mp4", tags=build_creation_time_tags(48 * SECONDS_PER_HOUR))
    with pytest.raises(InputError, match=r"from 2024-05-02 17:00:00 .* from 2024-05-01 01:00:00"):
        import_files(study, [clip], track, utc_offset=8)


@pytest.mark.slow
def test_gcj02_track_is_converted(study, clip, tmp_path):
    lat, lon = np.transpose(generate_northward_track(10))
    gcj02_locations = np.column_stack(convert_from_wgs84(lon, lat, "gcj02")[::-1]).tolist()
    import_files(study, [clip], write_track(tmp_path / "gaode.gpx", gcj02_locations), "gcj02")
    assert get_northings(study) == EXPECTED_NORTHINGS


@pytest.mark.slow
def test_frames_in_track_gap_are_skipped(study, tmp_path):
    locations = [None if 4 < second < 30 else location for second, location in enumerate(generate_northward_track(34))]
    summary = import_files(
        study, [write_clip(tmp_path / "a.mp4", generate_frames(34))], write_track(tmp_path / "g.gpx", locations)
    )
    assert [metres // 20 for metres in get_northings(study)] == [0, 1, 15, 16]
    assert "no position for 26 s" in " ".join(map(str, summary.notes))


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [("2024_0501_090000_01.MP4", "2024_0501_090010_02.MP4"), ("GX010042.MP4", "GX020042.MP4")],
    ids=["dashcam", "GoPro chapters"],
)
def test_consecutive_clips_are_aligned_sequentially(study, tmp_path, track, names):
    (card_directory := tmp_path / "card").mkdir()
    images = list(generate_frames(20))
    for name, clip_images in zip(names, (images[:50], images[50:]), strict=True):
        write_clip(card_directory / name, clip_images, tags=build_creation_time_tags(8 * SECONDS_PER_HOUR))
    import_files(study, [card_directory], track)
    assert [metres // 20 for metres in get_northings(study)] == list(range(10))


@pytest.mark.slow
def test_mixed_directory_is_single_import_and_skips_invalid_clip(study, tmp_path, track):
    directory = write_ten_second_clip(tmp_path / "都江堰" / "a.mp4").parent
    shutil.copy(FRAME_PATHS[0], directory)
    (directory / "b.mov").write_text("not a clip at all")
    summary = import_files(study, [directory], track, utc_offset=8)
    assert [record.content_counts["photos"] for record in imports.list_imports(study)] == [6]
    assert list(summary.refused) == ["b.mov"]


def test_zipped_clip_is_reported_as_skipped(study, clip, tmp_path):
    with zipfile.ZipFile(tmp_path / "ride.zip", "w") as archive:
        archive.write(clip, "a.mp4")
    with pytest.raises(InputError, match="Unzip them first"):
        import_files(study, [tmp_path / "ride.zip"])


@pytest.mark.slow
def test_renamed_duplicate_is_skipped_without_decoding(study_with_clip, clip, track, monkeypatch):
    monkeypatch.delattr(frames._FrameReader, "read_frames")
    summary = import_files(study_with_clip, [clip.rename(clip.with_name("copy.mp4"))], track)
    assert summary.format_headline().startswith("Added: 0. Already in the study: 5.")


@pytest.mark.slow
def test_reimport_with_different_shift_requires_undo(study_with_clip, clip, track):
    with pytest.raises(InputError, match="Undo that import first"):
        import_files(study_with_clip, [clip], track, sampling=FrameSampling(shift=3))
    imports.undo_import(study_with_clip, 1)
    import_files(study_with_clip, [clip], track, sampling=FrameSampling(shift=3))
    assert get_northings(study_with_clip) == [30 + metres for metres in EXPECTED_NORTHINGS]


@pytest.mark.slow
def test_correct_command_rejects_clip_import(cli, study_with_clip):
    assert "Undo it, and import the clips again" in cli("correct", study_with_clip.name, 1, "--utc-offset", 8).err


@pytest.mark.slow
def test_undo_deletes_all_frames(study_with_clip):
    imports.undo_import(study_with_clip, 1)
    assert photos.read_photo_table(study_with_clip).empty
    assert list(study_with_clip.directory.rglob("*.jpg")) == []


@pytest.mark.slow
def test_killed_import_resumes_to_same_result(study, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", generate_frames(60))
    track = write_track(tmp_path / "a.gpx", generate_northward_track(60, speed=20))
    with processes.start_command("import", study.name, clip, "--locations", track) as process:
        processes.wait_until(lambda: photos.has_photo_files(study), poll_interval=0.005)
        process.kill()
    stored_count = len(photos.read_photo_table(study))
    assert import_files(study, [clip], track).already_there == stored_count
    assert [record.finished for record in imports.list_imports(study)][-1]
    uninterrupted_study = registry.open_study(f"{study.name} unbroken", create=True)
    import_files(uninterrupted_study, [clip], track)
    assert photos.read_photo_table(study).equals(photos.read_photo_table(uninterrupted_study))


def write_truncated_clip(path, **options):
    content = write_ten_second_clip(path, **options).read_bytes()
    path.write_bytes(content[: len(content) * 2 // 3])


def write_zeroed_clip(path):
    content = write_ten_second_clip(path).read_bytes()
    start, stop = content.index(b"mdat") + 4, content.rindex(b"moov") - 4
    path.write_bytes(content[:start] + bytes(stop - start) + content[stop:])


INVALID_CLIP_WRITERS = {
    "empty": lambda path: path.touch(),
    "not a video": lambda path: shutil.copy(FRAME_PATHS[0], path),
    "cut off: the end of the file": write_truncated_clip,
    "cut off: the file ends": lambda path: write_truncated_clip(path, flags="+faststart"),
    "damaged": write_zeroed_clip,
    "not a ride": lambda path: write_ten_second_clip(path, tags={"com.apple.quicktime.content.identifier": "1"}),
    "unstitched 360°": lambda path: write_ten_second_clip(path, tags={"firmware": "FS1.04.01.70.00"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("expected_message", INVALID_CLIP_WRITERS)
def test_invalid_clip_error_reports_cause(cli, study, tmp_path, track, expected_message):
    INVALID_CLIP_WRITERS[expected_message](tmp_path / "a.mp4")
    result = cli("import", study.name, tmp_path / "a.mp4", "--locations", track)
    assert result.status == 2
    assert f"a.mp4: {expected_message}" in result.err


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ([], "no position"),
        (["--locations", LOCATIONS_CSV], "A table cannot"),
        (["--every", "nan"], "at least 2 metres"),
    ],
)
def test_rejected_clip_creates_no_study(cli, clip, options, expected_message):
    assert expected_message in cli("import", "Never made", clip, *options).err
    assert not registry.get_study_directory("Never made").exists()


@pytest.mark.slow
def test_stationary_track_is_rejected(study, clip, tmp_path):
    with pytest.raises(InputError, match="no movement"):
        import_files(study, [clip], write_track(tmp_path / "still.gpx", generate_northward_track(10, speed=0)))


def test_distant_clip_requires_confirmation(ride_study, tmp_path):
    with pytest.raises(AnswerRequiredError, match="km from the rest"):
        import_files(
            ride_study,
            [write_ten_second_clip(tmp_path / "a.mp4", samples=list(map(EMBEDDED_GPS_ENCODERS["CAMM 5"], range(11))))],
        )


@pytest.mark.slow
def test_preview_renders_route_without_importing(cli, clip, track, tmp_path):
    result = cli("import", "Only previewed", clip, "--locations", track, "--preview", tmp_path / "route.png")
    assert "Route: 0.10 km. Frames to take: 5." in result.out
    assert Image.open(tmp_path / "route.png").convert("L").crop((1250, 430, 1600, 650)).entropy() > 5
    assert not registry.get_study_directory("Only previewed").exists()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_api_imports_and_scores_clip(study, tmp_path, track):
    clip = write_clip(tmp_path / "a.mp4", [Image.open(frame) for frame in FRAME_PATHS[:3] for _ in range(10)])
    assert api.import_video(study.name, clip, track) == 3
    assert api.read_study(study.name)["score"].count() == 3


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_clip_without_location_is_scored_at_one_fps(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [Image.open(frame) for frame in FRAME_PATHS[:3] for _ in range(clips.FPS)])
    scores = api.score(clip, model="refined")
    assert scores["photo"].str[:11].tolist() == ["a.mp4_00m00", "a.mp4_00m01", "a.mp4_00m02"]
    assert scores["score"].notna().all()
