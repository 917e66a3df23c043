"""Preview of the route and sample frames of video clips, to verify clock synchronisation before an import."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import AnswerRequiredError, Answers, UserQuestion
from streetsafe.files import UPLOAD_DIRECTORY_PREFIX
from streetsafe.i18n import current_language, tr
from streetsafe.imagery.discovery import is_clip
from streetsafe.imagery.video.embedded_gps import MAX_SPEED
from streetsafe.plotting import maps, palette
from streetsafe.rides import frame_sampling, sampling_options
from streetsafe.rides.frame_sampling import ClipSet, Ride
from streetsafe.rides.preview_frames import PREVIEW_FRAME_COUNT, PreviewFrame, build_route_lines, select_preview_frames
from streetsafe.rides.sampling_options import FrameSampling
from streetsafe.spatial.track_files import read_track
from streetsafe.spatial.track_formats import is_track_file
from streetsafe.ui import inputs, map_panel, session, text
from streetsafe.ui.ingestion import clip_sync_panel
from streetsafe.workflows.results.photo_scores import TABLE_WITH_CLIPS_MESSAGE
from streetsafe.workflows.studies import Study

CACHE_TTL_SECONDS = 600
"""A directory is rescanned after this time, because its mtime does not reflect changes in subdirectories."""
MAX_LISTED_ERRORS = 5


@st.cache_resource(max_entries=2, ttl=CACHE_TTL_SECONDS, show_spinner=False)
def _load_footage(
    directory: Path | None, _uploads: list[UploadedFile], version: object
) -> tuple[ClipSet, TemporaryDirectory[str]]:
    """Read the clips. The temporary copies of `_uploads` are deleted when the cache entry is evicted."""
    temporary_directory = TemporaryDirectory(prefix=UPLOAD_DIRECTORY_PREFIX, ignore_cleanup_errors=True)
    for upload in _uploads:
        Path(temporary_directory.name, inputs.sanitise_file_name(upload)).write_bytes(upload.getbuffer())
    return frame_sampling.read_clip_set(
        [Path(temporary_directory.name), *([directory] if directory else [])]
    ), temporary_directory


def find_footage(directory: Path | None, files: list[UploadedFile]) -> ClipSet:
    """Return the clips found at the path `directory` and in the uploaded `files`."""
    directory = directory if directory and directory.exists() else None
    uploads = [file for file in files if is_clip(file.name)]
    if not (directory or uploads):
        return ClipSet([], {})
    with st.spinner(tr("Looking for video clips")):
        return _load_footage(
            directory, uploads, (directory and directory.stat().st_mtime_ns, [file.file_id for file in uploads])
        )[0]


def prompt_sampling(form_key: str, *, has_track: bool) -> FrameSampling:
    """Render inputs for the frame spacing and, if `has_track`, the time shift and speed. Return their values."""
    left, middle, right = st.columns(3, vertical_alignment="bottom")
    spacing_metres = left.number_input(
        tr("Metres between frames"),
        sampling_options.MIN_FRAME_SPACING_METRES,
        1000.0,
        sampling_options.DEFAULT_FRAME_SPACING_METRES,
        5.0,
        "%g",
        key=f"{form_key}-every",
    )
    if not has_track:
        return FrameSampling(spacing_metres)
    help_text = tr(
        "This is added to the camera's time. If the frames show places that you reached after their markers on the "
        "map, raise it. If they show places before their markers, lower it."
    )
    shift_seconds = middle.number_input(
        tr("Shift the time by (seconds)"),
        value=None,
        step=1.0,
        format="%g",
        placeholder="0",
        help=help_text,
        key=f"{form_key}-shift",
    )
    speed = right.number_input(
        tr("Speed of the clips"),
        sampling_options.MIN_SPEED,
        float(MAX_SPEED),
        None,
        1.0,
        "%g",
        placeholder="1",
        help=tr("For example, 15 for a time-lapse that plays 15 times as fast, or 0.25 for slow motion."),
        key=f"{form_key}-speed",
    )
    return FrameSampling(spacing_metres, shift_seconds, speed)


@st.cache_resource(max_entries=2, show_spinner=False)
def _load_track(_upload: UploadedFile, datum: str, file_id: str) -> pd.DataFrame:
    with inputs.save_temporary_copy(_upload) as path:
        return read_track(path, datum)


@st.cache_resource(max_entries=4, show_spinner=False)
def _load_ride_preview(
    _footage: ClipSet,
    _track: pd.DataFrame | None,
    utc_offset: float | None,
    _sampling: FrameSampling,
    answers: dict[str, str],
    version: object,
) -> tuple[Ride, list[PreviewFrame]]:
    ride = frame_sampling.plan_ride(_footage, _track, utc_offset, _sampling, answers)
    return ride, select_preview_frames(ride)


def _prompt_answer(question: UserQuestion, key: str) -> str | None:
    """Render `question` as radio buttons, which stay visible so that the preview can compare the options."""
    labels = {option: text.escape_markdown(label) for option, label in question.options.items()}
    return st.radio(
        text.escape_markdown(question.text), list(labels), None, labels.__getitem__, key=f"{key}-{question.topic}"
    )


def _render_route_preview(study: Study, ride: Ride, preview_frames: list[PreviewFrame], view_key: str) -> None:
    pin_labels = [str(pin_number + 1) for pin_number in range(len(preview_frames))]
    route = build_route_lines(ride)
    locations = pd.DataFrame(
        [(preview_frame.lat, preview_frame.lon) for preview_frame in preview_frames], columns=["lat", "lon"]
    )
    map_layers = [
        maps.build_shape_layer(route, np.zeros(len(route), int), [palette.HIGHLIGHT]),
        maps.build_marker_layer(locations, pin_labels, [palette.FOREGROUND] * len(preview_frames)),
    ]
    # Reusing the first bounds keeps the viewport fixed, so that the effect of each change is visible.
    bounds = st.session_state.setdefault(f"bounds-{view_key}", maps.compute_shape_bounds(route))
    map_panel.render_map(study, "ride-preview", bounds, map_layers, height=300)
    for column, preview_frame, pin_number in zip(
        st.columns(PREVIEW_FRAME_COUNT), preview_frames, pin_labels, strict=False
    ):
        with column:
            st.image(preview_frame.image, output_format="JPEG")
            timestamp = (
                f"{preview_frame.clip_name} {preview_frame.timecode}" if len(ride.clips) > 1 else preview_frame.timecode
            )
            st.caption(f"**{pin_number}** · {text.escape_markdown(timestamp)}")
    if any(located_clip.uses_track for located_clip in ride.clips):
        st.caption(
            tr(
                "The frames are from the sharpest turns of the track. If they do not show those turns, sync the "
                "clip. If the whole route lies beside the roads, choose another coordinate system."
            )
        )


def render_clip_preview(
    study: Study,
    footage: ClipSet,
    locations_file: UploadedFile | None,
    datum: str,
    utc_offset: float | None,
    sampling: FrameSampling,
) -> tuple[FrameSampling, Answers] | None:
    """Render a preview of the frames that an import would extract. `locations_file` is the upload with positions.

    Return `sampling` with the user's sync point, and the answers, or None while a question is unanswered.
    """
    upload = locations_file if locations_file and is_track_file(Path(locations_file.name)) else None
    track = _load_track(upload, datum, upload.file_id) if upload else None
    files = [(clip.path, clip.fingerprint) for clip in footage.clips], list(footage.refused), upload and upload.file_id
    key = session.make_key(f"clips-{hash(str(files))}")
    if track is not None and footage.clips:
        sampling = replace(sampling, sync=clip_sync_panel.prompt_sync_point(study, footage.clips, track, key))
    version = str(files), datum, str(sampling), current_language.get()
    answers: dict[str, str] = {}
    while True:
        try:
            ride, preview_frames = _load_ride_preview(footage, track, utc_offset, sampling, answers, version)
            break
        except AnswerRequiredError as error:
            option = _prompt_answer(error.question, key)
            if option is None:
                return None
            answers[error.question.topic] = option
    if locations_file and not upload:
        st.info(tr(TABLE_WITH_CLIPS_MESSAGE))
    if ride.clips:
        st.write(ride.format_headline())
        _render_route_preview(study, ride, preview_frames, f"{key}-{sampling.sync}-{sampling.speed}-{answers}")
    for name, reason in list(ride.refused.items())[:MAX_LISTED_ERRORS]:
        st.warning(text.escape_markdown(f"{name}: {tr(reason)}"))
    if len(ride.refused) > MAX_LISTED_ERRORS:
        st.warning(tr("Clips that cannot be used: {count:,}.", count=len(ride.refused)))
    for note in ride.notes:
        st.caption(text.escape_markdown(note))
    return sampling, answers
